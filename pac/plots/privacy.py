"""The figures of the target `privacy` that compare every mechanism."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from pac.plots.style import line_style
from pac.plots.sweep import bar_style, stamp_generated
from pac.study.privacy.design import BASKETS, SWEEP, USUAL, is_mechanism, is_usual

Tables = Mapping[str, pd.DataFrame]

_FRONT: dict[str, Any] = {"color": "0.85", "linewidth": 3, "zorder": 1, "label": "best trade-offs"}
BASELINE: dict[str, Any] = {
    "color": "0.25",
    "linewidth": 1,
    "linestyle": (0, (6, 2, 1, 2)),
    "label": "context baseline",
}
_UNITS = {SWEEP: "\N{GREEK SMALL LETTER SIGMA}", BASKETS: " lines"}
_MEASURES = {
    "auc": "Chance of ranking a hidden match\nabove another window (AUC)",
    "tpr_at_1": "Hidden matches found\nat 1% false alarms",
}
_MARK_EVERY = 9
_GAP_PANELS = "reorder-ilp", "reorder-graph", "optimal", "stealth"


def pareto(qos: "pd.Series[float]", attack: "pd.Series[float]") -> pd.DataFrame:
    """The points that no other beats, from the best QoS down."""
    points = pd.DataFrame({"qos": qos, "attack": attack}).dropna()
    points = points.sort_values(["qos", "attack"], ascending=[False, True])
    return points[points["attack"] < points["attack"].cummin().shift(fill_value=np.inf)]


def detail(tables: Tables, *, generated: bool) -> Canvas:
    """Every mechanism and setting on both workloads, by two measures of the worst pattern."""
    canvas = Canvas(figsize=(7, 6.6))
    panels = canvas.subplots(2, 2, sharex="col")
    for column, workload in enumerate(USUAL):
        runs = _of(tables["scores"], workload)
        for axes, measure in zip(panels[:, column], _MEASURES, strict=True):
            _draw_runs(axes, runs.astype({measure: float}).dropna(subset=measure), measure)
        swept = ", ".join(f"{epsilon:g}" for epsilon in sorted(runs["epsilon"].dropna().unique()))
        title = f"{_name(workload, generated)}\nlargest shift ε = {swept}{_UNITS[workload]}"
        panels[0, column].set_title(title)
        panels[1, column].set_xlabel("Useful matches kept (QoS)")
        panels[1, column].xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        panels[1, column].yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    for axes, label in zip(panels[:, 0], _MEASURES.values(), strict=True):
        axes.set_ylabel(label)
    title = "The strongest attack on each mechanism's worst pattern: lower right is better"
    note = "Markers grow with ε, or with pattern-dp's budget. Bars are 95% intervals over keys."
    return _finish(canvas, f"{title}\n{note}", generated)


def _draw_runs(axes: Axes, runs: pd.DataFrame, measure: str) -> None:
    if runs.empty:
        say_too_few(axes)
        return
    best = pareto(runs["qos"], runs[measure])
    axes.step(best["qos"], best["attack"], where="post", **_FRONT)
    axes.axhline(runs[f"floor_{measure}"].max(), **BASELINE)
    for name, line in runs.groupby("mechanism", sort=False):
        style = _hollow(str(name))
        axes.vlines(line["qos"], *_interval(line, measure), **bar_style(style))
        axes.plot(line["qos"], line[measure], label=name, markevery=[], **style)
        sizes = np.linspace(4, 9, len(line)) if len(line) > 1 else [7]
        for qos, value, size in zip(line["qos"], line[measure], sizes, strict=True):
            axes.plot(qos, value, **style, markersize=size, zorder=3)


def roc(tables: Tables, *, generated: bool) -> Canvas:
    canvas = Canvas(figsize=(7, 4.4))
    for axes, workload in zip(canvas.subplots(1, 2, sharey=True), USUAL, strict=True):
        curves = _usual(tables["curves"], workload)
        for index, (name, line) in enumerate(curves.groupby("mechanism", sort=False)):
            # Each curve has its markers at other rates, so that equal curves both show.
            style, marked = _hollow(str(name)), slice(index % _MARK_EVERY, None, _MARK_EVERY)
            points = line.iloc[marked]
            axes.vlines(points["fpr"], *_interval(points, "tpr"), **bar_style(style))
            axes.plot(line["fpr"], line["tpr"], label=name, markevery=marked, **style)
        if len(curves):
            axes.plot(curves.groupby("fpr")["floor"].max(), **BASELINE)
        axes.plot(*[np.geomspace(1e-3, 1)] * 2, color="0.6", linewidth=0.8, label="a guess")
        axes.set(xscale="log", xlabel="False alarms", ylabel="Hidden matches found")
        axes.set_xticks([0.001, 0.01, 0.1, 1], ["0.1%", "1%", "10%", "100%"])
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.label_outer()
        axes.set_title(f"{_name(workload, generated)}\nε = {USUAL[workload]:g}{_UNITS[workload]}")
    title = "The strongest attack on each mechanism's worst pattern, with 95% intervals over keys"
    return _finish(canvas, title, generated)


def gaps(tables: Tables, *, generated: bool) -> Canvas:
    bars = _usual(tables["gaps"], SWEEP)
    shown = [name for name in _GAP_PANELS if name in set(bars["mechanism"])]
    shown = shown or list(bars["mechanism"].unique()[:4])
    canvas = Canvas(figsize=(7, 3.2))
    panels = canvas.subplots(1, len(shown), sharey=True, squeeze=False)[0]
    for axes, name in zip(panels, shown, strict=True):
        own = bars[bars["mechanism"] == name]
        held, others = own[own["held"]], own[~own["held"]]
        places = np.arange(len(held))
        axes.bar(places, held["share"], color=line_style(name)["color"])
        label = "the windows that did not hold the pattern"
        axes.plot(places, others["share"], "o", color="0.3", markerfacecolor="white", label=label)
        axes.set_xticks(places[::3], held["to"].astype(str)[::3])
        axes.set(title=name, xlabel="Gap, up to (ticks)", ylabel="Share of the windows")
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.label_outer()
    title = "The smallest gap between two reversed events, in the windows that hid a match"
    return _finish(
        canvas, f"{title}\n{_name(SWEEP, generated)}, ε = {USUAL[SWEEP]:g}{_UNITS[SWEEP]}", False
    )


def say_too_few(axes: Axes) -> None:
    axes.text(0.5, 0.5, "too few matches to tell", ha="center", transform=axes.transAxes)


def _hollow(mechanism: str) -> dict[str, Any]:
    """A marker that leaves those below it visible."""
    style = line_style(mechanism)
    return style | {"markerfacecolor": "none", "markeredgecolor": style["color"], "linewidth": 1}


def _interval(rows: pd.DataFrame, measure: str) -> tuple["pd.Series[float]", "pd.Series[float]"]:
    return rows[f"{measure}_low"], rows[f"{measure}_high"]


def _of(table: pd.DataFrame, workload: str) -> pd.DataFrame:
    return table[
        (table["workload"] == workload) & table["mechanism"].map(is_mechanism).astype(bool)
    ]


def _usual(table: pd.DataFrame, workload: str) -> pd.DataFrame:
    rows = _of(table, workload)
    settings = rows[["epsilon", "budget"]].astype(object).replace(np.nan, None).to_numpy()
    return rows[np.array([is_usual(workload, *each) for each in settings], dtype=bool)]


def _name(workload: str, generated: bool) -> str:
    baskets = "Generated baskets" if generated else "Online Retail"
    return "Synthetic stream, dense policy" if workload == SWEEP else f"{baskets}, order and counts"


def _finish(canvas: Canvas, title: str, generated: bool) -> Canvas:
    lines = [line for axes in canvas.axes for line in axes.get_lines()]
    handles: dict[object, Line2D] = {
        line.get_label(): line for line in lines if not str(line.get_label()).startswith("_")
    }
    canvas.legend(
        handles=list(handles.values()), loc="outside lower center", ncols=4, handlelength=2.4
    )
    canvas.suptitle(title, fontsize=9.5)
    if generated:
        stamp_generated(canvas)
    return canvas
