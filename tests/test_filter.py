"""`pac.Filter`: the same release as `protect`, the guarantee, bounded memory and its state."""

import gc
import json
import random
import re
import tracemalloc
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import pairwise

import oracle
import pandas as pd
import pytest
from cases import ADDING, MECHANISMS
from streams import POLICY, as_lines, events, through

import pac
from pac.model.duration import Clock
from pac.testing import random_case

pytestmark = pytest.mark.thorough


def as_settings(policy):
    """Return a random case's policy as a user would write it, with a bound on every pattern."""

    def text(pattern):
        within = 15 if pattern.within is None and not policy.window else pattern.within
        sequence = f"SEQ({', '.join(pattern.types)})"
        return sequence if within is None else f"{sequence} WITHIN {within}"

    window = policy.window
    return {
        "epsilon": {"default": policy.epsilon, **policy.epsilon_by_type},
        "private": {
            p.name: {"pattern": text(p), "criticality": p.criticality} for p in policy.private
        },
        "public": {p.name: {"pattern": text(p), "weight": p.weight} for p in policy.public},
        "causal": sorted(policy.causal),
        **({"window": {window.by: window.size, "hop": window.hop}} if window else {}),
    }


def live_cases(name, seeds):
    """Yield the random cases that a mechanism can run live: seed, records, policy and options."""
    for seed in seeds:
        case = random_case(seed, events=40)
        counted = case.policy.counts_events
        if case.delay != "all" and not (counted and name in ADDING):
            rows = [row._asdict() for row in oracle.rows(case.stream)]
            records = [{k: v for k, v in row.items() if k != "key" or not counted} for row in rows]
            options = {"mechanism": name, "delay": case.delay, "seed": seed, "keep": ["id"]}
            yield (
                seed,
                records,
                as_settings(case.policy),
                options | {"history": pd.DataFrame(records)},
            )


def rows(records):
    return [oracle.Row(n, r.get("key", ""), r["type"], r["time"]) for n, r in enumerate(records)]


@pytest.mark.parametrize("name", MECHANISMS)
def test_it_releases_what_protect_does_however_often_it_is_restored(name):
    for seed, records, policy, options in live_cases(name, range(16)):
        expected = pac.protect(pd.DataFrame(records), policy, **options)
        filter, out = pac.Filter(policy, **options), []
        for number, record in enumerate(records):
            if number % 11 == seed % 11:
                state, filter = json.dumps(filter.save()), pac.Filter(policy, **options)
                filter.restore(json.loads(state))
            out += filter.push(record)
        out += filter.flush()
        wanted = expected.events.to_dict("records")
        if name in ADDING:  # Added events of one tick have no order of their own.
            assert [record["time"] for record in out] == [record["time"] for record in wanted]
            out, wanted = sorted(out, key=repr), sorted(wanted, key=repr)
        assert out == wanted, seed
        assert asdict(filter.counts).items() <= asdict(expected.changes).items(), seed


@pytest.mark.parametrize("name", MECHANISMS)
def test_batches_of_any_size_release_and_reject_what_single_events_do(name):
    reasons = set()
    for seed, records, policy, options in live_cases(name, range(200, 215)):
        draw = random.Random(seed)
        options = options | {"lateness": seed % 3, "keep": ["id", "x"]}
        faults = {"time": "soon"}, {"time": -99}, {"time": 2**62}, {"type": ""}, {"x": 1}, {"y": 2}
        records = [r | draw.choice(faults) if draw.random() < 0.2 else r for r in records]
        records.insert(seed % 7, "no event")
        single, expected, refused = pac.Filter(policy, **options), [], {}
        for place, record in enumerate(records):
            try:
                expected += single.push(record)
            except pac.RejectedError as error:
                refused[place] = str(error)
        filter, out, rejected = pac.Filter(policy, **options), [], {}
        for start, stop in pairwise([0, *sorted(draw.choices(range(len(records)), k=3)), None]):
            released, why = filter.push_all(iter(records[start:stop]))
            out += released
            rejected |= {start + place: reason for place, reason in why.items()}
        assert (out, list(rejected.items())) == (expected, list(refused.items())), seed
        assert (filter.flush(), filter.counts) == (single.flush(), single.counts), seed
        assert (filter.notices, filter.warnings) == (single.notices, single.warnings), seed
        reasons.update(rejected.values())
    assert len(reasons) >= 5


