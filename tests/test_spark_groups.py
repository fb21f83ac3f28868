"""The groups of `protect_stream`, with a few lines here in the place of Spark's micro-batches."""

import json
import random
from collections import Counter, defaultdict
from dataclasses import asdict, replace
from itertools import pairwise

import language_oracle
import pandas as pd
import pyarrow as pa
import pytest
from cases import MECHANISMS
from streams import POLICY, events, through

import pac
from pac.datasets.random_policies import random_log
from pac.model.errors import NotApplicableError

types = pytest.importorskip("pyspark.sql.types")

from pac.spark.streaming.group import TIED, GroupFilter  # noqa: E402
from pac.spark.streaming.intake import BAD_TIME, address  # noqa: E402
from pac.spark.streaming.query import plan_stream  # noqa: E402

TEXT, LONG = types.StringType(), types.LongType()
COLUMNS = {"key": TEXT, "type": TEXT, "time": LONG, "value": LONG, "n": LONG}
END = {"key": "last", "type": "F", "time": 10**6}
"""Takes the watermark past all other events. It is never released itself."""


def planned(
    policy=POLICY, *, columns=COLUMNS, lateness=0, order="n", groups=3, heartbeat=None, **options
):
    schema = types.StructType([types.StructField(*each) for each in columns.items()])
    filter = pac.Filter(policy, **options)
    own = {"lateness": lateness, "order": order, "groups": groups, "heartbeat": heartbeat}
    return plan_stream(filter, schema, **own)[0]


class Query:
    """Calls each group that has rows or whose timeout has passed, and keeps the watermark."""

    def __init__(self, policy=POLICY, *, groups=3, **options):
        self.groups, self.states, self.watermark = groups, {}, 0
        self.released, self.rejected, self.counts = [], [], Counter()
        self.restart(policy, **options)

    def restart(self, policy=POLICY, **options):
        self.filter = GroupFilter(planned(policy, **{"groups": self.groups} | options))

    def batch(self, records):
        """Run one micro-batch, and return its events in the order of release."""
        plan, rows, output = self.filter.plan, defaultdict(list), []
        cells = [
            {
                "time": record["time"] or 0,
                "has_time": record["time"] is not None,
                "milliseconds": record["time"] or 0,
                "is_heartbeat": False,
                "order": f"x{record['n']:09}" if record.get("n") is not None else "",
                "line": json.dumps(record),
            }
            for record in records
        ]
        watermark = self.watermark
        for partition in filter(None, [cells[::2], cells[1::2]]):
            table = address(pa.RecordBatch.from_pylist(partition), plan, self.filter.empty_stream)
            latest = max(table["milliseconds"].to_pylist())
            self.watermark = max(self.watermark, latest - plan.lateness)
            for group, part in table.to_pandas().groupby("group"):
                rows[group].append(part)
        due = [g for g, state in self.states.items() if state.now + plan.period <= watermark]
        for group in {*rows, *due}:
            state = self.states.get(group)
            self.states[group], some = self.filter.step(group, state, rows[group], watermark)
            output += some
        released = []
        for each in sorted(output, key=lambda each: (each.tick, each.key, each.number)):
            if each.kind == "released":
                released.append(json.loads(each.line))
            elif each.kind == "rejected":
                self.rejected.append((json.loads(each.line), each.reason))
            else:
                self.counts.update(json.loads(each.line))
        self.released += released
        return released

    def run(self, batches):
        return [self.batch(records) for records in [*batches, [END], []]]


def cut(records, draw, count):
    ends = [0, *sorted(draw.choices(range(len(records)), k=count)), None]
    return [records[start:stop] for start, stop in pairwise(ends)]


def live_cases(name, seeds):
    """Yield the random logs that a mechanism can run on Spark: seed, records, policy, options."""
    for seed in seeds:
        table, policy = random_log(seed, events=24, keys=3)
        table = table.assign(time=table["time"] + 10).sort_values("time", kind="stable")
        table["n"] = range(len(table))
        options = {"mechanism": name, "seed": seed, "history": table, "keep": ["value"]}
        options["delay"] = random.Random(seed).choice([0, "50%", "100%"])
        try:
            planned(policy, **options)
        except pac.InputError as error:
            is_unbounded = "time bound" in str(error) or "count" in str(error)
            if not (is_unbounded or isinstance(error, NotApplicableError)):
                raise
        else:
            yield seed, table.to_dict("records"), policy, options


