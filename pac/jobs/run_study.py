"""Run one mechanism with some seeds over a study's grid."""

import json
from pathlib import Path

import pandas as pd

from pac.datasets.dataset import Dataset
from pac.io.table import write
from pac.jobs.launch import launch
from pac.study.run import run_grid
from pac.study.schema import Point


def main(
    events: Path, patterns: Path, runs: Path, mechanism: str, seeds: str, settings: str
) -> None:
    given = json.loads(settings)
    data = Dataset.load(events, patterns, given["ticks_per_unit"]).first_keys(given["keys"])
    points = [Point.from_dict(point) for point in given["points"]]
    rows = (
        row for seed in seeds.split("+") for row in run_grid(data, mechanism, int(seed), points)
    )
    table = pd.DataFrame(rows)
    table.insert(0, "dataset", given["dataset"])
    table["keys"] = len(data.stream.key_names)
    table["data_fingerprint"] = data.fingerprint
    table["versions"] = " ".join(
        f"{name}=={version}" for name, version in given["versions"].items()
    )
    write(table, runs)


if __name__ == "__main__":
    launch(main)
