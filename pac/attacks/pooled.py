"""Sum up what the attacks find over many patterns, at 1% false positives for each."""

from typing import Any

import pandas as pd

from pac.attacks.informed import FLOOR

COLUMNS = (
    "patterns",
    "hidden",
    "pooled",
    "pooled_baseline",
    "median",
    "median_baseline",
    "worst",
    "worst_baseline",
)


def pool(findings: pd.DataFrame, by: tuple[str, ...] = ("pattern",)) -> dict[str, Any]:
    """The share of the hidden matches that is found: of all, of the median pattern, of the worst.

    A hidden match is a window that held a pattern. Each pattern that counts gets the attack that
    finds most of it. The columns `by` tell the patterns apart. `worst_baseline` is the context
    baseline of the worst pattern, which need not be the highest. With no pattern, shares are None.
    """
    rows = findings[findings["counts"].astype(bool)].set_index(list(by))
    if rows.empty:
        return dict.fromkeys(COLUMNS) | {"patterns": 0, "hidden": 0}
    is_baseline = rows["attack"] == FLOOR
    hidden, baseline = rows["positives"][is_baseline], rows["tpr_at_1"][is_baseline]
    found = rows["tpr_at_1"][~is_baseline].groupby(list(by)).max()
    return {
        "patterns": len(hidden),
        "hidden": hidden.sum(),
        "pooled": (found * hidden).sum() / hidden.sum(),
        "pooled_baseline": (baseline * hidden).sum() / hidden.sum(),
        "median": found.median(),
        "median_baseline": baseline.median(),
        "worst": found.max(),
        "worst_baseline": baseline[found.idxmax()],
    }
