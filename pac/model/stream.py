"""An event, and a stream of events held as columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import repeat
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


class Event(NamedTuple):
    """One event of a key. Ids rise with the input's order; an added event's id is negative."""

    id: int
    type: str
    input_time: int
    time: int


stream_order = attrgetter("time", "id")


def unmoved_events(ids: Iterable[int], types: Iterable[str], times: Sequence[int]) -> list[Event]:
    # `Event` itself would cost a call in Python for each.
    return list(map(tuple.__new__, repeat(Event), zip(ids, types, times, times, strict=True)))


@dataclass(frozen=True, eq=False)
class Stream:
    """Events sorted by key, time and id. `key` and `type` index `key_names` and `type_names`."""

    id: Ints
    key: Ints
    type: Ints
    time: Ints
    key_names: tuple[str, ...]
    type_names: tuple[str, ...]

    @classmethod
    def from_columns(cls, key: ArrayLike, type: ArrayLike, time: ArrayLike) -> Self:
        """Number the rows by time, then by row, and group them by key."""
        ticks = np.asarray(time, dtype=np.int64)
        ids = np.empty(len(ticks), dtype=np.int64)
        ids[by_time := stable_order(ticks)] = np.arange(len(ticks))
        (keys, key_names), (types, type_names) = _encode(key), _encode(type)
        order = by_time[stable_order(keys[by_time])]
        return cls(ids, keys, types, ticks, key_names, type_names).take(order)

    def __len__(self) -> int:
        return len(self.id)

    def take(self, rows: Ints | Mask) -> Self:
        return replace(
            self, id=self.id[rows], key=self.key[rows], type=self.type[rows], time=self.time[rows]
        )

    def forget_indexes(self) -> None:
        """Free what the cached properties hold. Together they are larger than the stream."""
        for name in vars(self).keys() - {field.name for field in fields(self)}:
            del vars(self)[name]

    def sorted(self) -> Self:
        return self.take(np.lexsort((self.id, self.time, self.key)))

    def released_order(self) -> Ints:
        """The rows by time, then by key as text, then by id.

        Among the tied rows of other keys, a row's place in the input would show if it was shifted.
        """
        ranks = np.argsort(np.argsort(np.array(self.key_names, dtype=object)))
        by_key = stable_order(ranks[self.key])
        return by_key[stable_order(self.time[by_key])]

    def with_events(self, events: Sequence[tuple[int, Event]]) -> Self:
        """This stream and further events, each given with the index of its key."""
        names = tuple(dict.fromkeys([*self.type_names, *(event.type for _, event in events)]))
        code = {name: index for index, name in enumerate(names)}
        rows = [(event.id, key, code[event.type], event.time) for key, event in events]
        more = np.array(rows, dtype=np.int64).reshape(-1, 4).T
        ids, keys, types, times = np.hstack([[self.id, self.key, self.type, self.time], more])
        return replace(self, id=ids, key=keys, type=types, time=times, type_names=names).sorted()

    def events(self, start: int, stop: int) -> list[Event]:
        """A range of rows as events that have not been moved."""
        types = map(self.type_names.__getitem__, self.type[start:stop].tolist())
        return unmoved_events(self.id[start:stop].tolist(), types, self.time[start:stop].tolist())

    @cached_property
    def key_bounds(self) -> Ints:
        """Key k has the rows from `key_bounds[k]` up to `key_bounds[k + 1]`."""
        return np.searchsorted(self.key, np.arange(len(self.key_names) + 1))

    def position(self, rows: Ints) -> Ints:
        """How many events of its key come before each row."""
        return rows - self.key_bounds[self.key[rows]]

    @cached_property
    def tie_start(self) -> Ints:
        """For each row, the first row with the same key and time."""
        fresh = np.ones(len(self), dtype=bool)
        fresh[1:] = (np.diff(self.time) | np.diff(self.key)) != 0
        return np.maximum.accumulate(np.where(fresh, np.arange(len(self)), 0))

    def rows_of(self, types: Iterable[str]) -> Ints:
        """The rows that have one of these types, in order."""
        found = self._rows_of_each(types)
        if len(found) == 1:
            return found[0].copy()
        return np.sort(np.concatenate([np.empty(0, dtype=np.int64), *found]), kind="stable")

    def count_of(self, types: Iterable[str]) -> int:
        """How many rows have one of these types."""
        return sum(map(len, self._rows_of_each(types)))

    def _rows_of_each(self, types: Iterable[str]) -> list[Ints]:
        order, cuts = self._rows_by_type
        codes = (self.type_codes[name] for name in set(types) if name in self.type_codes)
        return [order[cuts[code] : cuts[code + 1]] for code in codes]

    def next_of(self, type: str, rows: Ints) -> Ints:
        """The first row of a type after each of some rows, in any key, or else the stream's end."""
        options = self.rows_of([type])
        return np.append(options, len(self))[np.searchsorted(options, rows, side="right")]

    @cached_property
    def type_codes(self) -> dict[str, int]:
        return {name: code for code, name in enumerate(self.type_names)}

    @cached_property
    def _rows_by_type(self) -> tuple[Ints, Ints]:
        """The rows in order of their types, and where in that order each type starts."""
        order = stable_order(self.type)
        return order, np.searchsorted(self.type[order], np.arange(len(self.type_names) + 1))

    def locate(self, keys: Ints, times: Ints) -> Ints:
        """For each key and time, the key's first row at or after that time, or else its end."""
        ticks, packed = self._packed
        return np.searchsorted(packed, keys * (len(ticks) + 1) + np.searchsorted(ticks, times))

    @cached_property
    def _packed(self) -> tuple[Ints, Ints]:
        # Ranks, unlike ticks, are small enough to share one integer with the key.
        ticks, rank = np.unique(self.time, return_inverse=True)
        return ticks, self.key * (len(ticks) + 1) + rank

    def find(self, ids: Ints) -> Ints:
        """The row of each input event, or -1 where this stream does not hold it."""
        known = (ids >= 0) & (ids < len(self._row_by_id))
        rows = np.full(len(ids), -1)
        rows[known] = self._row_by_id[ids[known]]
        return rows

    @cached_property
    def _row_by_id(self) -> Ints:
        rows = np.flatnonzero(self.id >= 0)
        table = np.full(self.id.max(initial=-1) + 1, -1)
        table[self.id[rows]] = rows
        return table


def ranges(starts: Ints, stops: Ints) -> Ints:
    """`range(start, stop)` for each pair, joined into one array."""
    sizes = stops - starts
    offsets: Ints = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return offsets + np.arange(len(offsets))


def stable_order(values: Ints) -> Ints:
    """A stable `argsort`. NumPy sorts only 16 bits by radix, which takes linear time."""
    low, high = (int(values.min()), int(values.max())) if len(values) else (0, 0)
    if high - low >= 2**32:
        return np.argsort(values, kind="stable")
    order = np.argsort((values - low).astype(np.uint16), kind="stable")
    if high - low >= 2**16:
        order = order[np.argsort(((values - low) >> 16).astype(np.uint16)[order], kind="stable")]
    return order


def _encode(names: ArrayLike) -> tuple[Ints, tuple[str, ...]]:
    cells = names if isinstance(names, pd.Series | pd.Categorical) else np.asarray(names, object)
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return codes.astype(np.int64), tuple(map(str, distinct))
