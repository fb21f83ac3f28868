"""Run the speed benchmark on one core."""

import os
from pathlib import Path

from pac.jobs.launch import launch
from pac.study import speed
from pac.study.benchmark import Benchmark


def main(events: Path, patterns: Path, summary: Path, settings: str) -> None:
    if hasattr(os, "sched_setaffinity"):
        # The solver's and Flink's processes inherit this.
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    benchmark = Benchmark.load(events, patterns, settings)
    programs = {"glpsol": benchmark.glpk, "a JDK": benchmark.flink}
    missing = [f"{name} is not installed" for name, found in programs.items() if not found]
    benchmark.save(summary, speed.TABLES, speed.measure(benchmark), missing)


if __name__ == "__main__":
    # A user's program has Python's own settings.
    launch(main, tune_gc=False)