@pytest.mark.parametrize("name", MECHANISMS)
def test_the_groups_release_what_one_filter_does_and_each_event_at_its_turn(name):
    cases = 0
    for seed, records, policy, options in live_cases(name, range(40)):
        if (cases := cases + 1) > 4:
            break
        draw, one = random.Random(seed), pac.Filter(policy, **options)
        expected = through(one, records)
        arrivals = sorted(records, key=lambda record: record["time"] + draw.uniform(0, 3))
        query = Query(policy, groups=draw.randint(2, 5), lateness=3, **options)
        plan, released_before = query.filter.plan, -99
        for batch in [*cut(arrivals, draw, 5), [END], []]:
            before = query.watermark // plan.period * plan.period - plan.hold
            due = [event for event in expected if released_before <= event["time"] < before]
            assert query.batch(batch) == due, seed
            released_before = max(released_before, before)
        assert query.released == expected, seed
        assert +query.counts == +Counter(asdict(one.counts)), seed
        if name not in ("decoys", "pattern-dp") and expected:
            release = language_oracle.rows(pd.DataFrame(expected))
            assert not language_oracle.hard_matches(release, policy), seed
    assert cases


def test_a_mechanism_learns_once_for_all_groups_and_executors():
    drawn = []

    @pac.mechanism(learns=True)
    def learner(policy, history):
        drawn.append(type := "AB"[len(drawn) % 2])
        return lambda step: pac.Edit(at={e.id: None for e in step.open if e.type == type})

    records = [
        {"key": f"k{k}", "type": t, "time": 9 + n} for k in range(8) for n, t in enumerate("AB")
    ]
    nested = COLUMNS | {"more": types.StructType([types.StructField("x", LONG)])}
    query = Query(mechanism=learner, history=pd.DataFrame(records), columns=nested, keep=["more.x"])
    query.run([records])
    assert drawn == ["A"]
    assert [event["type"] for event in query.released] == ["B"] * 8


def test_a_conflict_does_not_change_the_batch_of_any_time():
    def batch_of_each_time(second):
        records = [{"key": "k", "type": t, "time": n} for t, n in (("A", 100), (second, 104))]
        records += [{"key": "k", "type": "F", "time": time} for time in range(105, 250, 5)]
        query = Query(mechanism="reorder-graph")
        batches = query.run([record] for record in records)
        return query.counts, {e["time"]: n for n, some in enumerate(batches) for e in some}

    (edited, with_conflict), (unedited, without) = map(batch_of_each_time, "BF")
    assert edited["shifted"] > unedited["shifted"] == 0
    assert all(without.get(time, batch) == batch for time, batch in with_conflict.items())
    assert len(set(without.values())) > 3


def test_an_event_that_misses_its_turn_stops_the_query():
    query = Query()
    query.filter = GroupFilter(replace(query.filter.plan, hold=0))
    with pytest.raises(RuntimeError, match="after its turn"):
        query.run(cut(events(100), random.Random(0), 20))


def test_without_a_seed_a_batch_that_is_run_again_by_a_new_driver_decides_alike():
    records = events(120, types="ABC")
    options = {"mechanism": "pattern-dp", "unresolved": "reveal", "keep": ["n"]}
    batches = [*cut(records, random.Random(1), 6), [END], []]
    query, seeds = Query(**options), set()
    for batch in batches:
        checkpoint = dict(query.states), query.watermark
        first = query.batch(batch)
        query.states, query.watermark = checkpoint
        query.restart(**options)
        seeds.add(query.filter.plan.new_filter().save()["seed"])
        assert query.batch(batch) == first
    assert len(seeds) == len(batches)
    assert query.counts["added"] > 0


@pytest.mark.parametrize(
    ("change", "setting"),
    [
        ({"policy": POLICY | {"epsilon": 7}}, "policy"),
        ({"mechanism": "gate-only"}, "mechanism"),
        ({"delay": "50%"}, "delay"),
        ({"seed": 1}, "seed"),
        ({"keep": ["n"]}, "choice of fields"),
        ({"lateness": 1}, "lateness"),
        ({"groups": 4}, "number of groups"),
        ({"order": None}, "order"),
        ({"heartbeat": "beat", "columns": COLUMNS | {"beat": types.BooleanType()}}, "heartbeat"),
        ({"columns": COLUMNS | {"key": LONG}}, "schema"),
    ],
)
def test_a_restart_with_other_settings_is_refused(change, setting):
    query = Query()
    query.batch(events(5))
    query.restart(**change)
    with pytest.raises(pac.InputError, match=f"saved under another {setting}") as refusal:
        query.batch(events(5))
    assert "--hand-over" not in str(refusal.value)