@pytest.mark.parametrize("seed", range(5))
def test_an_added_event_spells_its_key_alike_however_far_the_input_was_read(seed):
    draw, records = random.Random(seed), events(600, seed)
    for record in records:
        record["key"] = draw.choice([int, float, str])(int(record["key"][1:]) % 9)
    options = {"mechanism": "pattern-dp", "seed": seed, "unresolved": "reveal"}
    single, whole = pac.Filter(POLICY, **options), pac.Filter(POLICY, **options)
    out = whole.push_all(records)[0] + whole.flush()
    assert as_lines(through(single, records)) == as_lines(out)
    assert whole.counts.added > 20


@pytest.mark.parametrize("name", MECHANISMS)
def test_the_guarantee_and_the_order_hold_across_flushes_and_heartbeats(name):
    accepted_after_flush = 0
    for seed, records, policy, options in live_cases(name, range(100, 140)):
        filter, draw = pac.Filter(policy, **options), random.Random(seed)
        out, flushed = [], False
        for record in records:
            try:
                out += filter.push(record)
                if flushed:
                    accepted_after_flush += 1
            except pac.RejectedError:
                continue
            if flushed := draw.random() < 0.2:
                out += filter.flush()
            elif draw.random() < 0.1:
                out += filter.advance(record["time"] + draw.randint(-3, 3))
        out += filter.flush()
        ticked = pac.Policy.from_dict(policy).in_ticks(Clock())
        assert not oracle.hard_matches(rows(out), ticked), seed
        assert [r["time"] for r in out] == sorted(r["time"] for r in out), seed
        before, kept = {r["id"]: r for r in records}, [r for r in out if r["id"] is not None]
        assert len({r["id"] for r in kept}) == len(kept), seed
        for place, record in enumerate(kept):
            shift = abs(record["time"] - before[record["id"]]["time"])
            assert shift <= ticked.epsilon_of(record["type"]), seed
            for earlier in kept[:place]:
                turned = earlier["id"] > record["id"] and earlier.get("key") == record.get("key")
                assert not (turned and (record["type"], earlier["type"]) in ticked.causal), seed
    assert accepted_after_flush > 50


@pytest.mark.parametrize("seed", range(5))
def test_disorder_within_the_lateness_is_sorted_and_more_is_rejected(seed):
    records, filter = events(400, seed, disorder=9), pac.Filter(POLICY, lateness=5, keep="n")
    out, taken, latest = [], [], 0
    for record in records:
        if record["time"] < latest - 5:
            with pytest.raises(pac.RejectedError, match="too late"):
                filter.push(record)
        else:
            out += filter.push(record)
            taken.append(record)
            latest = max(latest, record["time"])
    assert 200 < len(taken) < 400
    expected = pac.protect(pd.DataFrame(taken), POLICY, mechanism="optimal", keep=["n"])
    assert out + filter.flush() == expected.events.to_dict("records")


def test_no_event_is_held_for_longer_than_the_docs_say():
    filter, records, longest = pac.Filter(POLICY, lateness=3, keep="n"), events(3000), 0
    for record, following in pairwise(records):
        beats = [(record["time"], filter.push(record))]
        beats += [(t, filter.advance(t)) for t in range(record["time"], following["time"])]
        longest = max([longest, *(now - out["time"] for now, some in beats for out in some)])
    lateness, window, hop, delay, epsilon = 3, 13, 1, 12, 8
    assert window + delay < longest <= lateness + window + hop + delay + 3 * epsilon


def test_a_quiet_key_leaves_when_other_keys_or_a_heartbeat_move_time_on():
    filter, quiet = pac.Filter(POLICY), {"key": "quiet", "type": "A", "time": 0}
    assert filter.advance(-5) == filter.push(quiet) == filter.advance(24) == []
    busy = {"key": "busy", "type": "A", "time": 25}
    assert filter.push(busy) == [quiet]
    assert filter.advance(50.5) == [busy]


