"""The numbers that a figure shows."""

import pandas as pd

from pac.study.schema import Figure
from pac.study.statistics import mean_interval, paired_difference


def plotted_numbers(runs: pd.DataFrame, figure: Figure) -> pd.DataFrame:
    """A row for each point of each line, with the mean `exposed` and `withheld` of its runs."""
    place = list(dict.fromkeys(filter(None, ["dataset", figure.panels, figure.x])))
    line = ["mechanism", *place]
    parts = [mean_interval(runs, y, line).assign(measure=y, against="") for y in figure.y]
    if figure.against:
        differences = paired_difference(runs, figure.y[0], place, figure.against)
        paired = mean_interval(differences, figure.y[0], line)
        parts.append(paired.assign(measure=figure.y[0], against=figure.against))
    beside = runs.groupby(line, as_index=False)[["exposed", "withheld"]].mean()
    numbers = pd.concat(parts).merge(beside, on=line, how="left")
    values = ["mean", "low", "high", "seeds", "exposed", "withheld"]
    # Adding 0 turns a rounded -0 into 0.
    numbers[values] = numbers[values].round(6) + 0
    return numbers[[*place, "mechanism", "measure", "against", *values]]
