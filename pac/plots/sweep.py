"""Draw a sweep: a line with intervals for each mechanism, in a grid of panels."""

from collections.abc import Iterable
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
from pac.plots.style import DATASETS, LABELS, RC_FILE, line_style, panel_title
from pac.study.schema import Figure

STAMP = "GENERATED BASKETS, NOT THE ONLINE RETAIL DATA"


def save_sweep(numbers: pd.DataFrame, figure: Figure, paths: Iterable[Path], *, keys: int) -> None:
    with sns.axes_style("whitegrid"), mpl.rc_context(fname=RC_FILE):
        canvas = draw_sweep(numbers, figure, keys=keys)
        for path in paths:
            with replacing(path) as scratch:
                # Without a date, the same numbers give the same bytes.
                canvas.savefig(
                    scratch, metadata={"CreationDate": None} if path.suffix == ".pdf" else {}
                )


def draw_sweep(numbers: pd.DataFrame, figure: Figure, *, keys: int) -> Canvas:
    """With `panels`, each measure gets a row of them; without, the measures stand side by side."""
    measures = list(numbers.groupby(["measure", "against"], sort=False))
    values = list(numbers[figure.panels].unique()) if figure.panels else [None]
    shape = (len(measures), len(values)) if figure.panels else (1, len(measures))
    canvas = Canvas(figsize=(max(7.2, 2.4 * shape[1]), 1.3 + 2.3 * shape[0]))
    grid = canvas.subplots(*shape, sharex=figure.panels != "dataset", squeeze=False)
    mechanisms = list(numbers["mechanism"].unique())
    for row, ((measure, against), part) in enumerate(measures):
        for column, value in enumerate(values):
            axes = grid[row, column] if figure.panels else grid[0, row]
            shown = part[part[figure.panels] == value] if figure.panels else part
            unit = DATASETS[shown["dataset"].iloc[0]][1]
            x_label = _draw_panel(axes, shown, figure, mechanisms, unit)
            if against:
                axes.axhline(0, **line_style(str(against)) | {"marker": ""}, zorder=1)
            if column == 0:
                label = LABELS[str(measure)]
                axes.set_ylabel(
                    f"{label.partition(' (')[0]} minus that of\n{against}, same seed"
                    if against
                    else label
                )
            if figure.panels and row == 0:
                axes.set_title(panel_title(figure.panels, value, unit))
            if axes.get_subplotspec().is_last_row():
                axes.set_xlabel(x_label)
    handles = [Line2D([], [], label=name, **line_style(name)) for name in mechanisms]
    canvas.legend(handles=handles, loc="outside lower center", ncols=3, handlelength=3.5)
    _caption(canvas, numbers, figure, keys)
    return canvas


def _draw_panel(
    axes: Axes, numbers: pd.DataFrame, figure: Figure, mechanisms: list[str], unit: str
) -> str:
    """Draw the lines, and return the label of the x axis."""
    text = numbers[figure.x].astype(str)
    x = pd.to_numeric(text.str.removesuffix("%"), errors="coerce")
    percent = text.str.endswith("%")
    if x.isna().any() or (percent.any() and (x[~percent] != 0).any()):
        # Values such as `all` have no place on a scale, so all are spaced evenly.
        codes, labels = pd.factorize(text)
        x = pd.Series(codes, index=text.index)
        axes.set_xticks(np.unique(x), list(labels))
    else:
        axes.set_xscale("log" if figure.log_x and x.min() > 0 else "linear")
        axes.set_xticks(np.unique(x), [f"{value:g}" for value in np.unique(x)])
        axes.minorticks_off()
        unit = "% of the window" if percent.any() else unit
    axes.update_datalim([(x.min(), numbers["mean"].min()), (x.max(), numbers["mean"].max())])
    for index, name in enumerate(mechanisms):
        line = numbers[numbers["mechanism"] == name]
        # A few points aside, so that equal values and their intervals can be told apart.
        aside = ScaledTranslation(
            (index - (len(mechanisms) - 1) / 2) * 2.2 / 72, 0, axes.figure.dpi_scale_trans
        )
        style, place = line_style(name), x[line.index]
        moved = axes.transData + aside
        axes.vlines(
            place, line["low"], line["high"], style["color"], lw=0.8, alpha=0.7, transform=moved
        )
        axes.plot(place, line["mean"], transform=moved, zorder=10 - index / 10, **style)
        ends = np.column_stack([np.tile(place, 2), np.concatenate([line["low"], line["high"]])])
        axes.update_datalim(ends)
    axes.margins(x=0.08)
    axes.autoscale_view()
    return LABELS.get(figure.x, figure.x).format(unit=unit)


def _caption(canvas: Canvas, numbers: pd.DataFrame, figure: Figure, keys: int) -> None:
    datasets = list(numbers["dataset"].unique())
    names = [
        DATASETS[d][0] + ("" if d == "synthetic" else f", {keys:,} invoices") for d in datasets
    ]
    method = f"means and 95% intervals over {numbers['seeds'].max()} seeds"
    canvas.suptitle(f"{figure.title}\n{'; '.join(names)}; {method}", fontsize=9.5)
    if "generated-baskets" in datasets:
        stamp = {"color": "firebrick", "alpha": 0.35, "size": 16, "weight": "bold", "rotation": 15}
        canvas.text(0.5, 0.52, STAMP, stamp, ha="center", va="center")