@pytest.mark.parametrize("other", [1, 3])
def test_a_checkpoint_of_another_format_is_refused_in_the_first_micro_batch(other):
    query = Query()
    query.batch(events(5))
    assert query.states[0].format == 2
    query.states[0] = query.states[0]._replace(format=other)
    with pytest.raises(pac.InputError, match=f"format {other}"):
        query.batch(events(5))


def test_every_row_is_released_hidden_or_rejected_with_its_reason():
    good = events(60)
    late, timeless, typeless = (
        good[0] | {"n": -1},
        good[1] | {"time": None},
        good[50] | {"type": ""},
    )
    query = Query(keep=["n"])
    query.run([good[:40], [late, timeless, typeless, *good[40:]]])
    reasons = {reason: row for row, reason in query.rejected}
    assert reasons == {
        "it is too late: the stream's time has passed it": late,
        BAD_TIME: timeless,
        "it has no type": typeless,
    }
    assert (query.counts["late"], query.counts["bad"], query.counts["events"]) == (1, 2, 60)
    assert query.released == through(pac.Filter(POLICY, keep=["n"]), good)


@pytest.mark.parametrize(
    ("order", "ranks", "released"),
    [
        ("n", [3, 10, 2], "FDE"),
        ("n", [1, 1, 0], "F"),
        ("n", [1, None, 0], ""),
        (None, [None] * 3, ""),
    ],
)
def test_ties_within_a_key_are_ordered_or_rejected(order, ranks, released):
    tied = [{"key": "k", "type": t, "time": 5, "n": n} for t, n in zip("DEF", ranks, strict=True)]
    twins = [{"key": "twins", "type": "C", "time": 5}] * 2
    query = Query(order=order)
    query.run([tied[:1], [*tied[1:], *twins]])
    assert "".join(event["type"] for event in query.released) == released + "CC"
    assert [reason for _, reason in query.rejected] == [TIED] * (3 - len(released))
    assert query.counts["tied"] == 3 - len(released)


def test_a_row_that_is_no_event_makes_no_tie():
    rows = [{"key": "k", "type": "D", "time": 5, "lifecycle": t} for t in ("start", "complete")]
    columns = COLUMNS | {"lifecycle": TEXT}
    query = Query(POLICY | {"lifecycle": "complete"}, columns=columns, order=None)
    query.run([rows])
    assert (query.released, query.rejected) == (rows[1:], [])
    assert query.counts["other_transitions"] == 1


DATED = {"epsilon": "1min", "tick": "1s", "private": {"secret": "SEQ(A, B) WITHIN 1h"}}
LOCAL = COLUMNS | {"time": types.TimestampNTZType()}
STAMPS = COLUMNS | {"time": types.TimestampType()}


@pytest.mark.parametrize(
    ("policy", "options", "message"),
    [
        (POLICY, {"columns": COLUMNS | {"time": TEXT}}, "timestamps or whole numbers"),
        (POLICY, {"columns": STAMPS}, "durations need units"),
        (DATED, {}, "name its `epoch`"),
        (DATED | {"tick": None}, {"columns": STAMPS}, "need `tick`"),
        (DATED | {"tick": "1ms", "epoch": "s"}, {}, "tick is finer"),
        (DATED | {"timezone": "Europe/Berlin"}, {"columns": LOCAL}, "is a local time"),
        (POLICY | {"consumers": {"one": {"public": ["wanted"]}}}, {}, "the joint release"),
        (POLICY, {"heartbeat": "n"}, "column of booleans"),
        (POLICY, {"keep": ["valeu"]}, "did you mean 'value'"),
        (POLICY, {"order": "m"}, "unknown column 'm'"),
        (
            POLICY,
            {"columns": COLUMNS | {"n": types.BooleanType()}},
            "whole numbers, text or timestamps",
        ),
        (POLICY, {"columns": COLUMNS | {"key": types.ArrayType(TEXT)}}, "is nested"),
        (POLICY, {"columns": COLUMNS | {"type": LONG}, "mechanism": "pattern-dp"}, "must be text"),
        (POLICY, {"columns": {"a": TEXT, "n": LONG}}, "no row with the columns"),
        (POLICY, {"lateness": "1s"}, "lateness: times are plain numbers"),
        (POLICY | {"window": {"events": 5}, "columns": {"key": []}}, {}, "count windows"),
    ],
)
def test_what_cannot_work_is_refused_before_the_query_starts(policy, options, message):
    with pytest.raises(pac.InputError, match=message):
        planned(policy, **options)