MOMENTS = [datetime(2024, 2, 28, 21, tzinfo=UTC) + timedelta(minutes=37 * n) for n in range(60)]
DATED = {
    "epsilon": "2h",
    "private": {"secret": "SEQ(A, B) WITHIN 1h"},
    "public": {"one": "SEQ(A) WITHIN 1h", "other": "SEQ(B) WITHIN 1h"},
}


@pytest.mark.parametrize(
    ("spell", "settings"),
    [
        (lambda t: t.isoformat(), {"tick": "1s"}),
        (lambda t: f"{t:%Y-%m-%dT%H:%M:%S}.250Z", {"tick": "1ms"}),
        (lambda t: f"{t:%Y-%m-%d %H:%M}-03:30", {"tick": "1min"}),
        (lambda t: f"{t:%Y-%m-%d %H:%M}", {"tick": "1s"}),
        (lambda t: f"{t:%Y-%m-%dT%H:%M:%S}.5+05:45", {"tick": "100ms"}),
        (lambda t: f"{t:%m/%d/%Y %I:%M %p}", {"tick": "1min"}),
        (lambda t: f"{t:%d.%m.%y %H:%M}", {"tick": "1min", "date_order": "day-first"}),
        (lambda t: f"{t:%a, %d %b %Y %H:%M:%S} GMT", {"tick": "1s"}),
        (lambda t: f"{t:%Y%m%dT%H%M%SZ}", {"tick": "1s"}),
        (lambda t: [f"{t:%Y-%m-%d}", f"{t:%H:%M}"], {"tick": "1min"}),
        (lambda t: int(t.timestamp()) + 1, {}),
        (lambda t: int(t.timestamp()) * 1000 + 1, {}),
        (lambda t: int(t.timestamp()) * 1000, {"tick": "1min"}),
        (lambda t: str(int(t.timestamp()) + 1), {}),
        (lambda t: t.timestamp() + 0.125, {"tick": "1ms"}),
        (lambda t: f"{t.timestamp():.0f},50", {"tick": "500ms", "decimal": "comma"}),
    ],
)
def test_any_kind_of_time_gives_the_bytes_that_protect_writes(spell, settings, cli, tmp_path):
    def record(moment, type):
        time = spell(moment)
        times = {"date": time[0], "time": time[1]} if isinstance(time, list) else {"time": time}
        return {"type": type, **times}

    source, policy = tmp_path / "in.jsonl", tmp_path / "policy.yaml"
    source.write_bytes(as_lines(map(record, MOMENTS, "ABCC" * 15)))
    policy.write_text(json.dumps(DATED | settings))
    common = "--policy", policy, "--mechanism", "optimal", "--output"
    assert cli("protect", source, *common, tmp_path / "file.jsonl")[0] == 0
    status, _, said = cli("stream", "--input", source, *common, tmp_path / "live.jsonl")
    assert (status, " 0 shifted" in said) == (0, False)
    assert (tmp_path / "live.jsonl").read_bytes() == (tmp_path / "file.jsonl").read_bytes()


def test_datetimes_and_exact_decimals_come_back_as_they_went_in():
    out = through(pac.Filter(DATED | {"tick": "1s"}), [{"type": "C", "time": t} for t in MOMENTS])
    assert [record["time"] for record in out] == MOMENTS
    times = [Decimal("1234567890123.000000"), Decimal("1234567890123.000001")]
    out = through(
        pac.Filter(POLICY | {"tick": "0.000001"}), [{"type": "C", "time": t} for t in times]
    )
    assert [str(record["time"]) for record in out] == list(map(str, times))


