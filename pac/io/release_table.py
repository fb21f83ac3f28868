"""Make the table of a release: its rows in released order, and nothing else of the input."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pac.io.cells import plain_text
from pac.io.columns import CASE, find_columns, kept_names
from pac.io.log import Log
from pac.io.nested_columns import renested, with_nested
from pac.io.paths import parent_names
from pac.io.table import origin_of
from pac.io.times.column import Cells
from pac.model.long_arrays import slices
from pac.model.pattern import fold
from pac.model.stream import Ints, Mask, Stream

_SAMPLE = 10_000


def further_columns(log: Log, keep: Iterable[str], keep_all: bool) -> list[str]:
    """Return the columns that the user asked for beside those that the policy uses."""
    names = kept_names(keep)
    table = with_nested(log.table, names)
    # An object from which every field has been taken is no longer a column.
    objects = parent_names(origin_of(table).paths.values())
    emptied = objects.difference(fold(str(column)) for column in table.columns)
    asked = find_columns(table, [name for name in names if fold(str(name)) not in emptied], "keep")
    return [c for c in table.columns if (keep_all or c in asked) and c not in log.used_columns]


class CaseEvidence(NamedTuple):
    """What some keys show of whether a column is a case attribute. It adds up over keys."""

    varying: int = 0
    """Above 0 if some key has two different values."""
    keys: int = 0
    """The keys that have a value."""
    on_first_event: int = 0
    """Those of them that have it on their first event."""
    gaps: int = 0
    """Their rows without the value."""

    @classmethod
    def of(cls, log: Log, cells: "pd.Series[Any]") -> Self:
        stream, rows = log.stream, log.row_of_id[log.stream.id]
        # Most columns vary within the very first keys.
        if _varies(stream.key[:_SAMPLE], plain_text(cells.iloc[rows[:_SAMPLE]])):
            return cls(varying=1)
        text = plain_text(cells.iloc[rows])
        if _varies(stream.key, text):
            return cls(varying=1)
        keys, firsts = _first_values(stream, text)
        on_first_event = int((stream.tie_start[firsts] == stream.key_bounds[keys]).sum())
        gaps = int(np.diff(stream.key_bounds)[keys].sum() - (text != "").sum())
        return cls(0, len(keys), on_first_event, gaps)

    def calls_for_spreading(self, column: object) -> bool:
        """Return whether the column has one value for each key, some gaps, and either a `case:`
        name or most of its values on a key's first event."""
        # One key's note on its first event says nothing about the column.
        mostly_first = self.on_first_event >= 2 and 2 * self.on_first_event > self.keys
        return not self.varying and self.gaps > 0 and (mostly_first or str(column).startswith(CASE))


def spread_case_attributes(
    log: Log, columns: list[str], *, are_known: bool = False
) -> tuple[Log, list[str]]:
    """Copy each case attribute among these columns to all rows of its key.

    A case attribute has one value for a whole key. Left on the key's first event alone, it would
    show which event that was. Return the new log, in which any nested field among `columns` has a
    column of its own, and the columns that were spread. If they `are_known` to be such, all are.
    """
    if not columns:
        return log, []
    stream, rows = log.stream, log.row_of_id[log.stream.id]
    table = with_nested(log.table, columns).copy(deep=False)
    spread = []
    for index in np.flatnonzero(table.columns.isin(columns)).tolist():
        cells = table.iloc[:, index]
        if are_known or CaseEvidence.of(log, cells).calls_for_spreading(cells.name):
            keys, firsts = _first_values(stream, plain_text(cells.iloc[rows]))
            value_rows = stream.key_bounds[:-1].copy()
            value_rows[keys] = firsts
            source = np.empty(len(rows), dtype=np.int64)
            source[rows] = rows[value_rows[stream.key]]
            table.isetitem(index, cells.array.take(source))
            spread.append(table.columns[index])
    return replace(log, table=table), spread


def _varies(keys: Ints, text: "pd.Series[str]") -> bool:
    """Return whether some key has two different values. The cells are in stream order."""
    filled = (text != "").to_numpy()
    values = text.array[filled]
    return bool(((values[1:] != values[:-1]) & (np.diff(keys[filled]) == 0)).any())


