"""Make the table of a release in which all events of a type have the same cells."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from pac.io.cells import plain_text, written_text
from pac.io.log import Log
from pac.io.release_table import cells_at, table_of
from pac.model.stream import Floats, Ints, Stream


def fixed_table(log: Log, release: Stream, models: Log | None = None) -> pd.DataFrame:
    """Return the released table, with the columns that the policy uses.

    If the log is a part of a larger one, `models` has that one's `row_of_each_type`, in order.
    """
    stream, roles, order = log.stream, log.roles, release.released_order()
    ticks = release.time[order]
    times = log.times.spell(ticks)
    key_rows = log.row_of_id[stream.id[stream.key_bounds[release.key[order]]]]
    source, rows = models or log, release.type[order]
    if len(stream) and not models:
        rows = row_of_each_type(log)[rows]

    def released(name: str, cells: "pd.Series[Any]") -> "pd.Series[Any]":
        if name in times:
            return times[name]
        if source.ends and name == source.ends.column:
            ends = source.ends.moved(rows, ticks - source.times.ticks[rows])
            # Ends that are coarser than the times are rounded, and so have no fixed duration.
            return ends.mask(np.full(len(ends), source.ends.ratio.denominator > 1))
        if name not in roles.key:
            return cells_at(source.table[name], rows)
        # A space, or a number among texts, could show from which row a key was taken.
        keys = cells_at(cells, key_rows)
        return (
            keys if keys.dtype.kind != "O" or infer_dtype(keys) == "integer" else plain_text(keys)
        )

    return table_of(log, list(log.used_columns), released)


def row_of_each_type(log: Log, weights: Ints | None = None) -> Ints:
    """Return a row of the table for each type, with the type's commonest fixed cells.

    A real row is sure to be read back as its type, whichever rules the policy has. Ties go by the
    cells' text and then to the middle duration, so the choice does not follow the rows' order.
    `weights` says for how many rows each one stands.
    """
    rows, same, durations = fixed_cells(log)
    weights = np.ones(len(rows), dtype=np.int64) if weights is None else weights[rows]
    size = np.bincount(same, weights).astype(np.int64)[same]
    order = np.lexsort((durations, same, -size, log.stream.type))
    first = log.stream.type[order].searchsorted(np.arange(len(log.stream.type_names)))
    so_far = weights[order].cumsum()
    before = so_far[first] - weights[order[first]]
    middle: Ints = rows[order[so_far.searchsorted(before + (size[order[first]] + 1) // 2)]]
    return middle


def fixed_cells(log: Log) -> tuple[Ints, Ints, Floats]:
    """Return, for each event, its row, the rank of its type and fixed cells, and its duration."""
    rows, ends, roles = log.row_of_id[log.stream.id], log.ends, log.roles
    fixed = log.used_columns - {*roles.key, *roles.time, roles.end}
    chosen = log.table.loc[:, log.table.columns.isin(fixed)]
    cells = (pd.factorize(written_text(each), sort=True)[0][rows] for _, each in chosen.items())
    table = pd.DataFrame(dict(enumerate([log.stream.type, *cells])))
    same = np.asarray(table.groupby(list(table.columns)).ngroup(), np.int64)
    return rows, same, ends.durations(log.times.ticks)[rows] if ends else np.zeros(len(rows))