@pytest.mark.parametrize(
    ("first", "later", "written"),
    [
        ("2024-03-31T01:59+01:00", "2024-03-31T03:01+02:00", "2024-03-31T02:01+01:00"),
        ("2024-03-31T23:59", "2024-03-31T24:00", "2024-04-01T00:00"),
        ("2024-03-31T23:58", "2024-03-31 23:59:00", "2024-03-31T23:59"),
        ("2024-03-31T23:58", "2024-03-31T23:59\n", "2024-03-31T23:59"),
        (1711929480, "1711929540", 1711929540),
        (1711929480, 1711929540.0, 1711929540),
    ],
)
def test_every_time_is_written_as_the_first_is(first, later, written):
    filter = pac.Filter(DATED | {"tick": "1s" if isinstance(first, int) else "1min"})
    out = through(filter, [{"type": "C", "time": time} for time in (first, later)])
    assert json.dumps([record["time"] for record in out]) == json.dumps([first, written])


@pytest.mark.parametrize("time", ["2024-02-30T10:00", "2024-03-31T10:61", "2024-03-31T1\ud800:00"])
def test_a_time_that_only_looks_like_the_first_is_rejected(time):
    events = [{"type": "C", "time": each} for each in ("2024-01-01T10:00", time)]
    assert list(pac.Filter(DATED | {"tick": "1min"}).push_all(events)[1]) == [1]


RULES = {
    "types": {
        "A": {"code": [1, "x"], "value": ">180"},
        "B": {"code": 1, "value": ["<=70", "Lo"]},
        "C": ["2", "Three"],
    },
    "columns": {"type": "code", "key": ["site", "bed"]},
}


def test_rules_and_keys_read_as_in_a_table(tmp_path):
    draw, records = random.Random(0), []
    for time in range(600):
        record = {"site": draw.choice(["a,b", "a"]), "bed": draw.choice([7, "7", " 7", "b,7"])}
        record |= {"time": time, "code": draw.choice([1, 1, 1.0, "1", 2, "three ", "a", 5])}
        value = draw.choice([200, "181", 70, 100.5, "1 200", "lo", None, "absent"])
        records.append(record | ({} if value == "absent" and time else {"value": value}))
    records[0]["value"] = 1
    (tmp_path / "in.jsonl").write_bytes(as_lines(records))
    options = {"mechanism": "stealth", "seed": 1, "history": pac.read(tmp_path / "in.jsonl")}
    expected = pac.protect(options["history"], POLICY | RULES, **options)
    assert expected.changes.shifted > 10
    out = through(pac.Filter(POLICY | RULES, **options), records)
    assert out == expected.events.to_dict("records")


def test_a_compared_field_that_no_event_has_had_fails_closed():
    filter = pac.Filter(POLICY | RULES)
    event = {"site": 1, "bed": 1, "time": 1, "code": 5, "valeu": 200}
    filter.push(event)
    with pytest.raises(pac.RejectedError, match=re.escape("types.A finds no number")):
        filter.push(event | {"code": 1})
    assert any("the first event has no value" in notice for notice in filter.notices)
    assert "no event had the field 'value'" in filter.warnings
    assert "no event had the private type 'A'" in filter.warnings


@pytest.mark.parametrize(
    ("options", "fields"),
    [
        ({}, ["key", "type", "time"]),
        ({"keep": ["N", "rare"]}, ["key", "type", "time", "n", "rare"]),
    ],
)
def test_every_released_event_has_the_fields_that_were_asked_for_in_one_order(options, fields):
    records = events(30)
    records[9] = dict(reversed(records[9].items())) | {"rare": 1, "note": "secret"}
    filter = pac.Filter(POLICY, **options)
    assert {tuple(record) for record in through(filter, records)} == {tuple(fields)}
    assert any("left out" in notice and "note" in notice for notice in filter.notices)
    assert records[0] == events(1)[0]


GOOD = {"key": "k", "type": "A", "time": 5}


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(
    "event",
    [
        [1],
        {"other": 1},
        {1: 2, **GOOD},
        GOOD | {"Type": "B"},
        *(
            GOOD | {"time": t}
            for t in (None, "", "soon", True, [5], 10**30, "2024-03-15", float("nan"), 2**62)
        ),
        *(GOOD | {"key": key} for key in (None, " ", {"a": 1}, [])),
        GOOD | {"type": None},
    ],
    ids=repr,
)
def test_a_broken_event_is_rejected_and_changes_nothing(event, first):
    filter = pac.Filter(POLICY)
    out = [] if first else filter.push(GOOD)
    with pytest.raises(pac.RejectedError):
        filter.push(event)
    assert out + through(filter, [GOOD]) == ([GOOD] if first else [GOOD, GOOD])


