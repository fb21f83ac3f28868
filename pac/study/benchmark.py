"""What the targets `speed` and `optimality` share: their workloads, and their summary."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from pac.datasets import real_logs
from pac.datasets.baskets import TICKS_PER_LINE
from pac.datasets.dataset import Dataset
from pac.io.atomic import write_text
from pac.io.files import write
from pac.io.log import Log
from pac.model.duration import Duration
from pac.model.tick_policy import TickPolicy
from pac.study.run import workload
from pac.study.schema import Point

OPTIMAL = "optimal"
_EPSILON_LINES = 20


@dataclass(frozen=True)
class Benchmark:
    data: Dataset
    seeds: range
    mechanisms: list[str]
    logs: dict[str, Log]
    glpk: bool
    flink: bool
    generated: bool

    @classmethod
    def load(cls, events: Path, patterns: Path, settings: str) -> Self:
        given = json.loads(settings)
        return cls(
            data=Dataset.load(events, patterns, TICKS_PER_LINE).first(keys=given["invoices"]),
            seeds=range(given["seeds"]),
            logs={name: real_logs.load(*files) for name, files in given["logs"].items()},
            **{name: given[name] for name in ("mechanisms", "glpk", "flink", "generated")},
        )

    def policy(self, seed: int, patterns: int = 100) -> TickPolicy:
        """A tenth of the patterns is private, and each invoice is one window."""
        counts = {"private": patterns // 10, "public": patterns - patterns // 10}
        return workload(self.data, seed, Point.from_dict({**counts, "epsilon": _EPSILON_LINES}))

    def save(
        self,
        summary: Path,
        titles: Mapping[str, str],
        tables: Mapping[str, pd.DataFrame],
        missing: Iterable[str] = (),
    ) -> None:
        """Write each table beside a summary that shows them all, and says what was left out."""
        name = "generated baskets, NOT the real data" if self.generated else "Online Retail"
        invoices, lines = len(self.data.stream.key_names), len(self.data.stream)
        parts = [f"{name}: {invoices:,} invoices, {lines:,} lines, {len(self.seeds)} seeds."]
        for table, title in titles.items():
            write(tables[table], summary.with_name(f"{table}.csv"))
            if len(tables[table]):
                parts.append(f"{title}\n{tables[table].to_string(index=False)}")
        absent = [f"the {log} log has no copy" for log in real_logs.FILES if log not in self.logs]
        if reasons := [*missing, *absent]:
            parts.append(f"Some rows are missing: {'; '.join(reasons)}.")
        write_text(summary, "\n\n".join([*parts, f"The tables are in {summary.parent}/.\n"]))


def log_policy(log: Log, within: str) -> TickPolicy:
    return log.policy.with_within(log.times.clock.ticks(Duration.parse(within)))
