"""A live stream passes to another policy, and the old guarantees hold across the change."""

import json
import os
import random
import re
from pathlib import Path

import language_oracle as oracle
import pandas as pd
import pytest
import yaml
from sharing import as_rows, loads, unions, with_random_consumers
from streams import POLICY, as_lines, events, parsed, through

import pac
from pac.datasets.random_policies import random_log
from pac.model.forms import ALL_FORMS

MORE = int(os.environ.get("PAC_MORE_SEEDS", "1"))
NEW = POLICY | {"private": {"other": "SEQ(C, D) WITHIN 6"}}


def case(seed, forms, *, consumers=False):
    """Return events, and two policies that keep some patterns and differ in others."""
    draw = random.Random(seed)
    while True:
        (_, old), (_, other) = (random_log(draw.getrandbits(32), forms=forms) for _ in "12")
        new = dict(old)
        for kind in "private", "public":
            kept = {name: entry for name, entry in old[kind].items() if draw.random() < 0.5}
            new[kind] = other[kind] | kept
        old["epsilon"] = new["epsilon"] = min(old["epsilon"], 5)
        keys = 1 if "events" in old.get("window", {}) else draw.choice([1, 2])
        if keys == 1:
            old["columns"] = new["columns"] = old["columns"] | {"key": []}
        if consumers:
            old, new = (
                with_random_consumers(p, draw, draw.choice(["xy", "xy", "yz"])) for p in (old, new)
            )
        if loads(old, live=True) and loads(new, live=True):
            break
    time, rows = 0, []
    for n in range(26 * keys):
        time += draw.choice([0, 1, 1, 2, 3]) + (draw.choice([0, 30, 90]) if n == 20 * keys else 0)
        rows.append(
            {
                "key": f"k{draw.randrange(keys)}",
                "type": draw.choice("AABBCCDE"),
                "time": time - draw.randint(0, seed % 3),
                "value": draw.randint(0, 3),
                "n": n,
            }
        )
    return rows, old, new, draw.randint(1, 14 * keys)


def run(rows, old, new, cut, options, draw=None):
    """Hand over before `rows[cut]`. With `draw`, push in batches and restart between some."""
    live = pac.Filter(old, **options)
    released = [out for row in rows[:cut] for out in live.push(row)]
    times, done = live.hand_over(new), cut
    while done < len(rows):
        size = draw.randint(1, 6) if draw else 1
        if draw and draw.random() < 0.5:
            state, live = json.loads(json.dumps(live.save())), pac.Filter(new, **options)
            live.restore(state)
        out, rejected = live.push_all(rows[done : done + size])
        assert not rejected
        released += out
        done += size
    return released + live.flush(), times, live


