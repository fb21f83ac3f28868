"""Run `protect_stream` on events that arrive in real time, and record every micro-batch."""

import os
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import pandas as pd
import psutil

from pac.benchmarks.spark.cluster import executor_processes, session
from pac.spark.installation import require_spark
from pac.spark.streaming.capacity import METRICS

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

PERIOD = 4
"""In seconds. It is the policy's longest WITHIN."""
POLICY = {
    "epoch": "ms",
    "epsilon": "1s",
    "private": {"secret": f"SEQ(T0, T1, T2) WITHIN {PERIOD}s"},
    "public": {"wanted": f"SEQ(T2, T3) WITHIN {PERIOD}s"},
}
_TYPES = 30
_EVENTS_PER_KEY = 2
"""A second. A higher rate comes from more keys."""
_WARM_UP_RATE = 2_000


def measure(executors: int, rates: list[int], seconds: int) -> pd.DataFrame:
    """Run a query for some seconds at each rate, and return a row for each micro-batch."""
    require_spark()
    settings = {
        "spark.sql.shuffle.partitions": executors,
        "spark.sql.streaming.numRecentProgressUpdates": 10_000,
    }
    with TemporaryDirectory() as name, session(Path(name), executors, settings=settings) as spark:
        _give_each_executor_one_core(executors)
        # The first query loads Python's modules, and lets Java compile its hot code.
        _run(spark, Path(name, "warm-up"), _WARM_UP_RATE, executors, seconds // 3)
        runs = [
            _run(spark, Path(name, str(number)), rate, executors, seconds)
            for number, rate in enumerate(rates)
        ]
    return pd.concat(runs, ignore_index=True)


def _give_each_executor_one_core(executors: int) -> None:
    """Otherwise a lone executor would use a second core, for its Python workers."""
    deadline = time.monotonic() + 120
    while len(processes := executor_processes()) < executors:
        if time.monotonic() > deadline:
            raise TimeoutError("the executors did not start")
        time.sleep(0.1)
    if hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        for number, process in enumerate(processes):
            # Later threads and processes inherit the core.
            for thread in process.threads():
                with suppress(ProcessLookupError, psutil.Error):
                    os.sched_setaffinity(thread.id, {cores[number % len(cores)]})


def _events(spark: "SparkSession", rate: int, partitions: int) -> "DataFrame":
    """Return events whose time is the milliseconds since the start. They come once a second."""
    from pyspark.sql import functions as sql

    source = spark.readStream.options(rowsPerSecond=rate, numPartitions=partitions).format("rate")
    rows = source.load().observe("source", sql.unix_millis(sql.min("timestamp")).alias("first"))
    return rows.selectExpr(
        f"value % {rate // _EVENTS_PER_KEY} AS key",
        f"concat('T', pmod(xxhash64(value), {_TYPES})) AS type",
        f"(value + 1) * 1000 DIV {rate} AS time",
    )


def _run(
    spark: "SparkSession", folder: Path, rate: int, executors: int, seconds: int
) -> pd.DataFrame:
    from pac.spark.streaming.query import protect_stream

    release = protect_stream(_events(spark, rate, executors), POLICY, mechanism="optimal", seed=0)
    writer = release.events.writeStream.option("checkpointLocation", str(folder / "checkpoint"))
    query = writer.start(str(folder / "out"), format="parquet")
    query.awaitTermination(seconds)
    while not any(each["numInputRows"] for each in query.recentProgress):
        query.awaitTermination(1)
    query.stop()
    batches = [each for each in query.recentProgress if METRICS in each["observedMetrics"]]
    firsts = (each["observedMetrics"]["source"]["first"] for each in batches)
    start = next(filter(None, firsts)) / 1000
    table = pd.DataFrame([_summary(each, start) for each in batches])
    return table.assign(rate=rate, executors=executors)


def _summary(progress: Any, start: float) -> dict[str, float]:
    """Return a micro-batch's figures, with times in seconds since the source started."""
    counts, seconds = progress["observedMetrics"][METRICS], progress["batchDuration"] / 1000
    return {
        "end": round(_epoch_seconds(progress["timestamp"]) + seconds - start, 3),
        "seconds": seconds,
        "watermark": _epoch_seconds(progress["eventTime"]["watermark"]),
        "rows": progress["numInputRows"],
        **{name: counts[name] for name in ("events", "released", "shifted", "dropped")},
        "rejected": counts["late"] + counts["tied"] + counts["bad"],
    }


def _epoch_seconds(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()
