"""Say whether the leaderboard's ranking by QoS survives when a consumer's decisions are counted."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from pac.benchmarks.leaderboard import finished_runs, pairwise_tests
from pac.reports.pages import brief_interval, markdown_table
from pac.study.measures import MEASURES, Limits, names_in
from pac.study.statistics import mean_interval, means

CHANGED = "decisions_changed"

_CORRELATION = Limits(-1, 1)
_DIGITS = 3
_SHOWN = [MEASURES[name] for name in ("qos", *names_in("decisions")) if name != "input_alerts"]
_NO_RUNS = "No mechanism has finished all its runs on a data set with a consumer."


class Comparison(NamedTuple):
    """The two rankings on one data set."""

    dataset: str
    verdict: str
    table: pd.DataFrame
    swaps: pd.DataFrame


def compare_rankings(runs: pd.DataFrame) -> Iterator[Comparison]:
    """Yield a comparison for each data set that has a consumer."""
    for name, on_dataset in runs.groupby("dataset", sort=False) if CHANGED in runs else ():
        finished = finished_runs(on_dataset).dropna(subset=CHANGED)
        if len(finished):
            swaps = swapped_pairs(finished)
            verdict = _verdict(str(name), finished, swaps)
            yield Comparison(str(name), verdict, _table(finished), _swaps_table(swaps))


def _mean_scores(runs: pd.DataFrame) -> pd.DataFrame:
    """Return each mechanism's means, rounded as they are printed, with the best QoS first."""
    scores = runs.groupby("mechanism")[["qos", CHANGED]].mean()
    return scores.sort_values("qos", ascending=False, kind="stable").round(_DIGITS)


def swapped_pairs(runs: pd.DataFrame) -> pd.DataFrame:
    """Return each `mechanism` and `rival` where the first has more QoS but changes more decisions.

    `qos` and `decisions_changed` are the differences, and `significant` says whether both are.
    """
    scores = _mean_scores(runs)
    by_qos, by_decisions = (
        pairwise_tests(runs, name).set_index(["mechanism", "rival"])["significant"]
        for name in ("qos", CHANGED)
    )
    rows = [
        (mechanism, rival, *gap, by_qos[mechanism, rival] and by_decisions[mechanism, rival])
        for mechanism in scores.index
        for rival in scores.index
        if ((gap := scores.loc[mechanism] - scores.loc[rival]) > 0).all()
    ]
    return pd.DataFrame(rows, columns=["mechanism", "rival", *scores, "significant"])


def rank_correlation(runs: pd.DataFrame) -> tuple[float, float, float]:
    """Return the mean over the seeds of Kendall's tau-b between the rankings, and its interval."""
    taus = [
        part["qos"].corr(-part[CHANGED], method="kendall", min_periods=2)
        for _, part in runs.groupby("seed")
    ]
    table = mean_interval(pd.DataFrame({"all": 0, "tau": taus}), "tau", ["all"], _CORRELATION)
    mean, low, high = table[["mean", "low", "high"]].iloc[0]
    return mean, low, high


def _verdict(dataset: str, runs: pd.DataFrame, swaps: pd.DataFrame) -> str:
    count = runs["mechanism"].nunique()
    if count < 2:
        return f"On {dataset}, one mechanism alone has no ranking to compare."
    significant = swaps["significant"].sum()
    if significant:
        outcome = "does not survive"
    else:
        outcome = "is not shown to change" if len(swaps) else "survives"
    scores = _mean_scores(runs)
    most_qos = ", ".join(scores.index[scores["qos"] == scores["qos"].max()])
    fewest = ", ".join(scores.index[scores[CHANGED] == scores[CHANGED].min()])
    tau = brief_interval(*rank_correlation(runs), places=2) or "undefined"
    return (
        f"On {dataset}, the ranking by QoS {outcome}: {len(swaps)} of the "
        f"{count * (count - 1) // 2} pairs of mechanisms swap places, {significant} of them "
        f"significantly. Kendall's tau between the two rankings is {tau} over "
        f"{runs['seed'].nunique()} seeds. Most QoS: {most_qos}. Fewest decisions changed: "
        f"{fewest}. The input has {runs['input_alerts'].mean():.0f} alerts on average."
    )


def _table(runs: pd.DataFrame) -> pd.DataFrame:
    scores = _mean_scores(runs)
    table = pd.DataFrame({"Mechanism": scores.index}, index=scores.index)
    for title, merit in ("# by QoS", -scores["qos"]), ("# by decisions", scores[CHANGED]):
        table[title] = merit.rank(method="min").astype(int).astype(str)
    for measure in _SHOWN:
        estimates = means(runs, [measure], ["mechanism"]).set_index("mechanism")
        table[measure.title or measure.label] = [
            brief_interval(mean, low, high, measure.digits)
            for mean, low, high in estimates.loc[scores.index, ["mean", "low", "high"]].to_numpy()
        ]
    exposes = runs.groupby("mechanism")["exposed"].max() > 0
    return table.assign(**{"Exposes matches": exposes.map({True: "yes", False: "no"})})


def _swaps_table(swaps: pd.DataFrame) -> pd.DataFrame:
    more = f"{{:+.{_DIGITS}f}}".format
    columns = {
        "Better by QoS": swaps["mechanism"],
        "Better by decisions": swaps["rival"],
        "Difference in QoS": swaps["qos"].map(more),
        "Difference in decisions changed": swaps[CHANGED].map(more),
        "Both significant": swaps["significant"].map({True: "yes", False: "no"}),
    }
    return pd.DataFrame(columns)


def as_markdown(comparisons: list[Comparison]) -> str:
    """Return each verdict with its tables."""
    parts = []
    for _, verdict, table, swaps in comparisons:
        parts += [verdict, markdown_table(table)]
        if len(swaps):
            parts += ["The pairs that swap places:", markdown_table(swaps)]
    return "\n\n".join(parts or [_NO_RUNS]) + "\n"
