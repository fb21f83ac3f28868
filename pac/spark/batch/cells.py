"""Convert tables between Arrow and pandas, and give a released column one type in all parts."""

from collections.abc import Sequence
from contextlib import suppress

import pandas as pd
import pyarrow as pa

from pac.io.formats.parquet import arrow_array, pandas_type


def to_pandas(table: pa.Table) -> pd.DataFrame:
    """Return the cells unchanged. Instants are in UTC, whatever the zone of Spark's session."""
    columns = {}
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_timestamp(cells.type) and cells.type.tz:
            cells = cells.cast(pa.timestamp(cells.type.unit, "UTC"))
        # NumPy's integers are read faster than those that can be missing.
        is_plain = pa.types.is_int64(cells.type) and not cells.null_count
        columns[name] = cells.to_pandas(types_mapper=None if is_plain else pandas_type)
    return pd.DataFrame(columns, copy=False)


def to_arrow(table: pd.DataFrame, like: pa.Schema) -> pa.Table:
    """Give each column its type in the input, unless that would change a cell."""
    columns = {}
    for name, cells in table.items():
        kind = like.field(name).type
        if cells.isna().all():
            columns[name] = pa.nulls(len(cells), kind)
        elif pa.types.is_nested(kind):
            columns[name] = pa.array(cells, kind, from_pandas=True)
        else:
            columns[name] = _narrowed(arrow_array(cells), kind)
    return pa.table(columns)


def _narrowed(cells: pa.Array, kind: pa.DataType) -> pa.Array:
    with suppress(pa.ArrowException):
        if (cast := cells.cast(kind)).cast(cells.type).equals(cells):
            return cast
    return cells


def common_schema(schemas: Sequence[pa.Schema], like: pa.Schema) -> pa.Schema:
    """Return types that hold the cells of all parts. A shift can make a date a time, say."""
    fields = []
    for name in schemas[0].names:
        own = like.field(name).type
        kinds = {schema.field(name).type for schema in schemas} - {own} or {own}
        try:
            each = [pa.schema({name: kind}) for kind in kinds]
            kind = pa.unify_schemas(each, promote_options="permissive").field(name).type
        except pa.ArrowException:
            kind = pa.string()
        fields.append((name, pa.string() if pa.types.is_large_string(kind) else kind))
    return pa.schema(fields)
