"""Judge claims by the runs of their studies."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from pac.datasets.baskets import GENERATED, REAL
from pac.study.claims import Check, Claim
from pac.study.schema import Point, spelling
from pac.study.statistics import mean_interval, rounded, select

REPRODUCED, NOT_REPRODUCED = "reproduced", "not reproduced"
INCONCLUSIVE, NOT_EVALUATED = "inconclusive", "not evaluated"
_WORST_FIRST = NOT_EVALUATED, NOT_REPRODUCED, INCONCLUSIVE, REPRODUCED

COLUMNS = [
    *("claim", "section", "says", "case", "dataset", "measure", "effect"),
    *("mean", "low", "high", "seeds", "rule", "verdict", "reason"),
]


def judge(
    claims: Mapping[str, Claim], runs: Mapping[str, pd.DataFrame]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each case of each claim, which is that of its weakest check; and all checks."""
    rows = [
        {"claim": name, "section": claim.section, "says": claim.says, **row}
        for name, claim in claims.items()
        for check in claim.checks
        for row in _checked(check, runs[claim.study])
    ]
    checks = pd.DataFrame(rows, columns=[*COLUMNS, "margin"])
    cases = [_case(part) for _, part in checks.groupby(["claim", "case"], sort=False)]
    return rounded(pd.DataFrame(cases, columns=COLUMNS)), rounded(checks[COLUMNS])


def _case(checks: pd.DataFrame) -> dict[str, object]:
    ranked = checks.assign(rank=checks["verdict"].map(_WORST_FIRST.index))
    row = {str(k): v for k, v in ranked.sort_values(["rank", "margin"]).iloc[0].items()}
    if len(checks) > 1 and row["verdict"] != NOT_EVALUATED:
        alike = (checks["verdict"] == row["verdict"]).sum()
        row["reason"] += f" ({alike} of {len(checks)} checks)"
    return row


def _checked(check: Check, runs: pd.DataFrame) -> Iterator[dict[str, object]]:
    for measure in check.measure:
        for selection in check.selections():
            row: dict[str, object] = {
                "case": check.case,
                "dataset": " ".join(runs["dataset"].unique()),
                "measure": measure,
                "effect": _effect_name(check, selection),
                "rule": _rule_name(check),
            }
            datasets = {each.get("dataset", REAL) for each in (selection, selection | check.base)}
            if REAL in datasets and (runs["dataset"] == GENERATED).any():
                reason = "the claim is about Online Retail, and this run used generated baskets"
                yield row | {"seeds": 0, "verdict": NOT_EVALUATED, "reason": reason}
            else:
                effect = _effect(check, measure, selection, runs)
                yield row | effect | _verdict(check, **effect)


def _effect(
    check: Check, measure: str, selection: dict[str, str], runs: pd.DataFrame
) -> dict[str, float]:
    """The mean over seeds of a paired difference or, through logarithms, of a ratio."""
    axes = "seed", "dataset", "mechanism", "attack", *Point.model_fields
    other_axes = [axis for axis in axes if axis in runs and axis not in selection]

    def values(chosen: dict[str, str]) -> "pd.Series[float]":
        found = select(runs, chosen).groupby(other_axes, dropna=False)[measure].mean()
        return found.apply(np.log) if check.over else found

    paired = values(selection) - values(selection | check.base) if check.base else values(selection)
    # Runs with one seed share their patterns, so each seed counts once.
    by_seed = paired.groupby("seed").mean().to_frame("effect").assign(group=0)
    interval = mean_interval(by_seed, "effect", ["group"]).iloc[0]
    ends = interval[["mean", "low", "high"]].astype(float)
    effect = (ends.apply(np.exp) if check.over else ends).to_dict()
    return {str(name): value for name, value in effect.items()} | {"seeds": int(interval["seeds"])}


def _verdict(
    check: Check, *, mean: float, low: float, high: float, seeds: float
) -> dict[str, object]:
    """`margin` is how far the interval stays inside what the rule asks for."""
    above = -np.inf if check.above is None else check.above
    below = np.inf if check.below is None else check.below
    if check.never and mean > 0:
        verdict, reason = NOT_REPRODUCED, "it occurs, and once is enough"
    elif seeds < 2:
        verdict, reason = INCONCLUSIVE, "fewer than two seeds give the measure"
    elif check.never:
        verdict, reason = REPRODUCED, "it occurs in no run"
    elif above < low and high < below:
        verdict, reason = REPRODUCED, f"the whole interval is {_rule_name(check)}"
    elif high <= above:
        verdict, reason = NOT_REPRODUCED, f"no part of the interval is above {above:g}"
    elif low >= below:
        verdict, reason = NOT_REPRODUCED, f"no part of the interval is below {below:g}"
    else:
        verdict, reason = (
            INCONCLUSIVE,
            f"the interval includes {above if low <= above else below:g}",
        )
    margin = -mean if check.never else min(low - above, below - high)
    return {"verdict": verdict, "reason": reason, "margin": margin}


def _effect_name(check: Check, selection: dict[str, str]) -> str:
    def name(values: dict[str, str]) -> str:
        words = (
            v if axis == "mechanism" else f"{axis} {spelling(v)}" for axis, v in values.items()
        )
        return ", ".join(words)

    if not check.base:
        return name(selection)
    shared = name({axis: v for axis, v in selection.items() if axis not in check.base})
    compared = name({axis: selection[axis] for axis in check.base})
    contrast = f"{compared} {'over' if check.over else 'minus'} {name(check.base)}"
    return f"{contrast}; {shared}" if shared else contrast


def _rule_name(check: Check) -> str:
    bounds = ("above", check.above), ("below", check.below)
    return " and ".join(f"{side} {at:g}" for side, at in bounds if at is not None) or "always 0"
