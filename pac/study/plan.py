"""What the workflow has to make, and where: all that the rules ask for."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pac import registry
from pac.datasets import baskets
from pac.model.errors import InputError
from pac.study.config import Config
from pac.study.fallback import GENERATED, REAL, Fallback, TryDownload
from pac.study.schema import Study
from pac.study.sources import source_files, versions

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
        self.fallback = Fallback(self.config, self.figures)
        self._lock = FileLock(".snakemake/pac.lock")

    def targets(self, download: TryDownload) -> list[str]:
        tree = self.fallback.tree(download)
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

    def lock(self) -> None:
        """Keep a second run out. Unlike Snakemake's own lock, this one ends with a killed run."""
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            sys.exit("Another run of the workflow is using this folder.")
