"""Read and write Parquet. Columns keep their types, and no metadata is read or written."""

from contextlib import suppress
from decimal import Decimal
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pac.io.cells import as_text, has_decimals, values_of
from pac.io.codes import would_merge
from pac.io.formats.batches import distinct_names
from pac.io.formats.parquet_size import require_within_limits
from pac.io.source import Source
from pac.model.errors import error_context
from pac.model.policy import PartialPolicy


def read(source: Source) -> pd.DataFrame:
    try:
        stream = source.random_access()
        with error_context(source.name):
            require_within_limits(stream)
        file = pq.ParquetFile(stream)
        cells = pa.table(list(map(_decoded, file.read().columns)), names=file.schema_arrow.names)
        table: pd.DataFrame = cells.to_pandas(types_mapper=pandas_type, use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise source.error(f"not a Parquet file that can be read: {error}") from None
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="row"))


def _decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Decode a binary column if it is valid UTF-8, since Hive and Impala store text as bytes."""
    with suppress(pa.ArrowInvalid):
        return column.cast(pa.string()) if pa.types.is_binary(column.type) else column
    return column


def pandas_type(kind: pa.DataType) -> Any:
    """Return a pandas type that keeps the cells as they are, or None if the default does.

    By default, one missing value would turn a column's integers into floats.
    """
    if pa.types.is_integer(kind):
        return pd.api.types.pandas_dtype(str(kind).replace("uint", "UInt").replace("int", "Int"))
    if pa.types.is_boolean(kind):
        return pd.BooleanDtype()
    return pd.ArrowDtype(kind) if pa.types.is_nested(kind) else None


def write(table: pd.DataFrame, file: BinaryIO, policy: PartialPolicy) -> None:
    columns = [arrow_array(cells) for _, cells in table.items()]
    pq.write_table(pa.table(columns, names=distinct_names(table)), file)


def arrow_array(cells: "pd.Series[Any]") -> pa.Array:
    if cells.dtype == object and (struct := _struct(cells)) is not None:
        return struct
    if would_merge(cells):
        cells = as_text(cells)
    elif has_decimals(cells):
        cells = as_text(cells).map(Decimal, na_action="ignore").astype(object)
    # A column has one type, so mixed cells become text. Arrow would round or recast some of them.
    kind = pd.api.types.infer_dtype(cells) if cells.dtype == object else ""
    kinds = {type(cell) for cell in cells.dropna()} if kind in ("date", "mixed-integer") else ()
    try:
        return pa.array(as_text(cells) if len(kinds) > 1 else cells, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return pa.array(as_text(cells), from_pandas=True)


def _struct(cells: "pd.Series[Any]") -> pa.Array | None:
    """Return the cells as a struct if all are objects. Each field is stored as a column is."""
    if not all(isinstance(cell, dict) for cell in cells.dropna()):
        return None
    objects = [cell or {} for cell in values_of(cells)]
    # Sort the names. In order of appearance, they would reveal which events came first.
    names = sorted({name for each in objects for name in each}, key=str)
    if not names:
        return None
    fields = [
        arrow_array(pd.Series([each.get(n) for each in objects], dtype=object)) for n in names
    ]
    arrays = [f.combine_chunks() if isinstance(f, pa.ChunkedArray) else f for f in fields]
    return pa.StructArray.from_arrays(arrays, list(map(str, names)), mask=pa.array(cells.isna()))
