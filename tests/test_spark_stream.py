"""`protect_stream` in real queries, on two executors."""

import random
import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest
from spark_cluster import listening_addresses, spark_cluster
from spark_streams import (
    END,
    LEARNING,
    OPTIONS,
    PARTITIONS,
    SCHEMA,
    committed_files,
    layout,
    protected,
    run,
    send,
    written,
)
from streams import POLICY, as_lines, events, through

import pac
from pac.spark.streaming.placement import label_of

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with spark_cluster(tmp_path_factory.mktemp("spark"), 2, **PARTITIONS) as session:
        yield session


@pytest.mark.parametrize("groups", [1, 7])
def test_the_rows_are_those_of_one_process_however_the_keys_are_split(spark, tmp_path, groups):
    records = events(600, disorder=6)
    batches = [records[start : start + 200] for start in (0, 200, 400)]
    for batch in batches:
        random.Random(groups).shuffle(batch)
    send(tmp_path, *batches, [{"time": END["time"], "key": "last", "type": "F"}])
    release = protected(spark, tmp_path, groups=groups, heartbeat=None, **LEARNING)
    counts = run(release.events, tmp_path)

    one = pac.protect(pd.DataFrame(records), POLICY, keep=["n"], **LEARNING)
    assert written(tmp_path) == one.events.to_dict("records")
    assert (counts["events"], counts["released"]) == (600, len(one.events))
    assert counts["shifted"] > 20
    assert any("without `heartbeat`" in notice for notice in release.notices)
    assert listening_addresses() == {"127.0.0.1"}


def test_each_partition_gets_as_many_groups(spark):
    labels = spark.createDataFrame([[label_of(group)] for group in range(30)], "label INT")
    assert labels.repartition(6, "label").rdd.glom().map(len).collect() == [5] * 6


def test_a_stream_with_secrets_leaves_the_same_files_as_one_that_had_none(spark, tmp_path):
    """The second stream is the release of the first, so nothing in it has to be hidden."""

    def files_of(name, records):
        batches = [
            [*(r for r in records if now - 60 <= r["time"] < now), {"time": now, "beat": True}]
            for now in range(1_010, 1_200, 60)
        ]
        # Some events come long before their time.
        batches[0] += [record for record in records if record["time"] >= 1_190]
        send(tmp_path / name, *batches, [END])
        counts = run(protected(spark, tmp_path / name, groups=8, epsilon=3).events, tmp_path / name)
        return layout(tmp_path / name), counts["shifted"], counts["dropped"]

    with_secrets, shifted, dropped = files_of("secrets", events(260, types="AABBC", keys=3))
    without, *edits = files_of("innocent", written(tmp_path / "secrets"))
    assert shifted > 20
    assert dropped > 0
    assert edits == [0, 0]
    assert with_secrets == without
    files = [rows for batch in without for rows in batch.values() if rows]
    assert len(files) > 6
    assert all(rows == sorted(rows, key=lambda row: (row["time"], row["key"])) for rows in files)


def test_without_a_seed_a_micro_batch_that_is_run_again_has_the_same_rows(spark, tmp_path):
    def run_without_seed(folder):
        run(protected(spark, folder, **LEARNING | {"seed": None}).events, folder)
        return written(folder)

    for name in "first", "other":
        send(tmp_path / name, [*events(400), END])
    folder = tmp_path / "first"
    rows, files = run_without_seed(folder), committed_files(folder)
    # This is what a driver leaves if it dies just before it commits the last micro-batch.
    for log in "checkpoint/commits", "out/_spark_metadata":
        (folder / log / "1").unlink()
        (folder / log / ".1.crc").unlink(missing_ok=True)
    assert written(folder) == []
    assert run_without_seed(folder) == rows
    assert committed_files(folder) != files
    assert run_without_seed(tmp_path / "other") != rows


def test_late_broken_and_tied_rows_are_counted_and_kept(spark, tmp_path):
    good = [record | {"time": 1_000 + record["n"]} for record in events(80)]
    late, keyless = good[0] | {"n": -1}, good[70] | {"key": None}
    tied = [{"key": "tied", "type": type, "time": 1_070, "n": 0} for type in "CD"]
    beat = {"time": 1_050, "beat": True}
    rest = as_lines([late, keyless, *tied, *good[50:]]) + b"no JSON\n"
    send(tmp_path, [*good[:50], beat], [beat], rest, [END])
    counts = run(protected(spark, tmp_path, order=None).events_and_rejects, tmp_path)

    rows = spark.read.parquet(str(tmp_path / "out"))
    rejected = rows.where("pac_rejected IS NOT NULL").collect()
    assert {row[:4] for row in rejected} == {(None,) * 4}
    numbers = sorted(row.pac_rejected.row.rpartition(":")[2] for row in rejected)
    assert numbers == ["-1}", "0}", "0}", "70}", "null}"]
    assert [counts[name] for name in ("late", "tied", "bad", "events")] == [1, 2, 2, 80]
    released = rows.where("pac_rejected IS NULL").drop("pac_rejected").orderBy("time", "key", "n")
    expected = through(pac.Filter(POLICY, **OPTIONS), good)
    expected.sort(key=lambda row: (row["time"], row["key"], row["n"]))
    assert [row.asDict() for row in released.collect()] == expected


