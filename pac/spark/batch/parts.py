"""Hold Python values in a Spark DataFrame, one in each partition, and compute with them."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from operator import itemgetter
from typing import Any, TypeVar

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql.types import StructType

from pac.model.errors import EditError, InputError, SolverError
from pac.model.parts import Parts
from pac.spark.batch.pickling import pickled

_Value = TypeVar("_Value", covariant=True)
_New = TypeVar("_New")
_Batches = Iterator[pa.RecordBatch]
_Numbered = Iterable[tuple[int, Any]]

_NUMBER = "pac_part"
_ROWS = pa.schema({_NUMBER: pa.int32(), "value": pa.binary()})
_EXPECTED = InputError, EditError, SolverError
"""These travel to the driver as values. Spark would retry the task, and then bury the message."""


@dataclass(frozen=True)
class SparkParts(Parts[_Value]):
    """`Parts` that Spark computes when they are used, and computes again if it loses one.

    Each part has a number. It is stored with the part's rows, since a task's own number changes
    under a union. A number without rows has no part.
    """

    frame: DataFrame
    count: int
    """All numbers lie below this."""
    load: Callable[[_Batches], _Numbered]
    """Turns a partition's rows into its part, with that part's number."""
    caches: list[DataFrame] = field(default_factory=list)
    """What `cached` has stored, for these parts and all that derive from the same rows."""

    @staticmethod
    def of_rows(rows: DataFrame, number: Column, count: int) -> "SparkParts[pa.Table]":
        """Make a table of the rows that have each number. Their order in it is arbitrary."""
        # `mapInArrow` fails on a name with a dot in it.
        plain = (f"column{place}" for place in range(len(rows.columns)))
        frame = rows.select("*", number.cast("int")).toDF(*plain, _NUMBER)
        load = partial(_load_table, rows.columns)
        return SparkParts(frame.repartitionById(count, _NUMBER), count, load)

    @staticmethod
    def of_table(spark: SparkSession, table: pa.Table) -> "SparkParts[pa.Table]":
        """Make one part, which may have no rows."""
        rows = pa.table([[0], [pickle.dumps(table)]], schema=_ROWS)
        return SparkParts(spark.createDataFrame(rows), 1, _unpickled)

    def map(self, function: Callable[[_Value], _New]) -> "SparkParts[_New]":
        return self.map_numbered(lambda _, value: function(value))

    def map_numbered(self, function: Callable[[int, _Value], _New]) -> "SparkParts[_New]":
        load = self.load

        def load_and_apply(batches: _Batches) -> _Numbered:
            return ((number, function(number, value)) for number, value in load(batches))

        return SparkParts(self.frame, self.count, load_and_apply, self.caches)

    def cached(self) -> "SparkParts[_Value]":
        """Return the same values, kept on the executors' disks once they have been computed."""
        frame = self._pickled(lambda number, value: [(number, value)])
        self.caches.append(frame.persist(StorageLevel.DISK_ONLY))
        return replace(self, frame=frame, load=_unpickled)

    def collect(self) -> list[_Value]:
        return list(self.by_number().values())

    def by_number(self) -> dict[int, _Value]:
        """Bring the values into this process, in the order of their numbers."""
        rows = self._pickled(lambda number, value: [(number, value)]).toArrow()
        return dict(_unpickled(rows.sort_by(_NUMBER).to_batches()))

    def only(self, numbers: Iterable[int]) -> "SparkParts[_Value]":
        return replace(self, frame=self.frame.where(self.frame[_NUMBER].isin(list(numbers))))

    def exchange(
        self, count: int, split: Callable[[int, _Value], Iterable[tuple[int, _New]]]
    ) -> "SparkParts[list[_New]]":
        """Split each part into numbered pieces, and gather those of each number, in any order."""
        frame = self._pickled(split, count).repartitionById(count, _NUMBER)
        return SparkParts(frame, count, _gathered, self.caches)

    def zip(self, other: "SparkParts[_New]") -> "SparkParts[tuple[_Value, _New]]":
        """Pair the parts that have the same number."""
        left = self._pickled(lambda number, value: [(number, (0, value))], self.count)
        right = other._pickled(lambda number, value: [(number, (1, value))], self.count)
        frame = left.union(right).repartitionById(self.count, _NUMBER)
        both: SparkParts[list[Any]] = SparkParts(frame, self.count, _gathered, self.caches)
        return both.map(lambda pair: tuple(v for _, v in sorted(pair, key=itemgetter(0))))

    def rows(self, schema: StructType) -> DataFrame:
        """Return the rows of parts that are Arrow tables, in their order, a partition for each."""
        load = self.load

        def batches_of(batches: _Batches) -> _Batches:
            for _, table in load(batches):
                yield from table.to_batches(max_chunksize=50_000)

        return self._mapped(batches_of, schema)

    def _pickled(self, split: Callable[[int, _Value], _Numbered], readers: int = 1) -> DataFrame:
        """Return a row for each piece. An error goes to all `readers`, so none lacks a piece."""
        load = self.load

        def row(number: int, value: object) -> pa.RecordBatch:
            content = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
            return pa.record_batch([[number], [content]], schema=_ROWS)

        def run(batches: _Batches) -> _Batches:
            try:
                for number, value in load(batches):
                    yield from (row(*piece) for piece in split(number, value))
            except _EXPECTED as error:
                yield from (row(number, error) for number in range(readers))

        return self._mapped(run, f"{_NUMBER} int, value binary")

    def _mapped(self, function: Callable[[_Batches], _Batches], schema: object) -> DataFrame:
        content = pickled(function)
        return self.frame.mapInArrow(lambda batches: pickle.loads(content)(batches), schema)


def _load_table(names: list[str], batches: _Batches) -> _Numbered:
    if rows := [batch for batch in batches if len(batch)]:
        table = pa.Table.from_batches(rows)
        cells = table.drop_columns(_NUMBER).rename_columns(names)
        yield table[_NUMBER][0].as_py(), cells.combine_chunks()


def _unpickled(batches: Iterable[pa.RecordBatch]) -> _Numbered:
    for batch in batches:
        for number, content in zip(*batch.columns, strict=True):
            value = pickle.loads(content.as_buffer())
            if isinstance(value, _EXPECTED):
                raise value
            yield number.as_py(), value


def _gathered(batches: _Batches) -> _Numbered:
    pieces = defaultdict(list)
    for number, piece in _unpickled(batches):
        pieces[number].append(piece)
    return sorted(pieces.items())
