"""Protect the same files with one process and with Spark, and measure the time and the memory."""

import resource
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
import psutil
import pyarrow.parquet as pq

from pac.api.protecting import Release, protect
from pac.benchmarks.spark.cluster import executor_processes, session
from pac.datasets.generated_log import EVENTS_PER_KEY, POLICY, generate
from pac.model.errors import InputError

EXECUTORS = 2
BUDGET_MB = 2_000
"""The memory that one process may take, or one executor with its Python workers."""
HEAP_MB = 768
_HISTORY_EVENTS = 100_000
_SAMPLE_SECONDS = 0.2
_Result = TypeVar("_Result")


class Measured(NamedTuple):
    events: int
    released: int
    qos: float
    exposed: int
    peak_mb: int
    """Of the one process, or of the largest executor with its Python workers."""
    driver_mb: int | None = None


def in_new_process(function: Callable[..., _Result], *arguments: object) -> tuple[_Result, float]:
    """Return what a function returns, and the seconds that it took, with Python's start."""
    start = perf_counter()
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result(), perf_counter() - start


def write_log(files: list[Path], events: int) -> None:
    """Write so many events to each file, with keys of its own. `row` numbers the rows of all."""
    for number, file in enumerate(files):
        table = generate(events, max(1, events // EVENTS_PER_KEY), seed=1 + number)
        table["patient"] += f"-{number}"
        table["row"] = number * events + np.arange(events)
        table.to_parquet(file, index=False, coerce_timestamps="us")


def _history() -> pd.DataFrame:
    return generate(_HISTORY_EVENTS, _HISTORY_EVENTS // EVENTS_PER_KEY, seed=0)


def _measured(release: Release, *megabytes: int) -> Measured:
    changes, score = release.changes, release.score
    return Measured(changes.events, changes.released, score.qos, score.exposed, *megabytes)


def with_one_process(files: list[Path], output: Path) -> Measured:
    events = pq.read_table(files).to_pandas(self_destruct=True)
    release = protect(events, POLICY, seed=0, history=_history())
    release.events.to_parquet(output, index=False)
    unit = 1 if sys.platform == "darwin" else 1024
    return _measured(release, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit // 10**6)


def with_spark(files: list[Path], output: Path, scratch: Path) -> Measured:
    from pac.spark.batch.protecting import protect as protect_on_spark

    with session(scratch, EXECUTORS, heap_mb=HEAP_MB) as spark, _peak_memory() as peaks:
        events = spark.read.parquet(*map(str, files))
        release = protect_on_spark(events, POLICY, order="row", seed=0, history=_history())
        release.events.write.parquet(str(output))
        if len(peaks.executors) > EXECUTORS:
            raise InputError("an executor has died, perhaps for lack of memory")
    return _measured(release, peaks.executor // 10**6, peaks.driver // 10**6)


@dataclass
class _Peaks:
    executor: int = 0
    driver: int = 0
    executors: set[psutil.Process] = field(default_factory=set)
    """All that were seen."""


@contextmanager
def _peak_memory() -> Iterator[_Peaks]:
    """Sample the resident bytes of each executor with its children, and of all other processes."""
    peaks, done = _Peaks(), threading.Event()

    def family(process: psutil.Process) -> set[psutil.Process]:
        return {process, *process.children(recursive=True)}

    def resident(processes: set[psutil.Process]) -> int:
        return sum(process.memory_info().rss for process in processes)

    def watch() -> None:
        while not done.wait(_SAMPLE_SECONDS):
            with suppress(psutil.Error):  # A process has just ended.
                # A child of Java has its parent's command line until it has become Python.
                running = [p for p in executor_processes() if p.num_threads() > 1]
                peaks.executors.update(running)
                ours, executors = family(psutil.Process()), list(map(family, running))
                peaks.executor = max([peaks.executor, *map(resident, executors)])
                peaks.driver = max(peaks.driver, resident(ours.difference(*executors)))

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield peaks
    finally:
        done.set()
        thread.join()


def written_rows(output: Path) -> int:
    return sum(pq.read_metadata(file).num_rows for file in output.glob("*.parquet"))


def have_same_rows(file: Path, folder: Path) -> bool:
    """Return whether one file has the rows of Spark's files, in the order of their names."""
    one, parts = pq.read_table(file), pq.read_table(sorted(folder.glob("*.parquet")))
    return bool(parts.cast(one.schema).equals(one))
