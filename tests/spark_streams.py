"""Run `protect_stream` from a folder of JSON Lines to one of Parquet files.

As a program, this is a driver that a test can kill: spark_streams.py FOLDER EXECUTORS
"""

import json
import os
import sys
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlparse

import pandas as pd
import pyarrow.parquet as pq
from spark_cluster import spark_cluster
from streams import POLICY, as_lines, events

import pac.spark

SCHEMA = "key STRING, type STRING, time LONG, n LONG, beat BOOLEAN"
OPTIONS = {"mechanism": "optimal", "lateness": 6, "keep": ["n"]}
LEARNING = {"mechanism": "stealth", "seed": 5, "history": pd.DataFrame(events(600, seed=9))}
"""Options under which the rows depend on a seed and on what was learnt."""
PARTITIONS = {"spark.sql.shuffle.partitions": 3}
END = {"time": 10**6, "beat": True}


def send(folder, *batches):
    """Add a file for each batch of records. Spark takes them in the order of their times."""
    (source := folder / "in").mkdir(parents=True, exist_ok=True)
    for number, records in enumerate(batches, len(list(source.iterdir()))):
        scratch = folder / "scratch.jsonl"
        scratch.write_bytes(records if isinstance(records, bytes) else as_lines(records))
        os.utime(scratch, (10**9 + number,) * 2)
        scratch.rename(source / f"{number:04}.jsonl")


def protected(spark, folder, policy=POLICY, schema=SCHEMA, **options):
    rows = spark.readStream.schema(schema).option("maxFilesPerTrigger", 1).json(str(folder / "in"))
    defaults = OPTIONS | {"order": "n", "heartbeat": "beat", "groups": 5}
    return pac.spark.protect_stream(rows, policy, **defaults | options)


def run(rows, folder):
    """Run a query until it has read the files that are there, and return the sums of its counts."""
    writer = rows.writeStream.option("checkpointLocation", str(folder / "checkpoint"))
    query = writer.trigger(availableNow=True).start(str(folder / "out"), format="parquet")
    assert query.awaitTermination(300)
    counts = Counter()
    for progress in query.recentProgress:
        counts.update(progress["observedMetrics"]["pac"].asDict())
    return counts


def committed_files(folder):
    """Return each micro-batch's files, by partition, as the sink's own log lists them."""
    logs = sorted(folder.glob("out/_spark_metadata/[0-9]*"), key=lambda log: int(log.stem))
    seen, batches = set(), []
    for log in logs:
        urls = {json.loads(line)["path"] for line in log.read_text().splitlines()[1:]}
        batches.append(sorted(Path(unquote(urlparse(url).path)) for url in urls - seen))
        seen |= urls
    return batches


def layout(folder):
    """Return all that a reader can see: for each micro-batch and partition, the rows in order."""
    return [
        {file.name.split("-")[1]: pq.read_table(file).to_pylist() for file in files}
        for files in committed_files(folder)
    ]


def written(folder):
    """Return the committed rows in the order of one filter. A key's rows keep their own order."""
    rows = [row for files in layout(folder) for file in files.values() for row in file]
    return sorted(rows, key=lambda row: (row["time"], row["key"]))


if __name__ == "__main__":
    home = Path(sys.argv[1])
    with spark_cluster(home, int(sys.argv[2]), **PARTITIONS) as session:
        run(protected(session, home, **LEARNING).events, home)
