"""Make the table of a release: its rows in released order, and nothing else of the input."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pac.io.cells import plain_text
from pac.io.columns import CASE, find_columns
from pac.io.log import Log
from pac.io.nested_columns import renested, with_nested
from pac.io.paths import parents_of
from pac.io.table import origin_of
from pac.io.times.column import Cells
from pac.model.pattern import fold
from pac.model.stream import Ints, Stream

_BATCH = 1_000_000
_FIRST_LOOK = 10_000


def further_columns(log: Log, keep: Iterable[str], keep_all: bool) -> list[str]:
    """The columns that the user asked for beside those that the policy uses."""
    names = [keep] if isinstance(keep, str) else list(keep or ())
    table = with_nested(log.table, names)
    # An object from which every field has been taken is no longer a column.
    objects = {fold(name) for path in origin_of(table).paths.values() for name in parents_of(path)}
    emptied = objects.difference(fold(str(column)) for column in table.columns)
    asked = find_columns(table, [name for name in names if fold(str(name)) not in emptied], "keep")
    return [c for c in table.columns if (keep_all or c in asked) and c not in log.used_columns]


def spread_case_attributes(log: Log, columns: list[str]) -> tuple[Log, list[str]]:
    """Put each of these columns that describes a whole key on all its rows, and name those.

    Left on the key's first event, such a value would show which event that was. A nested
    field among them gets its column here.
    """
    stream, rows = log.stream, log.row_of_id[log.stream.id]
    table, spread = with_nested(log.table, columns).copy(deep=False), []
    for place in np.flatnonzero(table.columns.isin(columns)).tolist():
        cells = table.iloc[:, place]
        # Most columns vary within the very first keys.
        if _varies(stream.key[:_FIRST_LOOK], plain_text(cells.iloc[rows[:_FIRST_LOOK]])):
            continue
        if (bearers := _bearers(stream, plain_text(cells.iloc[rows]))) is not None:
            source = np.empty(len(rows), dtype=np.int64)
            source[rows] = rows[bearers[stream.key]]
            table.isetitem(place, cells.array.take(source))
            spread.append(table.columns[place])
    return replace(log, table=table), spread


def _varies(keys: Ints, text: "pd.Series[str]") -> bool:
    """Whether some key has two values. The cells are in stream order."""
    filled = (text != "").to_numpy()
    values = text.array[filled]
    return bool(((values[1:] != values[:-1]) & (np.diff(keys[filled]) == 0)).any())


def _bearers(stream: Stream, text: "pd.Series[str]") -> Ints | None:
    """For a column with one value a key, mostly on its first event, the event that has it."""
    if _varies(stream.key, text):
        return None
    filled = np.flatnonzero(text != "")
    holders, firsts = np.unique(stream.key[filled], return_index=True)
    bearers = stream.key_bounds[:-1].copy()
    opening = stream.tie_start[filled[firsts]] == bearers[holders]
    # One key's note on its first event says nothing about the column.
    declared = str(text.name).startswith(CASE)
    if not declared and (opening.sum() < 2 or 2 * opening.sum() <= len(holders)):
        return None
    if len(filled) == np.diff(stream.key_bounds)[holders].sum():
        return None
    bearers[holders] = filled[firsts]
    return bearers


def release_table(log: Log, release: Stream, columns: list[str]) -> tuple[pd.DataFrame, int]:
    """The table, and how many times that were not shifted are spelt in a new way."""
    order, stream = release.released_order(), log.stream
    added, ticks = release.id[order] < 0, release.time[order]
    # An added event starts as a copy of its key's first row, with its key, transition and duration.
    models = np.where(release.id < 0, stream.id[stream.key_bounds[release.key]], release.id)
    rows, times = log.row_of_id[models[order]], log.times.spell(ticks)

    def released(name: str, cells: "pd.Series[Any]") -> "pd.Series[Any]":
        if name in times:
            return times[name]
        if log.ends and name == log.ends.column:
            return log.ends.moved(rows, ticks - log.times.ticks[rows])
        cells = pd.Series(cells.array.take(rows), dtype=cells.dtype, copy=False)
        if isinstance(cells.dtype, pd.CategoricalDtype):
            # Its categories would still list the values of the events that were dropped.
            cells = cells.astype(object).infer_objects()
        if added.any() and name not in [*log.roles.key, log.transition]:
            types = np.array(release.type_names, dtype=object)[release.type[order]]
            cells = cells.astype(object).mask(added, types if name == log.roles.type[0] else None)
        return cells

    chosen = log.table.loc[:, log.table.columns.isin(columns)]
    cells = {n: released(name, chosen.iloc[:, n]) for n, name in enumerate(chosen.columns)}
    table = pd.DataFrame(cells, copy=False).set_axis(chosen.columns, axis="columns")
    unshifted = np.flatnonzero(~added & (ticks == log.times.ticks[rows]))
    return renested(table, origin_of(log.table).paths), _respelt(log, times, rows, unshifted)


def _respelt(log: Log, times: Cells, rows: Ints, unshifted: Ints) -> int:
    texts = {
        name: cells for name, cells in times.items() if isinstance(cells.dtype, pd.StringDtype)
    }
    count = 0
    for some in np.array_split(unshifted, 1 + len(unshifted) // _BATCH):
        old = {name: plain_text(log.table[name].iloc[rows[some]]).array for name in texts}
        count += int(np.any([texts[n].array[some] != old[n] for n in texts], axis=0).sum())
    return count
