"""A data set that is ready for a study, and the workloads that seeds draw from it."""

import hashlib
import json
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from pac.datasets.scenarios import Scenario, choose
from pac.io.atomic import replacing, write_text
from pac.model.duration import Clock
from pac.model.errors import InputError
from pac.model.pattern import Pattern
from pac.model.stream import Stream

Types = tuple[str, ...]
MAX_WEIGHT = 10


@dataclass(frozen=True)
class Dataset:
    """Events with the columns key, type and time, and the patterns to choose from."""

    events: pd.DataFrame
    patterns: list[Types]
    ticks_per_unit: int
    """A study gives epsilon and windows in units: lines of an invoice, say."""

    @classmethod
    def load(cls, events: Path, patterns: Path, ticks_per_unit: int) -> Self:
        listed = json.loads(patterns.read_text(encoding="utf-8"))
        return cls(pd.read_parquet(events), [tuple(p["types"]) for p in listed], ticks_per_unit)

    @property
    def clock(self) -> Clock:
        return Clock(Fraction(1, self.ticks_per_unit))

    def first(self, *, keys: int | None = None, events: int | None = None) -> Self:
        """The data set with at most so many keys, and so many events."""
        wanted = self.events["key"].isin(self.events["key"].unique()[:keys])
        return replace(self, events=self.events[wanted].iloc[:events])

    @cached_property
    def stream(self) -> Stream:
        return Stream.from_columns(self.events["key"], self.events["type"], self.events["time"])

    @cached_property
    def fingerprint(self) -> str:
        """Names the events and the patterns, whatever file they came from."""
        text = self.events[["key", "type", "time"]].to_csv(index=False, lineterminator="\n")
        return hashlib.sha256((text + json.dumps(self.patterns)).encode()).hexdigest()[:16]

    def draw(
        self, seed: int, private: int, public: int, scenario: Scenario | None = None
    ) -> tuple[list[Pattern], list[Pattern]]:
        """Private and public patterns with weights from 1 to 10 (section 5.4).

        The draw depends on the seed alone, and without a scenario, asking for more public patterns
        extends it, so that all runs with one seed can be compared in pairs.
        """
        if private + public > len(self.patterns):
            raise InputError(
                f"{private} private and {public} public patterns are more than the "
                f"{len(self.patterns)} that the data set has"
            )
        random = np.random.default_rng(seed)
        order = random.permutation(len(self.patterns)).tolist()
        weights = random.integers(1, MAX_WEIGHT + 1, len(order)).tolist()
        drawn = [Pattern(f"p{n}", self.patterns[n], weight=weights[n]) for n in order]
        if scenario:
            return choose(drawn, private, public, scenario)
        return drawn[:private], drawn[private : private + public]


def save_table(table: pd.DataFrame, path: Path) -> None:
    with replacing(path) as scratch:
        table.to_parquet(scratch, index=False)


def save_patterns(patterns: list[dict[str, object]], path: Path) -> None:
    """Each entry has `types`, and may have more."""
    write_text(path, "[\n" + ",\n".join(map(json.dumps, patterns)) + "\n]\n")
