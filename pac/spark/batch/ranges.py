"""Sort the rows of all parts, by cutting their common order into ranges.

Spark's own sort cuts at rows that it draws by their place in each part. Here the cuts follow from
the rows' content alone, so they show nothing that the rows do not.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pac.model.stream import Ints

if TYPE_CHECKING:
    from pac.spark.batch.parts import SparkParts

_SAMPLES_PER_RANGE = 500


class SortedRows(NamedTuple):
    """Some rows of one part, in their order."""

    by: pa.Table
    """The columns by which they are sorted. Rows that agree in all are never in two parts."""
    cells: pa.Table = None
    """The other columns, if the rows themselves are to be sorted."""

    def sample(self, range_rows: int) -> pa.Table:
        """Return the rows of `by` that are candidates for the start of a range."""
        hashes = pd.util.hash_pandas_object(self.by.to_pandas(), index=False).to_numpy()
        return self.by.filter(hashes % _sampling_step(range_rows) == 0)


def _sampling_step(range_rows: int) -> int:
    return max(1, range_rows // _SAMPLES_PER_RANGE)


def sorted_order(by: pa.Table) -> Ints:
    """Return the rows in sorted order. Ties stay as they are."""
    order = pc.sort_indices(by, [(name, "ascending") for name in by.column_names])
    return np.asarray(order, dtype=np.int64)


def _row(table: pa.Table, row: int) -> tuple[Any, ...]:
    return tuple(column[row].as_py() for column in table.columns)


class _Piece(NamedTuple):
    """The rows that one part has in one range."""

    part: int
    before: int
    """How many rows the part has in earlier ranges."""
    by: pa.Table
    cells: pa.Table


@dataclass(frozen=True)
class Ranges:
    starts: list[tuple[Any, ...]]
    """The least row of each range but the first."""

    @classmethod
    def of(cls, samples: Iterable[pa.Table], range_rows: int) -> Self:
        """Cut ranges of about `range_rows` rows, given each part's `SortedRows.sample`."""
        sample = pa.concat_tables(samples)
        step = range_rows // _sampling_step(range_rows)
        return cls([_row(sample, row) for row in sorted_order(sample)[step::step].tolist()])

    def sort(self, parts: "SparkParts[SortedRows]") -> "SparkParts[pa.Table]":
        """Return a sorted table of the cells in each range."""

        def merge(pieces: list[_Piece]) -> pa.Table:
            order = sorted_order(pa.concat_tables(piece.by for piece in pieces))
            return pa.concat_tables(piece.cells for piece in pieces).take(order)

        return self._pieces(parts).map(merge)

    def rank(self, parts: "SparkParts[SortedRows]") -> "SparkParts[Ints]":
        """Return the place that each row of each part has among all rows."""

        def rank_range(_: int, pieces: list[_Piece]) -> Iterator[tuple[int, Ints]]:
            order = sorted_order(pa.concat_tables(piece.by for piece in pieces))
            ranks = np.argsort(order) + sum(piece.before for piece in pieces)
            each = np.split(ranks, np.cumsum([len(piece.by) for piece in pieces[:-1]], dtype=int))
            return zip((piece.part for piece in pieces), each, strict=True)

        returned = self._pieces(parts).exchange(parts.count, rank_range)
        return returned.map(lambda ranks: np.sort(np.concatenate(ranks)))

    def _pieces(self, parts: "SparkParts[SortedRows]") -> "SparkParts[list[_Piece]]":
        def split(part: int, rows: SortedRows) -> Iterator[tuple[int, _Piece]]:
            by, cells = rows
            places = range(len(by))
            cuts = (bisect_left(places, s, key=lambda row: _row(by, row)) for s in self.starts)
            for number, (start, stop) in enumerate(pairwise([0, *cuts, len(by)])):
                # A slice would be pickled with all of its table.
                some = np.arange(start, stop)
                own = None if cells is None else cells.take(some)
                yield number, _Piece(part, start, by.take(some), own)

        return parts.exchange(len(self.starts) + 1, split)
