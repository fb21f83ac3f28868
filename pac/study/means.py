"""A study's means and paired differences, with a count of each status beside them."""

from collections.abc import Sequence
from typing import get_args

import pandas as pd

from pac.study.limits import limits_of
from pac.study.run import RunStatus
from pac.study.statistics import mean_interval, paired_difference, rounded

STATUSES = [f"runs_{status}" for status in get_args(RunStatus)]
"""The columns that count each status. A parameter too may be called `budget`."""


def means(runs: pd.DataFrame, measures: Sequence[str], by: list[str]) -> pd.DataFrame:
    """A row for each group and measure. `seeds` counts the runs that gave the measure."""
    parts = [mean_interval(runs, m, by, limits_of(m)).assign(measure=m) for m in measures]
    table = pd.concat(parts).merge(status_counts(runs, by), on=by)
    return rounded(table[[*by, "measure", "mean", "low", "high", "seeds", *STATUSES]])


def differences(
    runs: pd.DataFrame, base: str, measures: Sequence[str], by: list[str]
) -> pd.DataFrame:
    """Each other mechanism less `base`, on the seeds for which both runs gave the measure."""
    is_base, shared = runs["mechanism"] == base, [axis for axis in by if axis != "mechanism"]
    parts = []
    for measure in measures:
        pairs = paired_difference(runs[~is_base], runs[is_base], measure, shared)
        found = mean_interval(pairs, measure, by, limits_of(measure).of_difference())
        parts.append(found.assign(measure=measure, against=base))
    return rounded(pd.concat(parts)[[*by, "against", "measure", "mean", "low", "high", "seeds"]])


def status_counts(runs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    marked = runs[by].assign(**{name: "runs_" + runs["status"] == name for name in STATUSES})
    return marked.groupby(by, sort=False, dropna=False).sum().reset_index()
