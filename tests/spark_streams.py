"""Run `protect_stream` from a folder of JSON Lines to one of Parquet files.

As a program, this is a driver that a test can kill: spark_streams.py FOLDER EXECUTORS
"""

import os
import sys
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
from spark_cluster import spark_cluster
from streams import POLICY, as_lines

import pac.spark

SCHEMA = "key STRING, type STRING, time LONG, n LONG, beat BOOLEAN"
OPTIONS = {"mechanism": "optimal", "lateness": 6, "keep": ["n"]}
END = {"time": 10**6, "beat": True}


def send(folder, *batches):
    """Add a file for each batch of records. Spark takes them in the order of their times."""
    (source := folder / "in").mkdir(exist_ok=True)
    for number, records in enumerate(batches, len(list(source.iterdir()))):
        scratch = folder / "scratch.jsonl"
        scratch.write_bytes(as_lines(records))
        os.utime(scratch, (2 * 10**9 + number,) * 2)
        scratch.rename(source / f"{number:04}.jsonl")


def protected(spark, folder, policy=POLICY, schema=SCHEMA, **options):
    rows = spark.readStream.schema(schema).option("maxFilesPerTrigger", 1).json(str(folder / "in"))
    defaults = OPTIONS | {"order": "n", "heartbeat": "beat", "groups": 5}
    return pac.spark.protect_stream(rows, policy, **defaults | options)


def start(rows, folder):
    """Start a query that ends when it has read the files that are there."""
    writer = rows.writeStream.option("checkpointLocation", str(folder / "checkpoint"))
    return writer.trigger(availableNow=True).start(str(folder / "out"), format="parquet")


def finish(query):
    """Wait for a query's end, and return the sums of its counts."""
    assert query.awaitTermination(300)
    counts = Counter()
    for progress in query.recentProgress:
        counts.update(progress["observedMetrics"]["pac"].asDict())
    return counts


def written(spark, folder):
    """Return the rows of each file that the query has committed, in the file's own order."""
    files = spark.read.parquet(str(folder / "out")).inputFiles()
    return [pq.read_table(file.removeprefix("file://")).to_pylist() for file in files]


def committed(folder):
    return len(list(folder.glob("checkpoint/commits/[0-9]*")))


if __name__ == "__main__":
    home = Path(sys.argv[1])
    with spark_cluster(home, int(sys.argv[2])) as session:
        finish(start(protected(session, home).events, home))
