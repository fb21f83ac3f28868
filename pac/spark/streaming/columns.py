"""Convert Spark's rows to the JSON lines that a `Filter` reads, and its lines back to rows.

JSON carries every type exactly, where pandas would turn whole numbers with gaps into floats.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from pyspark.sql import Column
from pyspark.sql import functions as sql
from pyspark.sql import types as spark_types
from pyspark.sql.types import DataType, StructField, StructType

from pac.io.paths import Path
from pac.live.layout import RecordLayout
from pac.live.stream import LiveStream
from pac.model.errors import InputError, unknown
from pac.model.policy import Policy
from pac.spark.streaming.plan import path_of
from pac.spark.streaming.timeline import (
    WATERMARKS,
    TimeKind,
    Timeline,
    timestamp_text,
)

_JSON = {
    "timeZone": "UTC",
    "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
    "timestampNTZFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
    "ignoreNullFields": "false",
    "mode": "FAILFAST",
}
_TIMESTAMPS: dict[type[DataType], TimeKind] = {
    spark_types.TimestampType: "timestamp",
    spark_types.TimestampNTZType: "timestamp_ntz",
}


def example_of(schema: StructType) -> dict[str, Any]:
    """Return a made-up row. It takes the place of a stream's first event in all groups."""
    if len(set(schema.names)) < len(schema.names):
        raise InputError("two columns have the same name")
    return {field.name: _example_cell(field.dataType) for field in schema.fields}


def _example_cell(kind: DataType) -> Any:
    if isinstance(kind, StructType):
        return example_of(kind)
    if type(kind) in _TIMESTAMPS:
        return timestamp_text(_TIMESTAMPS[type(kind)], 0)
    return 0 if isinstance(kind, spark_types.NumericType) else "text"


def time_kind(schema: StructType, layout: RecordLayout, policy: Policy) -> TimeKind:
    """Return the kind of the times, or refuse a column of which each row could have its own."""
    kinds = [_field_at(schema, path_of(layout, name)).dataType for name in layout.time]
    name, kind = " + ".join(layout.time), kinds[0]
    is_whole = isinstance(kind, spark_types.IntegralType)
    if len(kinds) > 1 or not (is_whole or type(kind) in _TIMESTAMPS):
        raise InputError(
            f"the time {name!r} has to be one column of timestamps or whole numbers; "
            "convert it first, as with `to_timestamp`"
        )
    if is_whole and policy.wants_dates and not policy.epoch:
        raise InputError(f"the time {name!r} is a number, so the policy has to name its `epoch`")
    if not is_whole and (policy.epoch or policy.wants_dates is False):
        raise InputError(
            f"the time {name!r} is a timestamp, so durations need units, and there is no `epoch`"
        )
    if isinstance(kind, spark_types.TimestampNTZType) and policy.timezone:
        raise InputError(
            f"the time {name!r} is a local time, which a change of the clocks turns back, but a "
            "watermark only grows; convert it to a timestamp with a zone"
        )
    if layout.end:
        end = _field_at(schema, path_of(layout, layout.end)).dataType
        if end != kind and not (is_whole and isinstance(end, spark_types.IntegralType)):
            raise InputError(f"the end {layout.end!r} has to have the same type as the time")
    return "number" if is_whole else _TIMESTAMPS[type(kind)]