def test_other_settings_are_refused_even_if_only_new_groups_get_rows(spark, tmp_path):
    from pyspark.errors import StreamingQueryException

    first, second = ([{"key": key, "type": "C", "time": 9}] for key in "ab")
    send(tmp_path, first)
    run(protected(spark, tmp_path, groups=50).events, tmp_path)
    send(tmp_path, second, [END])
    with pytest.raises(StreamingQueryException, match="saved under another policy"):
        run(protected(spark, tmp_path, POLICY | {"epsilon": 7}, groups=50).events, tmp_path)
    run(protected(spark, tmp_path, groups=50).events, tmp_path)
    assert written(tmp_path) == [record | {"n": None} for record in first + second]


@pytest.mark.parametrize("kind", ["TIMESTAMP", "TIMESTAMP_NTZ"])
def test_columns_keep_their_types_and_values_in_any_time_zone(spark, tmp_path, kind):
    zone = UTC if kind == "TIMESTAMP" else None
    # New York skips this hour.
    start = datetime(2026, 3, 8, 2, 30, tzinfo=zone)
    policy = {
        "columns": {"key": "who.id", "time": "at", "type": "a type"},
        "tick": "1s",
        "epsilon": "1min",
        "private": {"secret": "SEQ(A, B) WITHIN 10min"},
    }
    schema = (
        f"who STRUCT<id: LONG, name: STRING>, `a type` STRING, at {kind}, price DECIMAL(25, 5), "
        "share DOUBLE, tags ARRAY<STRING>, n LONG, beat BOOLEAN"
    )
    kept = {"price": Decimal("12345678901234567890.12345"), "share": 1e-7, "tags": ["é\n", None]}
    who = {"id": 2**62 + 1, "name": "left out"}
    records = [
        {"who": who, "a type": type, "at": (start + timedelta(seconds=n)).isoformat(), "n": n}
        | kept
        | {"price": str(kept["price"])}
        for type, n in (("A", 0), ("B", 20), ("C", 900))
    ]
    send(tmp_path, [*records, {"at": start.replace(year=2027).isoformat(), "beat": True}])
    options = {"mechanism": "optimal", "keep": list(kept), "lateness": "1min"}
    spark.conf.set("spark.sql.session.timeZone", "America/New_York")
    try:
        run(protected(spark, tmp_path, policy, schema, **options).events, tmp_path)
    finally:
        spark.conf.set("spark.sql.session.timeZone", "UTC")

    rows = [row for files in layout(tmp_path) for file in files.values() for row in file]
    times = [row.pop("at").replace(tzinfo=zone).isoformat() for row in rows]
    assert times == [event["at"] for event in through(pac.Filter(policy, **options), records)]
    assert rows == [{"who": {"id": who["id"]}, "a type": type, **kept} for type in "BAC"]


@pytest.mark.parametrize(
    ("kind", "rising"),
    [("LONG", [-(2**63), -1, 2, 10, 2**62, 2**62 + 1]), ("STRING", ["", "10", "2", "2 ", "é"])],
)
def test_order_settles_ties_as_its_column_sorts(spark, tmp_path, kind, rising):
    tied = [{"key": "k", "type": "F", "time": 5, "n": n} for n in rising]
    send(tmp_path, [*tied[::-2], *tied[-2::-2], END])
    run(protected(spark, tmp_path, schema=SCHEMA.replace("n LONG", f"n {kind}")).events, tmp_path)
    assert written(tmp_path) == tied


def test_the_examples_in_the_docs(spark, tmp_path):
    page = (Path(__file__).parents[1] / "docs/spark-streaming.md").read_text()
    query, model = re.findall(r"^```python spark\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    exec(query, {"spark": spark, "folder": tmp_path})
    exec(model, {})


def test_what_is_no_plain_stream_is_refused(spark):
    stream = spark.readStream.format("rate").load()
    with pytest.raises(pac.InputError, match="no streaming DataFrame"):
        pac.spark.protect_stream(spark.range(3), POLICY)
    with pytest.raises(pac.InputError, match="has a watermark already"):
        pac.spark.protect_stream(stream.withWatermark("timestamp", "1 second"), POLICY)
    with pytest.raises(pac.InputError, match="a pandas DataFrame"):
        pac.spark.protect_stream(stream, POLICY, history=spark.range(3))
    with pytest.raises(pac.InputError, match="`groups`"):
        pac.spark.protect_stream(stream, POLICY, groups=0)