def check_guarantees(records, old, new, cut, times):
    """Return how many of the promises concerned a pattern that came or went."""
    rows = as_rows(records)
    arrived_before = {row.id for row, r in zip(rows, records, strict=True) if r["n"] < cut}
    now_hard = {text for _, text, criticality in oracle.entries(new, "private") if criticality == 1}
    was_hard = {text for _, text, criticality in oracle.entries(old, "private") if criticality == 1}
    for text in was_hard:
        for match in oracle.matches(rows, text, old.get("window"), True):
            assert text not in now_hard
            assert arrived_before.isdisjoint(row.id for row in match)
            assert match[-1].time > min(map(int, times.hidden_until.values()))
    for name, text, criticality in oracle.entries(new, "private"):
        if criticality == 1 and text not in was_hard:
            for match in oracle.matches(rows, text, new.get("window"), True):
                assert match[0].time < int(times.guaranteed_from[name])


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("mechanism", "forms", "count"),
    [
        ("gate-only", ALL_FORMS, 24),
        ("suppress-window", ALL_FORMS, 6),
        ("optimal", ALL_FORMS, 6),
        ("optimal", (), 6),
        ("stealth", (), 3),
        ("reorder-graph", (), 5),
        ("suppress-hybrid", (), 4),
        ("pattern-dp", (), 4),
    ],
)
def test_guarantees_hold_across_a_change_and_no_event_is_lost(mechanism, forms, count):
    made = completed = 0
    for seed in range(count * MORE):
        rows, old, new, cut = case(seed, forms)
        options = {"mechanism": mechanism, "keep_all": True, "seed": 1, "lateness": seed % 3}
        options |= {"history": pd.DataFrame(rows), "delay": ["100%", 0, 3][seed % 4 % 3]}
        try:
            released, times, live = run(rows, old, new, cut, options)
        except pac.InputError as error:
            assert re.search("cannot both have|has no WITHIN|under count windows", str(error)), seed  # noqa: PT017
            continue
        real = [record for record in released if record["n"] is not None]
        made += 1
        completed += bool(times.hidden_until) and live.save()["format"] == 2
        assert [r["time"] for r in released] == sorted(r["time"] for r in released), seed
        assert len({record["n"] for record in real}) == len(real), seed
        counts = live.counts
        assert counts.released + counts.dropped + counts.withheld == len(rows) + counts.added, seed
        assert all(abs(r["time"] - rows[r["n"]]["time"]) <= old["epsilon"] for r in real), seed
        for index, effect in enumerate(real):
            for cause in real[index + 1 :]:
                if (
                    cause["key"] == effect["key"]
                    and [cause["type"], effect["type"]] in old["causal"]
                ):
                    before, after = ((rows[r["n"]]["time"], r["n"]) for r in (cause, effect))
                    assert before > after, seed
        added = {"key": "k0", "n": len(rows)}
        filled = [
            r if r["n"] is not None else r | added | {"key": r["key"] or "k0"} for r in released
        ]
        check_guarantees(filled, old, new, cut, times)
        assert run(rows, old, new, cut, options, random.Random(seed))[0] == released, seed
    assert made > count / 2
    assert completed


@pytest.mark.thorough
def test_guarantees_hold_for_each_union_of_consumers_that_come_and_go():
    changed = 0
    for seed in range(24 * MORE):
        rows, old, new, cut = case(seed, ALL_FORMS, consumers=True)
        options = {"mechanism": "gate-only", "keep_all": True, "lateness": seed % 3}
        try:
            released, times, live = run(rows, old, new, cut, options)
        except pac.InputError as error:
            assert re.search("cannot both have|cannot come or go", str(error)), seed  # noqa: PT017
            continue
        changed += bool(times.blockers_until)
        parts = live.split(released)
        for union in unions(parts):
            check_guarantees(union, old, new, cut, times)
        again, _, live = run(rows, old, new, cut, options, random.Random(seed))
        assert live.split(again) == parts, seed
    assert changed


def push(live, text):
    """Push events that are written as in "A1 B2", and return the released ones alike."""
    rows = [{"key": "k", "type": word[0], "time": int(word[1:])} for word in text.split()]
    return spelt(live.push_all(rows)[0])


def spelt(records):
    return [f"{record['type']}{record['time']}" for record in records]


def test_a_removed_pattern_stays_hidden_across_the_change_and_then_passes():
    live = pac.Filter(POLICY, mechanism="gate-only")
    released = push(live, "A100")
    times = live.hand_over(NEW)
    assert (times.guaranteed_from, times.hidden_until) == ({"other": "101"}, {"secret": "111"})
    released += push(live, "B105 C106 D107 E200 A201 B202") + spelt(live.flush())
    assert released == ["A100", "C106", "E200", "A201", "B202"]


def test_a_new_pattern_does_not_withhold_a_blocker_on_which_a_released_event_rests():
    old = {"private": {"alone": "SEQ(A, !N) WITHIN 5", "last": "SEQ(X, !Y) WITHIN 30"}}
    new = {"private": old["private"] | {"pair": "SEQ(N, M) WITHIN 5"}}
    live = pac.Filter(old, mechanism="gate-only", delay=0)
    assert push(live, "A1 X2 M3 N3 Y20 Z45") == ["A1"]
    live.hand_over(new)
    assert spelt(live.flush()) == ["X2", "M3", "N3", "Y20", "Z45"]


