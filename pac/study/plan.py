"""What the workflow has to make, and where: all that the rules ask for."""

import json
import secrets
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pac import registry
from pac.datasets import baskets, online_retail
from pac.model.errors import InputError
from pac.study.config import Config
from pac.study.schema import Study
from pac.study.sources import source_files, versions

REAL, GENERATED = "online-retail", "generated-baskets"
CACHE = Path("data/cache")
FORMATS = ("pdf", "png", "csv")

Wildcards = Any
"""Snakemake's values for a job's wildcards, as attributes."""


class Plan:
    """The checked settings and studies of one run of the workflow.

    The wildcard `tree` is empty for the real data, and a folder of its own for generated baskets.
    """

    def __init__(self, config: Mapping[str, object], studies: Path) -> None:
        self.config = Config.from_dict(config)
        self.studies = {path.stem: Study.load(path) for path in sorted(studies.glob("*.yaml"))}
        if self.config.size.grid_ends_only:
            self.studies = {name: study.with_grid_ends() for name, study in self.studies.items()}
        self.study_of: dict[str, str] = {}
        for name, study in self.studies.items():
            for figure in study.figures:
                if self.study_of.setdefault(figure, name) != name:
                    raise InputError(f"both {self.study_of[figure]} and {name} draw {figure}")
        folder = "" if self.config.scale == "paper" else f"{self.config.scale}/"
        self.results, self.figures, self.logs = (
            f"{top}/{folder}" for top in ("results", "figures", "logs")
        )
        # A name of its own makes each run try the download again.
        self.attempt = secrets.token_hex(4)
        self._lock = FileLock(".snakemake/pac.lock")
        self._why_generated: str | None = None

    def real_copy(self, download: Callable[[], str]) -> Path | None:
        """The Online Retail file, if there is one or `download` gets one. It returns its report."""
        folders = [*self.config.data_dirs, CACHE]
        reason = "downloading is switched off"
        if not online_retail.find_copy(folders) and self.config.may_download:
            reason = f"the download failed ({Path(download()).read_text().strip()})"
        copy = online_retail.find_copy(folders)
        if not copy and self.config.require_real_data:
            raise InputError(self._no_real_data(reason))
        if not copy and not self._why_generated:
            self._why_generated = reason
            self._warn()
        return copy

    def required_copy(self, download: Callable[[], str]) -> Path:
        copy = self.real_copy(download)
        if not copy:
            raise InputError(self._no_real_data(str(self._why_generated)))
        return copy

    def _no_real_data(self, reason: str) -> str:
        folders = [str(folder) for folder in self.config.data_dirs] or [str(CACHE)]
        return (
            f"Online Retail is not in {' or '.join(folders)}, and {reason}.\n"
            f"To use the real data, save the file from {online_retail.PAGE}\n"
            f"in {folders[0]} (zip, xlsx or CSV), or allow the download, and run again."
        )

    def _warn(self) -> None:
        print(
            f"\nUSING GENERATED BASKETS, NOT THE REAL DATA. The figures go to "
            f"{self.figures}{GENERATED}/.\n{self._no_real_data(str(self._why_generated))}\n",
            file=sys.stderr,
        )

    def targets(self, download: Callable[[], str]) -> list[str]:
        tree = "" if self.real_copy(download) else f"{GENERATED}/"
        tables = [f"{self.results}{tree}{study}/runs.csv" for study in self.studies]
        return tables + [f"{self.figures}{tree}{f}.{end}" for f in self.study_of for end in FORMATS]

    def run_files(self, wildcards: Wildcards) -> list[str]:
        study = self.studies[wildcards.study]
        datasets = [
            GENERATED if wildcards.tree and name == REAL else name for name in study.datasets
        ]
        return [
            f"{self.results}{wildcards.tree}{wildcards.study}/runs/{dataset}/{mechanism}/{seeds}.csv"
            for dataset in datasets
            for mechanism in study.mechanisms
            for seeds in self.config.size.seed_batches
        ]

    def run_code(self, wildcards: Wildcards) -> list[str]:
        return source_files("pac.jobs.run_study", registry.locate(wildcards.mechanism).module)

    def run_settings(self, wildcards: Wildcards) -> str:
        """All that one job's result depends on beside its input files, and no more."""
        return json.dumps(
            {
                "dataset": wildcards.dataset,
                "ticks_per_unit": 1 if wildcards.dataset == "synthetic" else baskets.TICKS_PER_LINE,
                "keys": self.config.size.invoices,
                "points": [point.model_dump() for point in self.studies[wildcards.study].points()],
                "versions": versions(),
            }
        )

    def provenance(self, wildcards: Wildcards) -> str:
        study = self.studies[wildcards.study].model_dump(mode="json", exclude={"figures"})
        config = self.config.model_dump(
            mode="json", include={"scale", "anonymous_invoices", "synthetic"}
        )
        config |= self.config.size.model_dump(include={"invoices", "seeds"})
        return json.dumps({"config": config, "study": study, "versions": versions()})

    def figure_runs(self, wildcards: Wildcards) -> str:
        return f"{self.results}{wildcards.tree}{self.study_of[wildcards.figure]}/runs.csv"

    def figure_settings(self, wildcards: Wildcards) -> str:
        study = self.studies[self.study_of[wildcards.figure]]
        return study.figures[wildcards.figure].model_dump_json()

    def start(self) -> None:
        """Keep a second run out. Unlike Snakemake's own lock, this one ends with a killed run."""
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            sys.exit("Another run of the workflow is using this folder.")

    def finish(self) -> None:
        Path(f"{CACHE}/attempt-{self.attempt}.txt").unlink(missing_ok=True)
        if self._why_generated:
            self._warn()
