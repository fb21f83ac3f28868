"""The numbers that a figure shows."""

from dataclasses import dataclass
from typing import Self, get_args

import pandas as pd

from pac.plots.style import DATASETS
from pac.study.schema import BOUND, CONTROL, AttackMeasure, Figure
from pac.study.statistics import mean_interval, paired_difference, rounded, select


@dataclass(frozen=True)
class Plot:
    figure: Figure
    numbers: pd.DataFrame
    """A row for each point of each line, with the mean `exposed` and `withheld` of its runs."""
    data: tuple[str, ...]
    """The name and the size of each data set."""
    seeds: int

    @classmethod
    def of(cls, runs: pd.DataFrame, figure: Figure) -> Self:
        data = []
        for name, part in runs.groupby("dataset", sort=False):
            column, unit = ("events", "events") if name == "synthetic" else ("keys", "invoices")
            data.append(f"{DATASETS[str(name)][0]}, {part[column].max():,} {unit}")
        numbers = _numbers(select(runs, figure.only), figure)
        return cls(figure, numbers, tuple(data), runs["seed"].nunique())


def _numbers(runs: pd.DataFrame, figure: Figure) -> pd.DataFrame:
    place = list(dict.fromkeys(filter(None, ["dataset", figure.panels, figure.x])))
    line = ["mechanism", *place]
    controlled = [y for y in figure.y if y in get_args(AttackMeasure)]

    def means(table: pd.DataFrame, measure: str, against: str = "") -> pd.DataFrame:
        return mean_interval(table, measure, line).assign(measure=measure, against=against)

    parts = [means(runs, y) for y in figure.y]
    bounds = [y + BOUND for y in figure.y if y + BOUND in runs]
    parts += [means(proved, y) for y in bounds if len(proved := runs.dropna(subset=y))]
    for y in controlled:
        gain = runs.assign(**{y: runs[y] - runs[y + CONTROL]})
        parts += [means(runs, y + CONTROL), means(gain, y, "stream=untouched")]
    for axis, value in figure.bases:
        base, others = select(runs, {axis: value}), [c for c in line if c != axis]
        differences = paired_difference(runs, base, figure.y[0], others)
        parts.append(means(differences, figure.y[0], f"{axis}={value}"))
    beside = runs.groupby(line, as_index=False)[["exposed", "withheld"]].mean()
    numbers = pd.concat(parts).merge(beside, on=line, how="left")
    values = ["mean", "low", "high", "seeds", "exposed", "withheld"]
    return rounded(numbers[[*place, "mechanism", "measure", "against", *values]])
