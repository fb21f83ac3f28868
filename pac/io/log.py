"""A table read under a policy: the stream that it holds, and the table that a release makes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pac.io.table import refuse_rows, require_table, table_error, text_of
from pac.io.times import Times, read_times
from pac.model.duration import MAX_TICKS, Clock
from pac.model.errors import unknown
from pac.model.pattern import fold
from pac.model.policy import Policy
from pac.model.stream import Mask, Stream
from pac.model.tick_policy import TickPolicy


@dataclass(frozen=True)
class Log:
    table: pd.DataFrame
    stream: Stream
    times: Times
    policy: TickPolicy
    key_columns: list[str]
    type_columns: list[str]
    used_columns: frozenset[str]
    """The columns that the policy reads."""

    @classmethod
    def read(cls, table: pd.DataFrame, policy: Policy, *, epsilon: object = None) -> Self:
        """`epsilon` replaces the policy's own."""
        require_table(table)
        has_key = any(fold(str(column)) == "key" for column in table.columns)
        time = find_columns(table, policy.columns.time, "columns.time")
        type = find_columns(table, policy.columns.type, "columns.type")
        key = find_columns(table, policy.columns.key or ["key"] * has_key, "columns.key")
        types, tested = _types(table, type, policy)
        times = read_times(table, time, policy.tick)
        resolved = policy.in_ticks(times.clock, epsilon=epsilon)
        parts = resolved.window.parts if resolved.window else 1
        if int(np.abs(times.ticks).max(initial=1)) * parts > MAX_TICKS:
            raise table_error(table, "the window is too fine for times as large as these")
        stream = Stream.from_columns(_keys(table, key), types, times.ticks)
        return cls(table, stream, times, resolved, key, type, frozenset(time + type + key + tested))

    def stream_in(self, clock: Clock) -> Stream:
        """The stream in another log's ticks, rounded down."""
        if len(self.stream) and clock.dates not in (None, self.times.clock.dates):
            raise table_error(self.table, "the input and the history need the same kind of time")
        ratio = self.times.clock.tick / clock.tick
        ticks = self.stream.time.astype(object) * ratio.numerator // ratio.denominator
        if np.abs(ticks).max(initial=0) > MAX_TICKS:
            raise table_error(self.table, "these times are too large for the input's tick")
        return replace(self.stream, time=ticks.astype(np.int64))

    def released_table(self, release: Stream, columns: Mask) -> pd.DataFrame:
        """The released rows in released order, with nothing else of the input."""
        release, stream = release.take(np.lexsort((release.id, release.time))), self.stream
        row_of_id = np.argsort(self.times.ticks, kind="stable")
        added = release.id < 0
        # An added event starts as a copy of its key's first row, of which only the key remains.
        model = np.where(added, stream.id[stream.key_bounds[release.key]], release.id)
        table = self.table.iloc[row_of_id[model], columns].reset_index(drop=True)
        table.attrs = {}
        for place, (name, cells) in enumerate(list(table.items())):
            if isinstance(cells.dtype, pd.CategoricalDtype):
                # Its categories would still list the values of the events that were dropped.
                cells = cells.astype(object).infer_objects()
            if added.any() and name not in self.key_columns:
                types = np.array(release.type_names, dtype=object)[release.type]
                cells = cells.astype(object).mask(
                    added, types if name == self.type_columns[0] else None
                )
            table.isetitem(place, cells.array)
        for column, times in self.times.spell(release.time).items():
            table[column] = times
        return table


def find_columns(table: pd.DataFrame, names: Iterable[str], setting: str) -> list[str]:
    """The table's own names for some columns."""
    found = []
    for name in names:
        same = [column for column in table.columns if fold(str(column)) == fold(str(name))]
        if len(same) > 1:
            raise table_error(table, f"the column {name!r} appears twice")
        if not same:
            hint = unknown("column", str(name), map(str, table.columns))
            raise table_error(table, f"{hint} (asked for by {setting})")
        found += same
    return found


def _keys(table: pd.DataFrame, columns: list[str]) -> "pd.Series[str]":
    keys = pd.Series("", index=table.index, dtype=str)
    for column in columns:
        cells = text_of(table, [column])
        # A match could hide in rows of no key, so they are not guessed at.
        refuse_rows(table, (cells == "").to_numpy(), [column], "is empty")
        keys = cells if column == columns[0] else keys + "\x1f" + cells
    return keys


def _types(
    table: pd.DataFrame, columns: list[str], policy: Policy
) -> tuple[NDArray[np.object_], list[str]]:
    """Each row's type, and the columns that the rules under `types` test."""
    codes, distinct = pd.factorize(text_of(table, columns))
    types = np.array([policy.spell(name) for name in distinct], dtype=object)[codes]
    undecided, tested = np.ones(len(table), dtype=bool), []
    for name, conditions in policy.types.items():
        verdicts = []
        for condition in conditions:
            named = [] if condition.column is None else [condition.column]
            source = find_columns(table, named, f"types.{name}") or columns
            codes, distinct = pd.factorize(text_of(table, source))
            verdict = np.array([condition.holds(cell) for cell in distinct], dtype=float)[codes]
            verdicts.append((source, verdict))
            tested += source
        fits = undecided & np.all([verdict != 0 for _, verdict in verdicts], axis=0)
        for source, verdict in verdicts:
            problem = f"is not a number, so types.{name} cannot compare it"
            refuse_rows(table, fits & np.isnan(verdict), source, problem)
        types[fits] = policy.spell(name)
        undecided &= ~fits
    refuse_rows(table, types == "", columns, "is empty")
    # Types that the policy does not name are still the same whatever their letter case.
    codes, names = pd.factorize(types)
    first = {fold(name): name for name in reversed(names)}
    return np.array([first[fold(name)] for name in names], dtype=object)[codes], tested
