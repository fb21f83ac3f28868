"""A log that is protected in parts has the release of one process.

Most tests hold the parts in this process, which is quick. One runs Spark in local mode, and
test_spark_batch_cluster.py has those with separate executors.
"""

import re
from dataclasses import replace
from datetime import UTC, date
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from cases import MECHANISMS, postpone
from crowds import clinic
from spark_batch import POLICY, SHARED, assert_same, diary, in_parts, policy_for, rows_of
from spark_cluster import spark_cluster

import pac
from pac.benchmarks.spark.batch_report import as_text
from pac.benchmarks.spark.batch_runs import HEAP_MB
from pac.datasets.random_policies import random_log
from pac.io.log import Log
from pac.mechanisms.crowd.build import build as crowd
from pac.spark.batch import run, survey

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/spark.md"


def same_in_parts(table, policy, splits=(4,), key="patient", **options):
    """Assert that each split gives the release of one process, and return both."""
    expected = pac.protect(table, policy, seed=3, **options)
    for parts in splits:
        release = in_parts(table, policy, parts, key=key, seed=3, **options)
        assert_same(release, expected)
    return release, expected


def edits_in(release):
    changes = release.changes
    return changes.shifted + changes.dropped + changes.withheld + changes.added + changes.retyped


@pytest.mark.parametrize("mechanism", [*MECHANISMS, "crowd"])
def test_every_mechanism_gives_the_rows_of_one_process(mechanism):
    release, expected = same_in_parts(diary(12), policy_for(mechanism), (2, 5), mechanism=mechanism)
    assert edits_in(release)
    assert release.reading == expected.reading
    assert set(release.warnings) == set(expected.warnings)
    assert {n for n in expected.notices if "--ledger" not in n} <= set(release.notices)
    assert release.proof == expected.proof


def test_without_an_order_the_rows_count_as_sorted_by_time_and_key():
    table = diary().drop_duplicates(["patient", "time"]).sort_values(["time", "patient"])
    assert_same(in_parts(table, POLICY, 3, order=None, seed=1), pac.protect(table, POLICY, seed=1))


@pytest.mark.parametrize(("order", "words"), [(None, "give order=COLUMN"), ("zero", "same 'zero'")])
def test_ties_that_nothing_settles_are_refused(order, words):
    with pytest.raises(pac.InputError, match=words):
        in_parts(diary().assign(zero=0), POLICY, 3, order=order)


@pytest.mark.parametrize("seed", range(4))
def test_random_policies(seed):
    table, policy = random_log(seed)
    table, mechanism = table.assign(n=range(len(table))), ["stealth", "suppress-window"][seed % 2]
    same_in_parts(table, policy, key="key", mechanism=mechanism)


def text(layout, zone=UTC):
    return lambda times: times.dt.tz_localize(UTC).dt.tz_convert(zone).dt.strftime(layout)


def mixed(times):
    rare = times.dt.strftime("%Y-%m-%dT%H:%M:%S")
    return rare.where(times.dt.day > 20, times.dt.strftime("%Y-%m-%d %H:%M:%S"))


