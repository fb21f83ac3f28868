"""The start and the end of one run of the workflow: its lock, and its last words."""

import atexit
import logging
import sys
from pathlib import Path

from filelock import FileLock, Timeout

from pac.flink import jars
from pac.io.atomic import remove_scratch
from pac.study.fallback import TryDownload
from pac.study.plan import FOLDERS, Plan
from pac.study.schema import Target


class Invocation:
    def __init__(self, plan: Plan, logger: logging.Logger) -> None:
        self._plan = plan
        self._lock = FileLock(".snakemake/pac.lock")
        self._summaries: dict[str, Path] = {}
        self._succeeded = False
        # Snakemake calls no hook when all is up to date, and goes on writing after those it calls.
        logger.addFilter(self._notice_idle_run)
        atexit.register(self._end)

    def outputs(self, target: Target, download: TryDownload) -> list[str]:
        """The files of a target that was asked for, whose summary then ends the run."""
        tree = self._plan.fallback.tree(download)
        self._summaries[target] = Path(self._plan.summary(tree, FOLDERS[target])).absolute()
        return self._plan.outputs(tree, FOLDERS[target])

    def summary(self, target: str, download: TryDownload) -> list[str]:
        """The same for a target with no studies, whose summary is the last thing that it makes."""
        summary = self._plan.summary(self._plan.fallback.tree(download), f"{target}/")
        self._summaries[target] = Path(summary).absolute()
        return [summary]

    def start(self) -> None:
        """Keep a second run out. Unlike Snakemake's own lock, this one ends with a killed run."""
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            sys.exit("Another run of the workflow is using this folder.")
        for folder in "data", jars.FOLDER, self._plan.results, self._plan.figures:
            remove_scratch(Path(folder))

    def succeed(self) -> None:
        self._succeeded = True

    def _notice_idle_run(self, record: logging.LogRecord) -> bool:
        self._succeeded |= str(record.msg).startswith("Nothing to be done")
        return True

    def _end(self) -> None:
        self._plan.fallback.forget_attempt()
        if self._lock.is_locked:
            # The first warning has scrolled away by now.
            self._plan.fallback.warn()
        if self._succeeded:
            for summary in filter(Path.exists, self._summaries.values()):
                print(f"\n{summary.read_text(encoding='utf-8')}", end="")