def test_a_first_time_from_an_unset_clock_does_not_end_a_stream_of_dates():
    filter, event = pac.Filter(DATED | {"tick": "1d"}), GOOD | {"time": "2024-03-15"}
    with pytest.raises(pac.RejectedError, match="durations have units"):
        filter.push(GOOD | {"time": 0})
    assert through(filter, [event]) == [event]


def test_a_key_that_the_first_event_lacked_is_not_passed_over():
    filter = pac.Filter(POLICY)
    filter.push({"type": "A", "time": 1})
    with pytest.raises(pac.RejectedError, match="the first event had none"):
        filter.push(GOOD)


COUNTED = {"window": {"events": 5}, "epsilon": 1, "private": {"secret": "SEQ(A, B)"}}


@pytest.mark.parametrize(
    ("policy", "options", "event", "message"),
    [
        (POLICY | {"public": {"free": "SEQ(A, C)"}}, {}, None, "'free' has no time bound"),
        (POLICY, {"delay": "all"}, None, "release nothing"),
        (POLICY, {"lateness": "5s"}, None, "lateness: times are plain numbers"),
        (POLICY, {"mechanism": "stealth"}, None, "needs --history"),
        (POLICY, {"mechanism": "suppress-type"}, None, "needs --history"),
        (POLICY, {"mechanism": "suppress-hybrid"}, None, "needs --history"),
        (POLICY, {"params": {"efort": 1}}, None, "did you mean 'effort'"),
        (COUNTED | {"columns": {"key": "who"}}, {}, None, "a quiet key would hold back all output"),
        (COUNTED, {}, GOOD, "a quiet key would hold back all output"),
        (POLICY, {}, GOOD | {"time": 1.5}, "need `tick`"),
        (DATED, {}, GOOD | {"time": "2024-03-15 09:00"}, "need `tick`"),
        (DATED | {"tick": "1d"}, {}, GOOD | {"time": "01/01/2024"}, "date_order"),
    ],
)
def test_what_cannot_run_live_is_refused_with_the_reason(policy, options, event, message):
    with pytest.raises(pac.InputError, match=message) as raised:
        pac.Filter(policy, **options).push(event)
    assert raised.type is pac.InputError


def test_the_default_mechanism_follows_the_history_and_the_epsilon():
    plain = pac.Filter(POLICY)
    assert plain.mechanism == "optimal"
    assert "--history" in plain.notices[0]
    assert pac.Filter(POLICY, history=pd.DataFrame(events(50))).mechanism == "stealth"
    assert pac.Filter({"private": POLICY["private"]}).mechanism == "suppress-window"


ONE_KEY = {"columns": {"key": []}}
SOFT = {"private": {"secret": {"pattern": "SEQ(A, B) WITHIN 10", "criticality": 0.9}}}


@pytest.mark.parametrize(
    ("name", "policy"),
    [
        *((name, POLICY) for name in ("optimal", "suppress-hybrid", "pattern-dp")),
        ("suppress-window", POLICY | ONE_KEY | SOFT),
        ("suppress-window", COUNTED | ONE_KEY),
    ],
)
def test_memory_does_not_grow_with_the_events_or_the_keys(name, policy):
    filter = pac.Filter(policy, mechanism=name, seed=0, history=pd.DataFrame(events(200)))
    records, held, saved = events(9_000, types="ABCDEFGHIJ"), [], []
    for part in range(3):
        for record in records[3_000 * part : 3_000 * (part + 1)]:
            filter.push(record)
        saved.append(len(json.dumps(filter.save())))
        if not part:
            tracemalloc.start()
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(saved) < 20_000
    # Eight bytes for each further event would show.
    assert held[2] - held[1] < 24_000
