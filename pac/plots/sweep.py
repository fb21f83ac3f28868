"""Draw a sweep: a line with intervals for each mechanism, in a grid of panels."""

from collections.abc import Iterable
from itertools import product
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from pac.io.atomic import replacing
from pac.plots.style import DATASETS, RC_FILE, axis_label, line_style, measure_label, panel_title
from pac.study.schema import Figure

STAMP = "GENERATED BASKETS, NOT THE ONLINE RETAIL DATA"
# Lines are drawn this many inches apart, so that equal values and their intervals both show.
_DODGE = 0.028


def save_sweep(numbers: pd.DataFrame, figure: Figure, paths: Iterable[Path], *, keys: int) -> None:
    with sns.axes_style("whitegrid"), mpl.rc_context(fname=RC_FILE):
        canvas = draw_sweep(numbers, figure, keys=keys)
        for path in paths:
            # Without a date, the same numbers give the same bytes.
            metadata = {"CreationDate": None} if path.suffix == ".pdf" else {}
            with replacing(path) as scratch:
                canvas.savefig(scratch, metadata=metadata)


def draw_sweep(numbers: pd.DataFrame, figure: Figure, *, keys: int) -> Canvas:
    """With `panels`, each measure gets a row of them; without, the measures stand side by side."""
    measures = [part for _, part in numbers.groupby(["measure", "against"], sort=False)]
    if figure.panels:
        cells = [[cell for _, cell in part.groupby(figure.panels, sort=False)] for part in measures]
    else:
        cells = [measures]
    rows, columns = len(cells), len(cells[0])
    canvas = Canvas(figsize=(max(7.2, 2.7 * columns), 1.3 + 2.3 * rows))
    grid = canvas.subplots(rows, columns, sharex="col", squeeze=False)
    mechanisms = list(numbers["mechanism"].unique())
    for row, column in product(range(rows), range(columns)):
        axes, cell = grid[row, column], cells[row][column]
        first = cell.iloc[0]
        x, unit = _x_axis(axes, cell, figure)
        _draw_lines(axes, x, cell, mechanisms)
        if column == 0 or not figure.panels:
            axes.set_ylabel(measure_label(first["measure"], first["against"]))
        if row == 0 and figure.panels:
            axes.set_title(panel_title(figure.panels, first[figure.panels], first["dataset"]))
        if row == rows - 1:
            axes.set_xlabel(axis_label(figure.x, unit))
    handles = [Line2D([], [], label=name, **line_style(name)) for name in mechanisms]
    canvas.legend(handles=handles, loc="outside lower center", ncols=3, handlelength=3.5)
    _caption(canvas, numbers, figure, keys)
    return canvas


def _x_axis(axes: Axes, numbers: pd.DataFrame, figure: Figure) -> tuple["pd.Series[float]", str]:
    """Put a tick at each value of the grid, and return each row's place and the axis's unit."""
    text, unit = numbers[figure.x].astype(str), DATASETS[numbers["dataset"].iloc[0]][1]
    x = pd.to_numeric(text.str.removesuffix("%"), errors="coerce")
    percent = text.str.endswith("%")
    if x.isna().any() or (percent.any() and (x[~percent] != 0).any()):
        # Values such as `all` have no place on a scale, so all are spaced evenly.
        places, labels = pd.factorize(text)
        axes.set_xticks(range(len(labels)), list(labels))
        return pd.Series(places, index=text.index, dtype=float), unit
    axes.set_xscale("log" if figure.log_x and x.min() > 0 else "linear")
    axes.set_xticks(np.unique(x), [f"{value:g}" for value in np.unique(x)])
    axes.minorticks_off()
    return x, "% of window" if percent.any() else unit


def _draw_lines(
    axes: Axes, x: "pd.Series[float]", numbers: pd.DataFrame, mechanisms: list[str]
) -> None:
    for index, name in enumerate(mechanisms):
        line, style = numbers[numbers["mechanism"] == name], line_style(name)
        aside = (index - (len(mechanisms) - 1) / 2) * _DODGE
        dodged = axes.transData + ScaledTranslation(aside, 0, axes.figure.dpi_scale_trans)
        bar = {"color": style["color"], "linewidth": 0.8, "alpha": 0.6}
        axes.vlines(x[line.index], line["low"], line["high"], transform=dodged, **bar)
        axes.plot(x[line.index], line["mean"], transform=dodged, zorder=10 - index / 10, **style)
    # What is drawn with an offset does not count towards the limits by itself.
    for end in "low", "mean", "high":
        axes.update_datalim(np.column_stack([x, numbers[end]]))
    axes.margins(x=0.08)
    axes.autoscale_view()


def _caption(canvas: Canvas, numbers: pd.DataFrame, figure: Figure, keys: int) -> None:
    datasets = list(numbers["dataset"].unique())
    names = [DATASETS[d][0] + f", {keys:,} invoices" * (d != "synthetic") for d in datasets]
    method = f"means and 95% intervals over {numbers['seeds'].max()} seeds"
    canvas.suptitle(f"{figure.title}\n{'; '.join(names)}; {method}", fontsize=9.5)
    if "generated-baskets" in datasets:
        stamp = {"color": "firebrick", "alpha": 0.35, "size": 16, "weight": "bold", "rotation": 15}
        canvas.text(0.5, 0.52, STAMP, stamp, ha="center", va="center")
