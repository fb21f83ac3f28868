"""Start Spark for a test, on the loopback address alone, or skip the test if it is not installed.

    with spark_cluster(tmp_path, executors=2) as spark:
        ...
        kill_an_executor()

A test with separate executors takes long, and so has the marker `cluster`.
"""

import psutil
import pytest

from pac.benchmarks.spark.cluster import executor_processes, session
from pac.spark.installation import missing


def spark_cluster(folder, executors=0, **settings):
    """Return a context with a session. With no executors, tasks run in threads of the driver."""
    if what := missing():
        pytest.skip(f"Spark needs {what}")
    return session(folder, executors, settings=settings)


def kill_an_executor():
    """Kill the oldest executor that this process started, with its Python workers."""
    executor = executor_processes()[0]
    for process in [executor, *executor.children(recursive=True)]:
        try:
            process.kill()
        except psutil.NoSuchProcess:
            continue
    return executor.pid


def listening_addresses():
    """Return the addresses on which the processes that this one started accept connections."""
    found = set()
    for child in psutil.Process().children(recursive=True):
        try:
            sockets = child.net_connections("inet")
        except psutil.NoSuchProcess:
            continue
        found |= {s.laddr.ip.removeprefix("::ffff:") for s in sockets if s.status == "LISTEN"}
    return found
