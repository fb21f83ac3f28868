"""The workflow's settings, as `workflow/config.yaml` and `--config` give them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from pac.benchmarks.privacy import design
from pac.benchmarks.settings import Flink, PrivacySize, Speedup, SpeedupSize, Synthetic
from pac.datasets.baskets import REAL
from pac.datasets.builtin import REAL_LOGS
from pac.model.errors import unknown
from pac.model.schema import Name, Schema, as_list

DEFAULTS: dict[str, Any] = {
    "scale": "paper",
    "scales": {"paper": {"seeds_per_job": 30}},
    "data_dirs": ["data/raw"],
    "download": {
        "enabled": True,
        "urls": {
            REAL: "https://archive.ics.uci.edu/api/dataset",
            "diabetes": "https://archive.ics.uci.edu/static/public/34/diabetes.zip",
            "sepsis": "https://data.4tu.nl/file/33632f3c-5c48-40cf-8d8f-2db57f5a6ce7/"
            "643dccf2-985a-459e-835c-a82bce1c0339",
        },
        "timeout": 30,
        "attempts": 3,
    },
    "require_real_data": False,
    "anonymous_invoices": True,
    "synthetic": {
        "events": 100_000,
        "types": 20,
        "patterns": 50,
        "mu": 1000,
        "sigma": 250,
        "seed": 0,
    },
    "flink": {"private": 10, "public": 90, "epsilon": 20, "within": 20, "seed": 0},
    "privacy": {"mechanisms": ["stealth"]},
}
"""The settings of `pac study` outside a clone. A test keeps them in line with the workflow's."""


class Confirmatory(Schema):
    """The seeds and sample sizes of the studies behind the claims, unless the scale sets them."""

    first_seed: NonNegativeInt = 1001
    seeds: Annotated[int, Field(ge=2)] = 30
    sample: Annotated[float, Field(gt=0, le=1)] = 0.02
    """The share of all invoices that each seed draws."""
    synthetic_events: PositiveInt = 4_000
    """The length of each seed's own stream."""


class Scale(Schema):
    """How much data and how many seeds a run of the workflow takes."""

    invoices: PositiveInt | Literal["all"] = 5_000
    synthetic_events: PositiveInt | Literal["all"] = "all"
    seeds: Annotated[int, Field(ge=2)] = 5
    seeds_per_job: PositiveInt = 1
    grid_ends_only: bool = False
    offline: bool = False
    scaling_rows: tuple[PositiveInt, ...] = (50_000, 500_000, 5_000_000)
    spark_events: Annotated[int, Field(ge=50)] = 50_000_000
    benchmark_invoices: PositiveInt | Literal["all"] = "all"
    random_streams: PositiveInt = 1_000_000
    consumer_events: PositiveInt = 30_000
    spark_stream_seconds: Annotated[int, Field(ge=40)] = 85
    privacy: PrivacySize = PrivacySize()
    speedup: SpeedupSize = SpeedupSize()
    leaderboard: dict[str, dict[str, Any]] = {}
    """Settings that replace those of the leaderboard's data sets, by data set."""


class Download(Schema):
    enabled: bool
    urls: dict[str, str]
    timeout: PositiveFloat
    attempts: PositiveInt

    @model_validator(mode="after")
    def _check(self) -> Self:
        if extra := self.urls.keys() - {REAL, *REAL_LOGS}:
            raise unknown("data set", min(extra), [REAL, *REAL_LOGS])
        return self


class Privacy(Schema):
    mechanisms: Annotated[tuple[str, ...], BeforeValidator(as_list), Field(min_length=1)]


class Config(Schema):
    study: Path | None = None
    entrants: Annotated[tuple[Any, ...], BeforeValidator(as_list)] = ()
    retry: bool = False
    scale: str
    scales: dict[Name, Scale]
    confirmatory: Confirmatory = Confirmatory()
    data_dirs: Annotated[tuple[Path, ...], BeforeValidator(as_list)]
    require_real_data: bool
    download: Download
    anonymous_invoices: bool
    synthetic: Synthetic
    flink: Flink
    privacy: Privacy
    speedup: Speedup = Speedup()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.scale not in self.scales:
            raise unknown("scale", self.scale, self.scales)
        return self

    @property
    def size(self) -> Scale:
        """The settings of the chosen scale."""
        return self.scales[self.scale]

    @property
    def results_dir(self) -> str:
        return self._for_scale("results")

    @property
    def figures_dir(self) -> str:
        return self._for_scale("figures")

    @property
    def logs_dir(self) -> str:
        return self._for_scale("logs")

    def _for_scale(self, folder: str) -> str:
        return folder if self.scale == "paper" else f"{folder}/{self.scale}"

    @property
    def may_download(self) -> bool:
        return self.download.enabled and not self.size.offline

    def privacy_trials(self, logs: Iterable[str]) -> dict[tuple[str, str], list[design.Run]]:
        """Return the runs of each job of the target `privacy`, given the real logs at hand."""
        extent: design.Extent = "usual" if self.size.grid_ends_only else "all"
        if self.scale == "paper":
            extent = "paper"
        return design.trials(self.privacy.mechanisms, self.size.privacy, logs, extent)