TIMES = {
    "timestamps": lambda times: times,
    "instants": lambda times: times.dt.tz_localize(UTC),
    "day first": text("%d/%m/%Y %H:%M:%S"),
    "offsets": text("%Y-%m-%dT%H:%M:%S%z", ZoneInfo("Europe/Vienna")),
    "two layouts": mixed,
    "epochs": lambda times: (times - pd.Timestamp(0)) // pd.Timedelta("1ms"),
    "decimals": lambda times: ((times - pd.Timestamp(0)) // pd.Timedelta("1s")).map(Decimal),
}


@pytest.mark.parametrize("name", TIMES)
def test_one_key_can_settle_how_all_times_are_read(name):
    table = diary(8)
    # Only this key has seconds, summer time, and a day that cannot be a month.
    table.loc[table["patient"] == "p0", "time"] += pd.Timedelta("28D 7s")
    table["time"] = TIMES[name](table["time"])
    release, _ = same_in_parts(table, POLICY, mechanism="reorder-graph")
    assert (release.reading.tick, release.changes.shifted > 0) == ("1s", True)


def test_one_key_can_settle_the_decimal_mark():
    table = diary(8)
    table["value"] = np.where(table["value"] > 180, "190,000", "90,000")
    table.loc[0, "value"] = "90,5"
    release, _ = same_in_parts(table, POLICY, mechanism="suppress-window")
    assert release.reading.settings == {"decimal": "comma"}


def test_dates_that_a_shift_turns_into_times_have_one_type_in_all_files():
    table = pd.DataFrame({"patient": list("ppqq"), "type": list("ABCC"), "n": range(4)})
    table["time"] = [date(2026, 3, day) for day in (1, 2, 1, 2)]
    policy = {"private": {"ab": "SEQ(A, B)"}, "epsilon": "30h", "tick": "1h"}
    release, _ = same_in_parts(table, policy, (1, 2, 3), mechanism=postpone)
    assert str(release.events[0].schema.field("time").type) == "timestamp[us]"


def test_the_order_settles_a_repeated_local_time():
    clocks = ["02:10", "02:50", "02:20", "02:40", "03:30"]
    times = pd.to_datetime([f"2026-10-25 {clock}" for clock in clocks] * 3)
    table = pd.DataFrame({"patient": np.repeat(list("pqr"), 5), "type": list("CABCC" * 3)})
    table = table.assign(time=times, n=table.index)
    policy = {"private": {"ab": "SEQ(A, B) WITHIN 1h"}, "timezone": "Europe/Vienna"}
    assert same_in_parts(table, policy)[0].score.private["ab"].found == 3
    with pytest.raises(pac.InputError, match="occurs twice"):
        in_parts(table, policy, 2, order=None)


def test_ends_case_attributes_and_transitions():
    table = diary().sort_values("time", kind="stable", ignore_index=True)
    table = table.assign(
        n=table.index,
        until=(table["time"] + pd.Timedelta("3min")).where(table["value"] > 100),
        age=table["patient"].str[1:].where(~table["patient"].duplicated()),
        transition=np.where(table["value"] % 2, "start", "complete"),
    )
    policy = POLICY | {"columns": {"time": "time", "end": "until"}}
    release, expected = same_in_parts(table, policy, (25,), keep=["age", "transition"])
    assert None not in {row["age"] for row in rows_of(release.events)}
    assert release.warnings == expected.warnings
    release, expected = same_in_parts(table, policy | {"lifecycle": "complete"})
    assert release.reading.other_transitions == expected.reading.other_transitions > 0


def test_bad_rows_are_refused_or_skipped():
    table = diary(8).astype({"time": str})
    table.loc[[3, 4], "time"], table.loc[[5, 6, 7], "event"] = "soon", ""
    with pytest.raises(pac.InputError, match=r"^a row of the key '\w+': time 'soon' is not a time"):
        in_parts(table, POLICY, 3)
    release, _ = same_in_parts(table, POLICY, skip_bad_rows=True)
    assert (release.reading.rows, release.reading.skipped) == (len(table) - 5, 5)


@pytest.mark.parametrize(
    "more", [{"columns": {"time": "time", "end": "until"}}, {"window": {"time": "1h"}}], ids=str
)
@pytest.mark.parametrize("decoys", [False, True])
def test_crowds_span_parts(more, decoys):
    table, policy = clinic(30)
    params = {"decoys": decoys, "effort": 0.1}
    table = table.assign(n=table.index)
    release, _ = same_in_parts(table, policy | more, (6,), mechanism="crowd", params=params)
    assert release.changes.released
    assert release.certificate.units >= 30


def test_each_consumer_gets_its_rows():
    release, expected = same_in_parts(diary(), SHARED)
    report = replace(release, events=expected.events).report()
    assert report["consumers"] == expected.report()["consumers"]
    assert any("joint release" in notice for notice in release.notices)


def test_a_large_log_learns_from_the_same_keys_in_any_split(monkeypatch):
    monkeypatch.setattr(survey, "SAMPLE_EVENTS", 300)
    table, histories = diary(60), []
    table.loc[0, "event"] = "Insulin!"

    @pac.mechanism(learns=True)
    def remember(policy, history):
        histories.append(history)
        return lambda step: pac.Edit()

    for parts in 2, 7:
        release = in_parts(table, POLICY, parts, mechanism=remember)
    first, second = histories
    assert first.key_names == second.key_names
    assert 0 < len(first) == 14 * len(first.key_names) < len(table) / 2
    assert "Insulin!" not in first.type_names
    assert any("'Insulin!' is not the private" in warning for warning in release.warnings)
    assert any("sample of whole keys" in notice for notice in release.notices)

    history = diary(seed=1)
    learnt = Log.read(history, pac.Policy.from_dict(POLICY))
    expected = pac.protect(table, POLICY, seed=1, history=history)
    assert_same(in_parts(table, POLICY, 3, seed=1, history=learnt), expected)


def test_the_files_depend_on_the_released_rows_alone(monkeypatch):
    monkeypatch.setattr(run, "FILE_ROWS", 30)
    secret = in_parts(diary(), POLICY, 5, seed=1)
    assert secret.changes.shifted
    assert len(secret.events) > 5
    # The same rows, as the input of a log in which there was nothing to hide.
    table = pd.DataFrame(rows_of(secret.events))
    innocent = in_parts(table.assign(n=table.index), POLICY, 2)
    assert not edits_in(innocent)
    assert list(map(rows_of, ([f] for f in secret.events))) == [
        rows_of([f]) for f in innocent.events
    ]


def test_a_consumers_files_do_not_follow_the_real_keys(monkeypatch):
    monkeypatch.setattr(run, "FILE_ROWS", 30)
    files = in_parts(diary(), SHARED, 5, seed=1).consumers["clinic"].events
    table = pd.DataFrame(rows_of(files))
    again = in_parts(table.assign(n=table.index), POLICY, 1).events
    assert len(files) > 2
    assert [rows_of([file]) for file in files] == [rows_of([file]) for file in again]


ENCRYPTED = POLICY | {"consumers": {"a": {"public": ["check"], "encrypt": pac.keygen().public}}}
UNSPLIT = replace(crowd, build=lambda policy, history: lambda log: None)


@pytest.mark.parametrize(
    ("policy", "options", "words"),
    [
        (ENCRYPTED, {}, "Spark would write its rows unencrypted"),
        (POLICY, {"keep": ["about.age"]}, "select it as a column of its own"),
        (POLICY, {"order": "about"}, "has to hold numbers"),
        (POLICY, {"order": "gaps"}, "some rows have no 'gaps'"),
        (POLICY, {"mechanism": "crowd", "keep": ["n"]}, "any kept column"),
        (POLICY, {"mechanism": UNSPLIT}, "needs the whole log in one process"),
        (POLICY | {"tick": "1ns"}, {}, "count microseconds"),
        (POLICY | {"private": {"p": "SEQ(meal+, walk|meal)"}}, {}, "walk|meal"),
    ],
)
def test_what_cannot_work_is_refused(policy, options, words):
    table = diary(3).assign(gaps=lambda t: t["n"].where(t["n"] > 0))
    table["about"] = [{"age": 7, "name": "x"}] * len(table)
    with pytest.raises(pac.InputError, match=words):
        in_parts(table, policy, 2, **options)


def test_the_docs_quote_the_reference_run():
    runs = pd.read_csv(ROOT / "results/reference/spark/runs.csv")
    assert as_text(runs) in PAGE.read_text()
    assert f"{HEAP_MB} MB" in PAGE.read_text()


@pytest.mark.thorough
def test_spark_runs_the_example_in_the_docs(tmp_path):
    (code,) = re.findall(r"^```python spark\n(.*?)^```", PAGE.read_text(), re.M | re.S)
    # Spark would look for relative paths in the folder in which it was started.
    code = code.replace('"examples/', f'"{ROOT}/examples/').replace('"release"', f'"{tmp_path}/a"')
    with spark_cluster(tmp_path) as spark:
        exec(code, names := {"spark": spark})
    written = pd.read_parquet(tmp_path / "a")
    written["timestamp"] = written["timestamp"].dt.tz_localize(UTC)
    assert_same(replace(names["release"], events=written), names["alone"])
    assert edits_in(names["release"])