def test_a_held_event_of_a_type_that_the_old_policy_ignored_is_decided_again():
    old = {"private": {"secret": "SEQ(A, B) WITHIN 10"}}
    live = pac.Filter(old, mechanism="gate-only")
    assert push(live, "A1 C2 D3") == []
    live.hand_over({"private": {"other": "SEQ(A, C) WITHIN 10"}})
    assert spelt(live.flush()) == ["A1", "D3"]


def test_a_first_trailing_negation_does_not_withhold_a_blocker_that_was_final():
    old = {"epsilon": 20, "private": {"gap": "SEQ(A, !N, B) WITHIN 4"}}
    new = old | {"private": old["private"] | {"alone": "SEQ(N, !M) WITHIN 2"}}
    live = pac.Filter(old, mechanism="optimal", delay=0)
    released = push(live, "A1 N3 B5 Z20 Z43")
    assert released == ["A1"]
    live.hand_over(new)
    assert spelt(live.flush()) == ["N3", "B5", "Z20", "Z43"]


def test_a_newly_tested_field_is_released_and_counts_for_the_new_pattern():
    new = POLICY | {"private": {"high": "SEQ(C[n > 50], D) WITHIN 8"}}
    rows, live = events(400), pac.Filter(POLICY, mechanism="optimal")
    released = live.push_all(rows[:100])[0]
    start = int(live.hand_over(new).guaranteed_from["high"])
    later = pd.DataFrame(through(live, rows[100:]))
    assert "n" not in released[-1]
    assert not pac.verify(pd.DataFrame(rows[120:]), new).ok
    assert pac.verify(later[later["time"] >= start], new).ok
    assert not live.warnings


@pytest.mark.parametrize("field", ["n", "more.n"])
def test_a_newly_tested_field_does_not_show_which_events_were_held(field):
    new = POLICY | {"private": POLICY["private"] | {"high": f"SEQ(C[{field} > 50], D) WITHIN 8"}}
    rows = [row | {"more": {"n": row["n"]}} for row in events(200)]
    for cut in range(40, 140, 20):
        live = pac.Filter(POLICY, mechanism="optimal", seed=1)
        live.push_all(rows[:cut])
        start = int(live.hand_over(new).guaranteed_from["high"])
        state, live = (
            json.loads(json.dumps(live.save())),
            pac.Filter(new, mechanism="optimal", seed=1),
        )
        live.restore(state)
        later = pd.json_normalize(through(live, rows[cut:]))
        assert later[field].isna().equals(later["time"] < start)


def test_a_second_hand_over_keeps_the_patterns_of_the_first_policy():
    live = pac.Filter(POLICY, mechanism="gate-only")
    released = push(live, "A100")
    live.hand_over(NEW)
    times = live.hand_over(NEW | {"private": {"secret": "SEQ(E, F) WITHIN 3"}})
    assert times.hidden_until.keys() == {"other", "old secret"}
    assert released + push(live, "B105") + spelt(live.flush()) == ["A100"]


KEY = pac.keygen().public
TWO = POLICY | {"consumers": {"one": ["wanted"], "two": ["wanted"]}}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (POLICY, POLICY | {"epsilon": 9}, "`epsilon` differs"),
        (POLICY, POLICY | {"window": {"time": 50}}, "`window` differs"),
        (POLICY, POLICY | {"private": {"s": "SEQ(A, C)"}}, "has no time bound"),
        (POLICY, POLICY | {"private": {"s": "SEQ(A, !C, B) WITHIN 4"}}, "reorder-graph"),
        (POLICY, POLICY | {"private": {"s": "SEQ(A, C) WITHIN 4min"}}, "cannot hand over"),
        (POLICY, TWO, "only one of the two policies has `consumers`"),
        (TWO, POLICY | {"consumers": {"one": {"public": [], "pseudonyms": True}}}, "a new name"),
        (TWO, POLICY | {"consumers": {"one": {"public": [], "encrypt": KEY}}}, "would mix"),
    ],
)
def test_a_refused_hand_over_changes_nothing(old, new, message):
    rows = events(100)
    live, unbroken = (pac.Filter(old, mechanism="reorder-graph", seed=1) for _ in "12")
    released = live.push_all(rows[:50])[0]
    with pytest.raises(pac.InputError, match=re.escape(message)):
        live.hand_over(new)
    assert released + through(live, rows[50:]) == through(unbroken, rows)


