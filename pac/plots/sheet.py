"""Draw several sweeps on one sheet, without their paired differences."""

import textwrap
from collections.abc import Sequence

from matplotlib.figure import Figure as Canvas

from pac.plots.numbers import Plot
from pac.plots.sweep import cells, draw_panels, legend, method, stamp

_COLUMNS = 4
_TITLE_WIDTH = 44
"""The letters that fit above one panel."""


def draw_sheet(plots: Sequence[Plot]) -> Canvas:
    grids = [cells(p.numbers[p.numbers["against"] == ""], p.figure) for p in plots]
    # The legend takes the last place.
    places = _flow([*(len(grid[0]) for grid in grids), 1])
    rows = places[-1][0] + 1
    canvas = Canvas(figsize=(3.3 * _COLUMNS, 0.4 + 3.1 * rows))
    layout = canvas.add_gridspec(rows, _COLUMNS)
    *parts, last = (canvas.add_subfigure(layout[row, start:stop]) for row, start, stop in places)
    for part, plot, grid, (_, start, stop) in zip(parts, plots, grids, places, strict=False):
        draw_panels(part, grid, plot.figure)
        title = textwrap.fill(plot.figure.title, _TITLE_WIDTH * (stop - start))
        part.suptitle(title, fontsize=9)
        part.patch.set_visible(False)
    last.legend(handles=legend(plots), loc="center", handlelength=3.5)
    canvas.suptitle(method(plots), fontsize=11)
    stamp(canvas, plots)
    return canvas


def _flow(widths: list[int]) -> list[tuple[int, int, int]]:
    """The row and the range of columns of each part, set like words in lines."""
    places, row, column = [], 0, 0
    for width in (min(width, _COLUMNS) for width in widths):
        if column + width > _COLUMNS:
            row, column = row + 1, 0
        places.append((row, column, column + width))
        column += width
    return places
