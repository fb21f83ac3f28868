"""The numbers that a figure shows."""

import pandas as pd

from pac.study.schema import Figure
from pac.study.statistics import mean_interval, paired_difference


def plotted_numbers(runs: pd.DataFrame, figure: Figure) -> pd.DataFrame:
    """A row for each point of each line, with the mean `exposed` and `withheld` of its runs."""
    place = list(dict.fromkeys(filter(None, ["dataset", figure.panels, figure.x])))
    line = ["mechanism", *place]
    parts = [mean_interval(runs, y, line).assign(measure=y, against="") for y in figure.y]
    for axis, value in figure.against.items():
        numeric = pd.api.types.is_numeric_dtype(runs[axis])
        base = runs[runs[axis] == (float(value) if numeric else value)]
        differences = paired_difference(runs, base, figure.y[0], [c for c in line if c != axis])
        paired = mean_interval(differences, figure.y[0], line)
        parts.append(paired.assign(measure=figure.y[0], against=f"{axis}={value}"))
    beside = runs.groupby(line, as_index=False)[["exposed", "withheld"]].mean()
    numbers = pd.concat(parts).merge(beside, on=line, how="left")
    values = ["mean", "low", "high", "seeds", "exposed", "withheld"]
    # Adding 0 turns a rounded -0 into 0.
    numbers[values] = numbers[values].round(6) + 0
    return numbers[[*place, "mechanism", "measure", "against", *values]]
