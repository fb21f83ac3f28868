"""The two figures that sum up the target `privacy`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import NullLocator, PercentFormatter

from pac.plots.privacy_column import (
    BASELINE,
    FOUND,
    KEPT,
    SMALL_POINTS,
    TEXT_POINTS,
    Tables,
    column,
    footnote,
    interval,
    say_too_few,
)
from pac.plots.style import line_style
from pac.study.privacy.design import ALL_DENSE, DENSE, GRAPH, STEALTH, SUPPRESSION

_NAMES = {GRAPH: "the paper's\nreordering", SUPPRESSION: "dropping\nevents", STEALTH: "stealth"}
_POOLED, _WORST, _BASELINE = "pooled_tpr_at_1", "worst_tpr_at_1", "pooled_tpr_at_1_baseline"
_HEIGHT_INCHES = 3.4
# The share of the y axis that a label of two lines needs.
_LABEL_HEIGHT = 0.12


def trade_off(tables: Tables) -> Canvas:
    """What each mechanism keeps, against what the attacker finds under all dense policies."""
    runs = tables["headline"].dropna(subset=_POOLED)
    together = runs[runs["workload"] == ALL_DENSE]
    policies = runs[runs["workload"].str.startswith(DENSE)]
    canvas, (axes,) = column(_trade_off_title(policies), _HEIGHT_INCHES)
    axes.set(xlabel=KEPT, ylabel=FOUND)
    axes.grid(visible=False)
    if together.empty:
        say_too_few(axes)
        return canvas
    for _, run in together.iterrows():
        _draw_mechanism(axes, run, side=1 if run["qos"] == together["qos"].max() else -1)
    baseline = together[_BASELINE].iloc[0]
    axes.axhline(baseline, **BASELINE)
    axes.annotate(
        f"context baseline: {baseline:.0%}, from\nthe surrounding events alone",
        (0, baseline),
        xycoords=axes.get_yaxis_transform(),
        xytext=(3, -3),
        textcoords="offset points",
        va="top",
        size=SMALL_POINTS,
        color=BASELINE["color"],
    )
    axes.annotate(
        "better",
        (0.98, 0.84),
        (0.8, 0.95),
        xycoords="axes fraction",
        arrowprops={"arrowstyle": "->", "color": "0.35"},
        ha="center",
        size=TEXT_POINTS,
        color="0.35",
    )
    # The leftmost label takes three tenths of the axis.
    axes.set_xlim(1 - (1.01 - together["qos"].min()) / 0.68, 1)
    axes.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    patterns, count = together["patterns"].iloc[0], policies["workload"].nunique()
    footnote(canvas, f"Synthetic stream; {patterns} private patterns of {count} policies, pooled.")
    return canvas


def _draw_mechanism(axes: Axes, run: "pd.Series[Any]", side: int) -> None:
    """A marker for all patterns, named to the left (-1) or right (1), a tick for the worst."""
    style, qos = line_style(run["mechanism"]), run["qos"]
    colour = style["color"]
    axes.plot([qos, qos], [run[_POOLED], run[_WORST]], "-_", color=colour, linewidth=0.8)
    axes.plot(qos, run[_POOLED], marker=style["marker"], color=colour, markersize=10, zorder=3)
    axes.annotate(
        f"{_NAMES[run['mechanism']]}\n{run[_POOLED]:.0%}",
        (qos, run[_POOLED]),
        xytext=(8 * side, 0),
        textcoords="offset points",
        ha="left" if side > 0 else "right",
        va="center",
        size=TEXT_POINTS,
        weight="bold",
    )
    is_papers = run["mechanism"] == GRAPH
    axes.annotate(
        f"{'worst pattern' if is_papers else 'worst'} {run[_WORST]:.0%}",
        (qos, run[_WORST]),
        xytext=(5, 0),
        textcoords="offset points",
        va="center",
        size=SMALL_POINTS,
        color="0.35",
    )


def _trade_off_title(policies: pd.DataFrame) -> str:
    """It claims only what holds under every policy."""
    ours, papers = (
        policies[policies["mechanism"] == name].set_index("workload") for name in (STEALTH, GRAPH)
    )
    lead = ours[["qos", _POOLED]] - papers[["qos", _POOLED]]
    if len(lead) and (lead["qos"] > 0).all() and (lead[_POOLED] < 0).all():
        return "stealth leaks less than the paper's\nreordering, and keeps more"
    return "What each method keeps,\nand what it leaks"


def training(tables: Tables) -> Canvas:
    """What the learning attack and the context baseline find, by their training data."""
    runs = tables["training"].dropna(subset=_POOLED)
    canvas, (axes,) = column(_training_title(runs), _HEIGHT_INCHES)
    axes.set(xlabel="Events that the attacker learns from", ylabel=FOUND)
    axes.grid(visible=False, axis="x")
    if runs.empty:
        say_too_few(axes)
        return canvas
    lines = {
        _NAMES[str(name)]: (own, _POOLED, line_style(str(name)))
        for name, own in runs.groupby("mechanism", sort=False)
    }
    sizes = runs.drop_duplicates("training_events")
    lines["context\nbaseline"] = sizes, _BASELINE, BASELINE
    ends = {}
    for label, (rows, measure, style) in lines.items():
        events, band = rows["training_events"], {"color": style["color"], "alpha": 0.2}
        axes.fill_between(events, *interval(rows, measure), linewidth=0, **band)
        axes.plot(events, rows[measure], **style)
        ends[label] = rows[measure].iloc[-1]
    _label_ends(axes, ends)
    axes.set_xscale("log")
    axes.set_xticks(
        sizes["training_events"], [f"{n / 1000:.3g}k" for n in sizes["training_events"]]
    )
    axes.xaxis.set_minor_locator(NullLocator())
    footnote(canvas, "Synthetic stream, one policy. Bands: 95% intervals over keys.")
    return canvas


def _training_title(runs: pd.DataFrame) -> str:
    """It claims growth only if every line ends above the interval in which it starts."""
    lines = runs.sort_values("training_events").groupby("mechanism")
    first, last = lines.first(), lines.last()
    if len(runs) and all((last[m] > first[f"{m}_high"]).all() for m in (_POOLED, _BASELINE)):
        return "With more training data, the attack and\nthe context baseline both find more"
    return "The attack and the context baseline,\nby the size of their training data"


def _label_ends(axes: Axes, ends: Mapping[str, float]) -> None:
    """Name each line to the right of its end, and higher up where the one below is too near."""
    height = -np.inf
    for text, end in sorted(ends.items(), key=lambda item: item[1]):
        height = max(end, height + _LABEL_HEIGHT)
        place = {"transform": axes.get_yaxis_transform(), "va": "center"}
        axes.text(1.01, height, text, place, size=TEXT_POINTS)
