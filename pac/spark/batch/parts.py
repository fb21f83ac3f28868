"""Hold Python values in a Spark DataFrame, one in each partition, and compute with them."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from pac.model.errors import EditError, InputError, SolverError
from pac.model.parts import Parts
from pac.spark.batch.pickling import pickled

_Value = TypeVar("_Value", covariant=True)
_New = TypeVar("_New")
_Batches = Iterator[pa.RecordBatch]
_Numbered = Iterable[tuple[int, Any]]

_NUMBER = "pac_part"
_ROWS = pa.schema(
    {_NUMBER: pa.int32(), "source": pa.int32(), "offset": pa.int64(), "content": pa.binary()}
)
"""A pickled value is cut into rows. Its `source` tells it from others with the same number."""
_ERROR = -1
"""The source of an error."""
_ROW_BYTES = 2**17
"""Spark keeps several copies of a row on its heap, so a large one would exhaust that."""
_EXPECTED = InputError, EditError, SolverError
"""These travel to the driver as values. Spark would retry the task, and then bury the message."""


@dataclass(frozen=True)
class SparkParts(Parts[_Value]):
    """`Parts` that Spark computes when they are used, and computes again if it loses one.

    A value has to have the same bytes each time, since Spark fails a job whose shuffle changes.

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
        rows = pa.Table.from_batches(_as_rows(0, 0, table))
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
        frame = self._pickled(_whole)
        self.caches.append(frame.persist(StorageLevel.DISK_ONLY))
        return replace(self, frame=frame, load=_unpickled)

    def collect(self) -> list[_Value]:
        return list(self.by_number().values())

    def by_number(self) -> dict[int, _Value]:
        """Bring the values into this process, in the order of their numbers."""
        rows = self._pickled(_whole).toArrow()
        return dict(_unpickled(rows.to_batches()))

    def only(self, numbers: Iterable[int]) -> "SparkParts[_Value]":
        return replace(self, frame=self.frame.where(self.frame[_NUMBER].isin(list(numbers))))

    def exchange(
        self, count: int, split: Callable[[int, _Value], Iterable[tuple[int, _New]]]
    ) -> "SparkParts[list[_New]]":
        """Split each part into pieces, at most one for each number, and gather those."""
        frame = self._pickled(split, count).repartitionById(count, _NUMBER)
        return SparkParts(frame, count, _gathered, self.caches)

    def zip(self, other: "SparkParts[_New]") -> "SparkParts[tuple[_Value, _New]]":
        """Pair the parts that have the same number."""
        left = self._pickled(_whole, self.count)
        right = other._pickled(_whole, self.count)
        later = sql.when(right["source"] == _ERROR, _ERROR).otherwise(self.count)
        right = right.withColumn("source", later)
        frame = left.union(right).repartitionById(self.count, _NUMBER)
        both: SparkParts[list[Any]] = SparkParts(frame, self.count, _gathered, self.caches)
        return both.map(lambda pair: (pair[0], pair[1]))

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

        def run(batches: _Batches) -> _Batches:
            try:
                for source, value in load(batches):
                    for number, piece in split(source, value):
                        yield from _as_rows(number, source, piece)
            except _EXPECTED as error:
                # It fits one row, so it cannot get mixed up with another task's error.
                for number in range(readers):
                    yield from _as_rows(number, _ERROR, type(error)(str(error)[:10_000]))

        return self._mapped(run, from_arrow_schema(_ROWS))

    def _mapped(self, function: Callable[[_Batches], _Batches], schema: StructType) -> DataFrame:
        content = pickled(function)
        return self.frame.mapInArrow(lambda batches: pickle.loads(content)(batches), schema)


def _load_table(names: list[str], batches: _Batches) -> _Numbered:
    if rows := [batch for batch in batches if len(batch)]:
        table = pa.Table.from_batches(rows)
        cells = table.drop_columns(_NUMBER).rename_columns(names)
        yield table[_NUMBER][0].as_py(), cells.combine_chunks()


def _whole(number: int, value: object) -> _Numbered:
    return [(number, value)]


def _as_rows(number: int, source: int, value: object) -> _Batches:
    content = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    offsets = range(0, len(content), _ROW_BYTES)
    for some in (offsets[at : at + 32] for at in range(0, len(offsets), 32)):
        cells = [content[offset : offset + _ROW_BYTES] for offset in some]
        columns = [number] * len(some), [source] * len(some), list(some), cells
        yield pa.record_batch(list(columns), schema=_ROWS)


def _unpickled(batches: Iterable[pa.RecordBatch]) -> _Numbered:
    """Yield the values in the order of their numbers, and then of their sources."""
    contents: dict[tuple[int, int], dict[int, bytes]] = defaultdict(dict)
    for batch in batches:
        for number, source, offset, content in zip(*batch.to_pydict().values(), strict=True):
            contents[number, source][offset] = content
    for number, source in sorted(contents):
        value = pickle.loads(b"".join(c for _, c in sorted(contents.pop((number, source)).items())))
        if isinstance(value, _EXPECTED):
            raise value
        yield number, value


def _gathered(batches: _Batches) -> _Numbered:
    pieces = defaultdict(list)
    for number, piece in _unpickled(batches):
        pieces[number].append(piece)
    return sorted(pieces.items())
