"""`pac.spark.protect` on separate executors, one of which is killed."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cases import MECHANISMS
from spark_batch import POLICY, SHARED, assert_same, diary, policy_for, rows_of
from spark_cluster import kill_an_executor, listening_addresses, spark_cluster
from test_real_logs import ROOT, copies

import pac
from pac.benchmarks.spark.cluster import LOOPBACK, executor_processes
from pac.mechanisms.stealth.build import build as stealth
from pac.spark.batch import run

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    # The session's zone must make no difference.
    settings = {"spark.sql.session.timeZone": "Asia/Kathmandu"}
    with spark_cluster(tmp_path_factory.mktemp("spark"), 2, **settings) as session:
        yield session


def frame_of(spark, table, folder):
    table.to_parquet(folder / "in.parquet", index=False, coerce_timestamps="us")
    return spark.read.parquet(str(folder / "in.parquet"))


@pytest.mark.parametrize("mechanism", [*MECHANISMS, "crowd"])
def test_every_mechanism_gives_the_rows_of_one_process(spark, tmp_path, mechanism):
    table, policy, options = diary(), policy_for(mechanism), {"mechanism": mechanism, "seed": 2}
    expected, events = pac.protect(table, policy, **options), frame_of(spark, table, tmp_path)
    for parts in 2, 5:
        release = pac.spark.protect(
            events.repartition(3), policy, order="n", parts=parts, **options
        )
        assert_same(release, expected)
    assert release.proof == expected.proof
    assert len(executor_processes()) == 2
    assert listening_addresses() == {LOOPBACK}


def test_spark_writes_the_rows_of_one_process(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "FILE_ROWS", 150)
    table = diary()
    table.loc[::3, "patient"] += "\N{NO-BREAK SPACE}"
    release = pac.spark.protect(
        frame_of(spark, table, tmp_path), POLICY, order="n", parts=2, seed=1
    )
    expected = pac.protect(table, POLICY, seed=1)
    release.events.write.parquet(str(tmp_path / "out"))
    files = [pq.read_table(file) for file in sorted(tmp_path.glob("out/*.parquet"))]
    assert len(files) > 1
    written = pd.DataFrame(rows_of(files))
    assert_same(replace(release, events=written, proof=None), expected)


def test_spark_refuses_in_plain_words(spark):
    events = spark.createDataFrame(diary(3))
    for given, options, words in [
        (diary(3), {}, "expected a Spark DataFrame"),
        (events, {"ledger": "ledger.parquet"}, "Spark takes none"),
        (events, {"parts": 0}, "from 1 up"),
        (events, {"parts": 1}, "^two events of the key"),
    ]:
        with pytest.raises(pac.InputError, match=words):
            pac.spark.protect(given, POLICY, **options)


def test_consumers_kept_columns_and_a_history(spark, tmp_path):
    table, history = diary(), diary(seed=1)
    table["time"] = table["time"].dt.tz_localize("UTC")
    table["tags"] = [[n, None] if n % 2 else None for n in range(len(table))]
    table["small"] = (table["value"] % 7).astype("Int16").where(table["n"] % 3 > 0)
    options = {"keep": ["tags", "small"], "seed": 2, "pseudonym_key": pac.keygen().secret}
    events = frame_of(spark, table, tmp_path)
    (tmp_path / "past").mkdir()
    past = frame_of(spark, history, tmp_path / "past")
    release = pac.spark.protect(events, SHARED, order="n", parts=3, history=past, **options)
    assert release.events.schema == events.drop("n").schema
    expected = pac.protect(table, SHARED, history=history, **options)
    for name, part in release.consumers.items():
        pac.write(expected.consumers[name].events, tmp_path / "part.parquet")
        assert (
            part.events.toArrow().to_pylist()
            == pq.read_table(tmp_path / "part.parquet").to_pylist()
        )
        assert (part.score, part.released) == (expected.consumers[name].score, part.events.count())


def test_a_struct_keeps_only_its_released_fields(spark, tmp_path):
    table = diary()
    table["who"] = [{"id": key, "name": "secret"} for key in table.pop("patient")]
    table["what"] = [{"at": {"n": n}, "kind": kind} for n, kind in enumerate(table.pop("event"))]
    policy = POLICY | {"columns": {"key": "who.id", "type": "what.kind"}}
    policy["types"] = {"high": {"what.kind": "glucose", "value": ">180"}}
    events = frame_of(spark, table, tmp_path)
    release = pac.spark.protect(events, policy, order="what.at.n", parts=2, seed=1, keep=["what"])
    assert release.events.schema["who"].dataType.names == ["id"]
    assert_same(release, pac.protect(table, policy, seed=1, keep=["what"]))


@pytest.mark.parametrize("mechanism", ["stealth", "crowd"])
def test_a_log_without_rows(spark, tmp_path, mechanism):
    events = frame_of(spark, diary(), tmp_path).where("n < 0")
    release = pac.spark.protect(events, POLICY, mechanism=mechanism)
    assert (release.events.collect(), release.changes.events) == ([], 0)
    assert release.events.schema == events.drop("n").schema


@pytest.mark.parametrize("mechanism", ["stealth", "crowd"])
def test_the_sepsis_log(spark, mechanism):
    (file,) = copies("sepsis/sepsis.xes.gz")
    table, policy = pac.read(file), ROOT / "pac/datasets/policies/sepsis.yaml"
    table = table.reset_index(drop=True).assign(row=range(len(table)))
    options = {"keep": ["Age"]} if mechanism == "stealth" else {"params": {"effort": 0.05}}
    options |= {"mechanism": mechanism, "seed": 0}
    events = spark.createDataFrame(pa.Table.from_pandas(table)).repartition(4)
    with pytest.raises(pac.InputError, match="give order=COLUMN"):
        pac.spark.protect(events, policy, parts=3, **options)
    release = pac.spark.protect(events, policy, order="row", parts=3, **options)
    assert_same(release, pac.protect(table, policy, **options))
    assert release.changes.shifted > 100


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def pause_in(folder):
    """Return a function at which a task waits for `go`, unless it is among the first four."""

    def pause():
        from pyspark import TaskContext

        task = TaskContext.get().partitionId()
        while task >= 4 and not (folder / "go").exists():
            (folder / f"task-{task}").touch()
            time.sleep(0.05)

    return pause


def with_a_kill(folder, job):
    """Run a job, and kill an executor once both are at `pause`, with some tasks done."""
    wait_until(lambda: len(executor_processes()) == 2)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(job)
        try:
            wait_until(lambda: running.done() or len(list(folder.glob("task-*"))) >= 2)
            assert not running.done(), running.exception()
            killed = kill_an_executor()
        finally:
            (folder / "go").touch()
        result = running.result()
    assert killed not in [process.pid for process in executor_processes()]
    return result


def test_an_executor_is_killed_while_it_edits(spark, tmp_path):
    pause = pause_in(tmp_path)

    def build(policy, history):
        decide = stealth(policy, history)
        return lambda step: pause() or decide(step)

    table, mechanism = diary(150), replace(stealth, build=build)
    events, options = frame_of(spark, table, tmp_path), {"order": "n", "parts": 8, "seed": 2}
    job = partial(pac.spark.protect, events, POLICY, mechanism=mechanism, **options)
    assert_same(with_a_kill(tmp_path, job), pac.protect(table, POLICY, seed=2))


@pytest.mark.parametrize("mechanism", ["stealth", "crowd"])
def test_an_executor_is_killed_while_it_writes(spark, tmp_path, monkeypatch, mechanism):
    monkeypatch.setattr(run, "FILE_ROWS", 40)
    table, options = diary(60), {"mechanism": mechanism, "seed": 2}
    table["value"] = table["value"].astype("Int64").where(table["event"] == "glucose")
    events = frame_of(spark, table, tmp_path)
    rows = pac.spark.protect(events, POLICY, order="n", parts=4, **options).events
    pause = pause_in(tmp_path)
    paused = rows.mapInArrow(lambda batches: pause() or batches, rows.schema)
    with_a_kill(tmp_path, partial(paused.write.parquet, str(tmp_path / "out")))
    files = [pq.read_table(file) for file in sorted(tmp_path.glob("out/*.parquet"))]
    assert rows_of(files) == rows_of(pac.protect(table, POLICY, **options).events)


def test_without_a_seed_lost_parts_come_back_with_the_same_rows(spark, tmp_path):
    events = frame_of(spark, diary(60), tmp_path)
    release, other = (pac.spark.protect(events, POLICY, order="n", parts=6) for _ in range(2))
    before = rows_of(release.events)
    assert before != rows_of(other.events)
    for _ in range(2):
        wait_until(lambda: len(executor_processes()) == 2)
        kill_an_executor()
        assert rows_of(release.events.select("*")) == before
    release.unpersist()
    assert rows_of(release.events.select("*")) == before


def test_an_input_that_has_changed_is_not_released(spark, tmp_path):
    file, table = tmp_path / "in.csv", diary()
    table.to_csv(file, index=False)
    events = spark.read.csv(str(file), header=True, inferSchema=True)
    release = pac.spark.protect(events, POLICY, order="n", parts=2)
    release.unpersist()
    table.replace("meal", "walk").to_csv(file, index=False)
    with pytest.raises(Exception, match="the input has changed"):
        release.events.collect()


def test_a_mechanism_that_cannot_be_sent_is_refused(spark, tmp_path):
    @pac.mechanism()
    def locking(policy, history):
        lock = threading.Lock()
        return lambda step: lock and pac.Edit()

    with pytest.raises(pac.InputError, match="cannot be sent"):
        pac.spark.protect(frame_of(spark, diary(), tmp_path), POLICY, order="n", mechanism=locking)
