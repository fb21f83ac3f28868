"""The two figures that sum up the target `privacy`, each as wide as a paper's column."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import NullLocator, PercentFormatter

from pac.plots.privacy import BASELINE, Tables, say_too_few
from pac.plots.style import line_style
from pac.study.privacy.design import ALL_DENSE, GRAPH, STEALTH, SUPPRESSION

_COLUMN_INCHES = 3.33
_TITLE_POINTS, _TEXT_POINTS, _SMALL_POINTS = 8.5, 8, 7
_NAMES = {GRAPH: "the paper's reordering", SUPPRESSION: "dropping events", STEALTH: "stealth"}
_FOUND = "Hidden matches that an attacker finds\n(at 1% false alarms)"
# The share of the axis that a line of text needs.
_LABEL_HEIGHT = 0.065


def front(tables: Tables) -> Canvas:
    """What each mechanism keeps, against what the attacker finds."""
    runs = tables["headline"].dropna(subset="pooled")
    together = runs[runs["workload"] == ALL_DENSE].set_index("mechanism")
    policies = runs[runs["workload"] != ALL_DENSE]
    canvas, axes = _column(front_title(policies), "Useful matches that the service keeps")
    if runs.empty:
        say_too_few(axes)
        return canvas
    for name, own in policies.groupby("mechanism", sort=False):
        style = line_style(str(name)) | {"linestyle": "none", "markeredgewidth": 0}
        kept, found = together["qos"][name], together["pooled"][name]
        axes.plot(own["qos"], own["pooled"], **style | {"marker": "o"}, markersize=3, alpha=0.5)
        axes.plot(kept, found, **style, markersize=9)
        axes.annotate(
            f"{_NAMES[str(name)]}\n{found:.0%} found",
            (kept, max(found, own["pooled"].max())),
            xytext=(0, 6),
            textcoords="offset points",
            ha="center",
            size=_TEXT_POINTS,
        )
    baseline = together["pooled_baseline"].iloc[0]
    axes.axhline(baseline, **BASELINE)
    axes.annotate(
        f"from the surrounding\nevents alone: {baseline:.0%}",
        (0, baseline),
        xycoords=axes.get_yaxis_transform(),
        xytext=(3, -3),
        textcoords="offset points",
        va="top",
        size=_SMALL_POINTS,
        color=BASELINE["color"],
    )
    axes.set_xlim(policies["qos"].min() - 0.08, 1)
    axes.locator_params(axis="x", nbins=4, steps=[1, 2, 5, 10])
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    count = policies["workload"].nunique()
    note = f"Synthetic stream. Small dots: each of {count} policies."
    canvas.supxlabel(note, size=_SMALL_POINTS, color="0.35")
    return canvas


def front_title(policies: pd.DataFrame) -> str:
    """It claims only what holds under every policy."""
    ours, papers = (
        policies[policies["mechanism"] == name].set_index("workload") for name in (STEALTH, GRAPH)
    )
    lead = ours[["qos", "pooled"]] - papers[["qos", "pooled"]]
    if len(lead) and (lead["qos"] > 0).all() and (lead["pooled"] < 0).all():
        return "stealth leaks less than the paper's method,\nand keeps more"
    return "What each method keeps,\nand what it leaks"


def training(tables: Tables) -> Canvas:
    """What the learning attack and the context baseline find, by the size of their training data."""
    runs = tables["training"].dropna(subset="pooled")
    canvas, axes = _column(training_title(runs), "Events that the attacker learns from")
    if runs.empty:
        say_too_few(axes)
        return canvas
    ends = {}
    for name, own in runs.groupby("mechanism", sort=False):
        style = line_style(str(name))
        axes.plot(own["training_events"], own["pooled"], **style)
        ends[_NAMES[str(name)].replace(" re", "\nre")] = own["pooled"].iloc[-1], style
    baseline = runs.groupby("training_events")["pooled_baseline"].first()
    axes.plot(baseline, **BASELINE, zorder=3)
    ends["context baseline"] = baseline.iloc[-1], BASELINE
    _label_ends(axes, ends)
    axes.set_xscale("log")
    axes.set_xticks(baseline.index, [f"{events / 1000:g}k" for events in baseline.index])
    axes.xaxis.set_minor_locator(NullLocator())
    note = "Context baseline: from the surrounding events alone."
    canvas.supxlabel(note, size=_SMALL_POINTS, color="0.35")
    return canvas


def training_title(runs: pd.DataFrame) -> str:
    """It claims growth only if every line ends higher than it starts."""
    lines = runs.sort_values("training_events").groupby("mechanism")[["pooled", "pooled_baseline"]]
    if len(runs) and (lines.last() > lines.first()).to_numpy().all():
        return "With more training data, the attack\nand the context baseline both find more"
    return "The attack and the context baseline,\nby the size of their training data"


def _label_ends(axes: Axes, ends: Mapping[str, tuple[float, Mapping[str, Any]]]) -> None:
    """Name each line to the right of its end, and higher up where the one below is too near."""
    height = -np.inf
    for text, (end, style) in sorted(ends.items(), key=lambda item: item[1][0]):
        height = max(end, height + _LABEL_HEIGHT)
        place = {"transform": axes.get_yaxis_transform(), "va": "center"}
        axes.text(1.01, height, text, **place, color=style["color"], size=_SMALL_POINTS)


def _column(title: str, xlabel: str) -> tuple[Canvas, Axes]:
    canvas = Canvas(figsize=(_COLUMN_INCHES, 3.3))
    canvas.suptitle(title, size=_TITLE_POINTS, weight="bold")
    axes = canvas.subplots()
    axes.set_xlabel(xlabel, size=_TEXT_POINTS)
    axes.set_ylabel(_FOUND, size=_TEXT_POINTS)
    axes.set_ylim(0, 1.1)
    axes.set_yticks(np.linspace(0, 1, 5))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.tick_params(labelsize=_SMALL_POINTS)
    axes.grid(visible=False, axis="x")
    return canvas, axes
