"""Mine the 100 most popular sequences of a basket stream, and the next most popular ones."""

from pathlib import Path

import pandas as pd

from pac.datasets.baskets import PATTERN_QUOTAS, POOL_QUOTAS
from pac.datasets.mining import mine
from pac.datasets.prepared import save_patterns
from pac.jobs.launch import launch
from pac.model.stream import Stream


def main(events: Path, patterns: Path, more_patterns: Path) -> None:
    table = pd.read_parquet(events)
    found = mine(Stream.from_columns(table["key"], table["type"], table["time"]), POOL_QUOTAS)
    top, rest = [], []
    for length, quota in PATTERN_QUOTAS.items():
        ranked = [{"types": t, "support": support} for t, support in found if len(t) == length]
        top += ranked[:quota]
        rest += ranked[quota:]
    save_patterns(top, patterns)
    save_patterns(rest, more_patterns)


if __name__ == "__main__":
    launch(main)
