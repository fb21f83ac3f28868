"""`protect_stream` survives a killed executor or driver, and restarts on more or fewer."""

import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest
import spark_streams
from spark_cluster import kill_an_executor, spark_cluster
from spark_streams import (
    END,
    LEARNING,
    OPTIONS,
    PARTITIONS,
    committed_files,
    layout,
    protected,
    run,
    send,
    written,
)
from streams import POLICY, events, through

import pac
from pac.benchmarks.spark.cluster import executor_processes

pytestmark = pytest.mark.cluster


@contextmanager
def driver(folder, executors):
    """Run a driver as a process, and at the end kill it, its Java process and then the rest."""
    command = [sys.executable, spark_streams.__file__, str(folder), str(executors)]
    process = psutil.Popen(command, stdin=subprocess.DEVNULL)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in [process, *process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        process.wait()


def wait_until(condition, process):
    deadline = time.monotonic() + 300
    while not condition():
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.01)


def uncommitted(folder):
    return set(folder.glob("out/part-*")).difference(*committed_files(folder))


def wait_until_writing(folder, batch, process):
    """Wait until this micro-batch or a later one has begun a file, which is the worst moment."""
    wait_until(lambda: len(committed_files(folder)) >= batch, process)
    earlier = uncommitted(folder)
    wait_until(lambda: uncommitted(folder) - earlier, process)


def test_after_kills_and_restarts_each_row_is_there_once_and_in_the_same_file(tmp_path):
    records = events(2_400, disorder=6)
    batches = [records[start : start + 200] for start in range(0, len(records), 200)]
    batches = [[*some, {"time": max(r["time"] for r in some), "beat": True}] for some in batches]
    unbroken, broken = tmp_path / "unbroken", tmp_path / "broken"
    for folder in unbroken, broken:
        send(folder, *batches, [END])
    with spark_cluster(unbroken, **PARTITIONS) as spark:
        run(protected(spark, unbroken, **LEARNING).events, unbroken)

    with driver(broken, 2) as process:
        wait_until_writing(broken, 2, process)
        assert len(executor_processes()) == 2
        killed = kill_an_executor()
        wait_until_writing(broken, 5, process)
        assert killed not in [executor.pid for executor in executor_processes()]
    with driver(broken, 3) as process:
        wait_until_writing(broken, 9, process)
        assert len(executor_processes()) == 3
    assert 0 < len(written(broken)) < len(written(unbroken))
    with driver(broken, 1) as process:
        assert process.wait(300) == 0

    assert uncommitted(broken)
    assert layout(broken) == layout(unbroken)
    assert written(broken) == through(pac.Filter(POLICY, **OPTIONS | LEARNING), records)
