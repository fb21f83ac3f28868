"""Means and 95% intervals over seeds."""

import numpy as np
import pandas as pd
from scipy import stats


def mean_interval(runs: pd.DataFrame, value: str, by: list[str]) -> pd.DataFrame:
    """For each group: `seeds`, `mean`, and Student's 95% interval from `low` to `high`."""
    groups = runs.groupby(by, sort=False)[value]
    table = pd.DataFrame({"seeds": groups.count(), "mean": groups.mean()})
    half = groups.sem() * stats.t.ppf(0.975, np.maximum(table["seeds"] - 1, 1))
    return table.assign(low=table["mean"] - half, high=table["mean"] + half).reset_index()


def paired_difference(
    runs: pd.DataFrame, base: pd.DataFrame, value: str, by: list[str]
) -> pd.DataFrame:
    """Each run less the run in `base` that has the same seed and the same values in `by`."""
    keys = [*by, "seed"]
    base = base[[*keys, value]].rename(columns={value: "base"})
    pairs = runs.merge(base, on=keys, validate="many_to_one")
    return pairs.assign(**{value: pairs[value] - pairs.pop("base")})