@pytest.fixture
def stream(cli, tmp_path, monkeypatch):
    """Run `pac stream` on the first events of one input, with a state."""
    monkeypatch.chdir(tmp_path)

    def run(policy, count, *more, output="out.jsonl"):
        Path("policy.yaml").write_text(yaml.safe_dump(policy))
        Path("in.jsonl").write_bytes(as_lines(spaced_events()[:count]))
        files = "--input", "in.jsonl", "--output", output, "--state", "state"
        return cli("stream", "--policy", "policy.yaml", *files, *more)

    return run


def spaced_events():
    """Events with a pause after each hundred, so that a flush there makes none of them late."""
    return [row | {"time": row["time"] + row["n"] // 100 * 9} for row in events(400)]


def test_the_command_states_the_times_and_may_be_repeated(stream):
    assert stream(POLICY, 100).status == 0
    assert "change it with --hand-over" in stream(NEW, 200).err
    done = stream(NEW, 200, "--hand-over", "--report", "report.json")
    start = re.search(r"'other' is guaranteed for the matches that begin at (\d+) or", done.err)[1]
    assert json.loads(Path("report.json").read_text())["hand_over"]["guaranteed_from"] == {
        "other": start
    }
    assert "guaranteed" not in stream(NEW, 300, "--hand-over").err
    assert stream(NEW, 400).status == 0
    released = pac.read("out.jsonl")
    assert pac.verify(released[released["time"] >= int(start)], NEW).ok
    assert not pac.verify(released, NEW).ok
    assert pac.verify(released[released["time"] <= int(start) + 10], POLICY).ok
    assert not pac.verify(released, POLICY).ok


def test_after_a_crash_the_old_policy_first_repeats_what_it_wrote(stream):
    stream(POLICY, 100)
    safepoint = Path("state/safepoint.json").read_bytes()
    stream(POLICY, 200)
    written = b"".join(Path("out.jsonl").read_bytes().splitlines(keepends=True)[:150])[:-5]
    Path("state/safepoint.json").write_bytes(safepoint)
    Path("out.jsonl").write_bytes(written)
    done = stream(NEW, 400, "--hand-over")
    assert done.status == 0, done.err
    start = int(re.search(r"begin at (\d+) or", done.err)[1])
    last_written = parsed(written.rpartition(b"\n")[0])[-1]["time"]
    assert last_written < start < spaced_events()[200]["time"]
    assert Path("out.jsonl").read_bytes().startswith(written)
    assert pac.verify(pac.read("out.jsonl").query(f"time <= {start + 10}"), POLICY).ok


def test_consumers_come_and_go_and_change_their_keys(stream):
    first, second = pac.keygen(), pac.keygen()

    def policy(key, other):
        return POLICY | {
            "consumers": {"one": {"public": ["wanted"], "encrypt": key}, other: ["wanted"]}
        }

    assert stream(policy(first.public, "two"), 100, output="out").status == 0
    done = stream(policy(second.public, "three"), 200, "--hand-over", output="out")
    assert "'three' is new\nnote: the consumer 'two' is removed" in done.err
    one, two, three = (Path(f"out/{name}.jsonl").read_bytes() for name in ("one", "two", "three"))
    assert pac.decrypt(one, f"{first.secret}\n{second.secret}") == two + three
    assert pac.decrypt(one.splitlines()[-1], second.secret) == three.splitlines(True)[-1]
    state = Path("state/safepoint.json").read_bytes()
    done = stream(policy(second.public, "two"), 300, "--hand-over", output="out")
    assert "two.jsonl is not empty" in done.err
    assert Path("state/safepoint.json").read_bytes() == state


def test_a_hand_over_needs_a_state_and_the_same_other_options(stream):
    assert "--hand-over needs the --state" in stream(NEW, 100, "--hand-over").err
    stream(POLICY, 100)
    assert "another lateness" in stream(NEW, 200, "--hand-over", "--lateness", "3").err
