"""Draw QoS against the time for which a live filter holds an event."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from pac.reports.plots.labels import axis_label
from pac.reports.plots.lines import dodge
from pac.reports.plots.style import bar_style, line_style
from pac.reports.plots.watermark import add_watermark

_DODGE = 0.05


def draw_holding(table: pd.DataFrame, *, generated: bool) -> Canvas:
    """Draw a panel for each input, with a point for each mechanism and delay."""
    canvas = Canvas(figsize=(9, 5.2))
    inputs = table.groupby("input", sort=False)
    for axes, (name, rows) in zip(canvas.subplots(1, len(inputs)), inputs, strict=True):
        _draw_points(axes, rows[rows["qos"] >= 0])
        below = ", ".join(rows["mechanism"][rows["qos"] < 0].unique())
        title = str(name).capitalize()
        if below:
            title += f"; below 0: {below}"
        axes.set(title=title, xlabel="Holding time (windows)")
    canvas.axes[0].set_ylabel(axis_label("qos"))
    handles = [Line2D([], [], label=n, **line_style(n)) for n in table["mechanism"].unique()]
    canvas.legend(handles=handles, loc="outside lower center", ncols=5, handlelength=2.4)
    canvas.suptitle(
        "QoS against the holding time of the live filter: upper left is better\nA marker is the "
        "median, and its line ends at p99. Open markers have the delay 0, and full ones 100%.\n"
        "Bars are 95% intervals over seeds. Markers with about the same median are set apart.",
        fontsize=9.5,
    )
    if generated:
        add_watermark(canvas)
    return canvas


def _draw_points(axes: Axes, rows: pd.DataFrame) -> None:
    for _, same_median in rows.groupby(rows["p50"].round()):
        for index, row in enumerate(same_median.to_dict("records")):
            style = line_style(row["mechanism"])
            style |= {"markevery": [0], "linewidth": 1}
            if row["delay"] == "0":
                style["markerfacecolor"] = "white"
            dodged = dodge(axes, index, len(same_median), _DODGE)
            low, high = row["qos_low"], row["qos_high"]
            axes.vlines(row["p50"], low, high, transform=dodged, **bar_style(style))
            axes.plot([row["p50"], row["p99"]], [row["qos"]] * 2, transform=dodged, **style)
    # Matplotlib leaves what is drawn with an offset out of the axis limits.
    for corner in ["p50", "qos_low"], ["p50", "qos_high"], ["p50", "qos"], ["p99", "qos"]:
        axes.update_datalim(np.asarray(rows[corner], dtype=float))
    axes.margins(x=0.07)
    axes.autoscale_view()