@dataclass(frozen=True)
class StreamColumns:
    """Where a stream's rows have their parts, and which of their columns are released."""

    time: Path
    order: StructField | None
    released: StructType

    @classmethod
    def of(cls, schema: StructType, stream: LiveStream, order: str | None) -> Self:
        layout, config = stream.reader.layout, stream.config

        def paths(names: Iterable[str | None]) -> list[Path]:
            return [path_of(layout, name) for name in names if name]

        def kind_at(path: Path) -> DataType:
            return _field_at(schema, path).dataType

        released = {path: kind_at(path) for path in paths(stream.reader.fields.names)}
        for path in paths([*layout.key, *layout.type]):
            if not isinstance(kind_at(path), spark_types.AtomicType):
                raise InputError(f"{'.'.join(path)!r} is nested; name a field in it by its path")
        writes_types = config.mechanism.adds or config.may_retype
        if writes_types and not isinstance(kind_at(paths(layout.type)[0]), spark_types.StringType):
            raise InputError(f"this mechanism writes types, so {layout.type[0]!r} must be text")
        by = None if order is None else _field_at(schema, (order,))
        ordered = spark_types.IntegralType, spark_types.StringType, *_TIMESTAMPS
        if by and not isinstance(by.dataType, ordered):
            raise InputError(f"order: {order!r} has to hold whole numbers, text or timestamps")
        for path in paths([*layout.time, layout.end]):
            # A shift could overflow a narrower type.
            if isinstance(released[path], spark_types.IntegralType):
                released[path] = spark_types.LongType()
        return cls(paths(layout.time)[0], by, _pruned(schema, released))

    def as_lines(self, timeline: Timeline, heartbeat: str | None) -> list[Column]:
        """Return each row as a line, with its time in units and as the watermark would have it."""
        units = _units(_column(self.time), timeline.kind)
        first, last = (timeline.first_unit(end) for end in (WATERMARKS.start, WATERMARKS.stop))
        has_time = sql.coalesce(
            units.between(max(first, 1 - 2**63), min(last, 2**63) - 1), sql.lit(False)
        )
        time = sql.when(has_time, units).otherwise(sql.lit(0).cast("long"))
        milliseconds = time * math.ceil(timeline.unit)
        if timeline.unit < 1:
            milliseconds = sql.call_function("div", time, sql.lit(timeline.unit.denominator))
        row = sql.struct(*(_column((name,)).alias(name) for name in self.released.names))
        is_heartbeat = _column((heartbeat,)).eqNullSafe(True) if heartbeat else sql.lit(False)
        return [
            time.alias("time"),
            has_time.alias("has_time"),
            milliseconds.alias("milliseconds"),
            (is_heartbeat & has_time).alias("is_heartbeat"),
            self._sortable_order().alias("order"),
            sql.to_json(row, _JSON).alias("line"),
        ]

    def _sortable_order(self) -> Column:
        """Return text that sorts as the cells of `order` do. It is empty only for a null."""
        if self.order is None:
            return sql.lit("")
        cells, kind = _column((self.order.name,)), self.order.dataType
        if isinstance(kind, spark_types.StringType):
            digits = sql.hex(cells.cast("binary"))
        else:
            number = _units(cells, _TIMESTAMPS.get(type(kind), "number"))
            digits = sql.lpad(sql.hex(number.bitwiseXOR(sql.lit(-(2**63)))), 16, "0")
        return sql.coalesce(sql.concat(sql.lit("x"), digits), sql.lit(""))

    def as_event(self, line: Column) -> Column:
        """Return a released line as a struct of the released columns."""
        return sql.from_json(line, self.released, _JSON)


def _units(time: Column, kind: TimeKind) -> Column:
    if kind == "timestamp_ntz":
        # A cast, and `timestamp_diff`, would go through the session's time zone.
        seconds = (time - sql.expr("TIMESTAMP_NTZ'1970-01-01'")).cast("decimal(20, 6)")
        return (seconds * 10**6).cast("long")
    return sql.unix_micros(time) if kind == "timestamp" else time.cast("long")


def _column(path: Path) -> Column:
    return sql.col(".".join("`" + name.replace("`", "``") + "`" for name in path))


def _field_at(schema: StructType, path: Path) -> StructField:
    field = StructField("", schema)
    for name in path:
        names = field.dataType.names if isinstance(field.dataType, StructType) else []
        if not isinstance(field.dataType, StructType) or name not in names:
            raise unknown("column", name, names)
        field = field.dataType[name]
    return field


def _pruned(schema: StructType, wanted: dict[Path, DataType]) -> StructType:
    """Return the fields at some paths, in the schema's order and without their metadata."""
    fields = []
    for field in schema.fields:
        inside = {path[1:]: kind for path, kind in wanted.items() if path[0] == field.name}
        whole = inside.pop((), None)
        if inside and isinstance(field.dataType, StructType):
            rest = {(each.name,): each.dataType for each in field.dataType.fields if whole}
            fields.append(StructField(field.name, _pruned(field.dataType, rest | inside)))
        elif whole:
            fields.append(StructField(field.name, whole))
    return StructType(fields)


def without_heartbeat(schema: StructType, name: str | None) -> StructType:
    """Return the columns of the events."""
    if name is not None and _field_at(schema, (name,)).dataType != spark_types.BooleanType():
        raise InputError(f"heartbeat: {name!r} has to be a column of booleans")
    return StructType([field for field in schema.fields if field.name != name])