def _first_values(stream: Stream, text: "pd.Series[str]") -> tuple[Ints, Ints]:
    """Return the keys that have a value, and the stream's row with the first value of each."""
    filled = np.flatnonzero(text != "")
    keys, firsts = np.unique(stream.key[filled], return_index=True)
    return keys, filled[firsts]


def release_table(log: Log, release: Stream, columns: list[str]) -> tuple[pd.DataFrame, int]:
    """Return the released table, and the number of unshifted times whose spelling changed."""
    return ReleasedRows.of(log, release).table(columns)


@dataclass(frozen=True, kw_only=True)
class ReleasedRows:
    """What the released table needs of a run. The streams can be freed before that is built."""

    log: Log
    """The input, without its stream."""
    rows: Ints
    """For each released event, in the order of release, the input's row that it starts from."""
    ticks: Ints
    added: Mask
    bare: Mask
    """The events that show only their type and the columns of the other roles."""
    bare_types: NDArray[np.object_]

    @classmethod
    def of(cls, log: Log, release: Stream) -> Self:
        stream, order = log.stream, release.released_order()
        added = (release.id < 0)[order]
        # The other cells of a retyped event could show its old type, so it is written as if added.
        bare = added | release.retyped_from(stream)[order] if log.policy.generalise else added
        bare_types = np.array(release.type_names, dtype=object)[release.type[order[bare]]]
        ticks, rows = release.time[order], order  # The rows take the order's place in memory.
        for some in slices(len(order)):
            ids, keys = release.id[order[some]], release.key[order[some][added[some]]]
            # An added event starts as a copy of its key's first row, with its transition and end.
            ids[added[some]] = stream.id[stream.key_bounds[keys]]
            rows[some] = log.row_of_id[ids]
        log = replace(log, stream=stream.take(np.empty(0, dtype=np.int64)))
        return cls(log=log, rows=rows, ticks=ticks, added=added, bare=bare, bare_types=bare_types)

    def table(self, columns: list[str]) -> tuple[pd.DataFrame, int]:
        """Return the table, and the number of unshifted times whose spelling changed."""
        log, rows, bare = self.log, self.rows, self.bare
        times = log.times.spell(self.ticks)

        def released(name: str, cells: "pd.Series[Any]") -> "pd.Series[Any]":
            if name in times:
                return times[name]
            if log.ends and name == log.ends.column:
                return log.ends.moved(rows, self.ticks - log.times.ticks[rows])
            cells = cells_at(cells, rows)
            if bare.any() and name not in log.roles.beside_type:
                types = np.empty(len(rows), dtype=object)
                types[bare] = self.bare_types
                cells = cells.astype(object).mask(
                    bare, types if name == log.roles.type[0] else None
                )
            return cells

        respelt = self._count_respelt(times)
        return table_of(log, columns, released), respelt

    def _count_respelt(self, times: Cells) -> int:
        texts = {n: cells for n, cells in times.items() if isinstance(cells.dtype, pd.StringDtype)}
        count = 0
        for some in slices(len(self.rows)):
            rows = self.rows[some]
            unshifted = ~self.added[some] & (self.ticks[some] == self.log.times.ticks[rows])
            old = {name: plain_text(cells_at(self.log.table[name], rows)).array for name in texts}
            differs = np.any([texts[name].array[some] != old[name] for name in texts], axis=0)
            count += int((differs & unshifted).sum())
        return count


def cells_at(cells: "pd.Series[Any]", rows: Ints) -> "pd.Series[Any]":
    """Return the cells of some rows, with no trace of the others."""
    cells = pd.Series(cells.array.take(rows), dtype=cells.dtype, copy=False)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        # Its categories would still list the values of the events that were dropped.
        return cells.astype(object).infer_objects()
    return cells


def table_of(
    log: Log, columns: list[str], released: Callable[[str, "pd.Series[Any]"], "pd.Series[Any]"]
) -> pd.DataFrame:
    """Return a table that is laid out like the input. `released` makes each column from its own."""
    chosen = log.table.loc[:, log.table.columns.isin(columns)]
    cells = {n: released(name, chosen.iloc[:, n]) for n, name in enumerate(chosen.columns)}
    table = pd.DataFrame(cells, copy=False).set_axis(chosen.columns, axis="columns")
    return renested(table, origin_of(log.table).paths)
