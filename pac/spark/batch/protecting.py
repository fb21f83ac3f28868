"""Hide a policy's private patterns in a Spark DataFrame: `pac.spark.protect`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from os import PathLike

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import AtomicType, StructField, VariantType

from pac.api.checking import SpanLike
from pac.api.run import RunOptions
from pac.api.sharing import Sharing
from pac.consumers.routing import with_consumers
from pac.io.columns import kept_names
from pac.io.log import Log
from pac.io.nested_columns import named_columns
from pac.model import limits
from pac.model.choices import DEFAULT_DELAY, Unresolved
from pac.model.errors import InputError, error_context
from pac.model.plugin import Mechanism
from pac.model.policy import Policy, PolicyLike, as_policy
from pac.spark.batch.columns import HEAD_ROWS, Columns
from pac.spark.batch.parts import SparkParts
from pac.spark.batch.reading import Examples, Reader
from pac.spark.batch.release import Release
from pac.spark.batch.request import Request
from pac.spark.batch.run import protect_parts
from pac.spark.batch.structs import Flattening, column_at

_PART_ROWS = 500_000
_SMALLEST_PART = 20_000
"""A smaller part takes longer to start than to protect."""
_HASH = "pac_row_hash"


def protect(
    events: DataFrame,
    policy: PolicyLike,
    *,
    order: str | None = None,
    parts: int | None = None,
    mechanism: str | Mechanism | None = None,
    params: Mapping[str, object] | None = None,
    epsilon: SpanLike | None = None,
    delay: SpanLike = DEFAULT_DELAY,
    seed: int | None = None,
    history: DataFrame | pd.DataFrame | None = None,
    unresolved: Unresolved = "drop",
    keep: Iterable[str] = (),
    keep_all: bool = False,
    skip_bad_rows: bool = False,
    jobs: int = 1,
    ledger: str | PathLike[str] | None = None,
    consumers: Iterable[str] | None = None,
    pseudonym_key: str | None = None,
) -> Release:
    """Do what `pac.protect` does, on Spark's executors. That function explains the other options.

    The release has the rows that `pac.protect` gives for the same table, sorted by `order`, then
    by time, and then by key as text.

    Args:
        order: a column that settles the order of a key's events at one time. Without it, such
            ties are refused.
        parts: into how many parts the keys are split. By default, each has about 500,000 rows at
            most. The release is the same for any number.
        history: a pandas or a Spark DataFrame that fits the driver. By default it is the input or,
            above a million events, the events of some keys, about a million in all.
        jobs: how many processes of the driver choose the faces of `crowd`.
        ledger: is refused.
    """
    options = RunOptions.from_arguments(locals())
    _refuse_unfit(events, parts, ledger)
    for_all = as_policy(policy, Policy).with_epsilon(epsilon)
    policy = with_consumers(for_all, consumers)
    keep = kept_names(keep)
    structs = Flattening.of(events.schema, [*named_columns(policy), *keep, order or ""])
    events, options = structs.flat(events), replace(options, keep=list(structs.flat_names(keep)))
    sharing = Sharing.of(policy, for_all, pseudonym_key, seed, keeps_columns=bool(keep or keep_all))
    request = Request.of(events.limit(HEAD_ROWS).toArrow(), policy, options, sharing, order)
    with error_context("the history"):
        learnt = _read_history(history, request)

    hashed = _cut(events, request, parts)
    try:
        digests = hashed.map(_digest).by_number()
        tables = hashed.map_numbered(partial(_unchanged, digests))
        rows = sum(count for count, _ in digests.values())
        release = protect_parts(tables, rows, request, learnt, partial(_as_frame, structs))
        kept = hashed.caches.pop()
    finally:
        for cache in hashed.caches:
            cache.unpersist()
    return replace(release, proof=vars(release)["proof"], _free=kept.unpersist)


def _refuse_unfit(events: object, parts: object, ledger: object) -> None:
    if not isinstance(events, DataFrame):
        raise InputError(
            f"expected a Spark DataFrame, not {type(events).__module__}.{type(events).__name__}; "
            "pac.protect takes one of pandas"
        )
    if events.isStreaming:
        raise InputError("this DataFrame is a stream; use pac.spark.protect_stream")
    if parts is not None and (isinstance(parts, bool) or not isinstance(parts, int) or parts < 1):
        raise InputError(f"parts must be a whole number from 1 up, not {parts!r}")
    if ledger is not None:
        raise InputError(
            "a ledger is one file that one process reads and rewrites, so Spark takes none; "
            "release each key only once, or use pac.spark.protect_stream for a growing log"
        )


def _read_history(history: DataFrame | pd.DataFrame | None, request: Request) -> Log | None:
    policy, skip_bad_rows = request.policy, request.options.skip_bad_rows
    if not isinstance(history, DataFrame):
        return None if history is None else Log.read(history, policy, skip_bad_rows=skip_bad_rows)
    limits.require_table_size(history.count(), len(history.columns))
    order = request.columns.order
    structs = Flattening.of(history.schema, [*named_columns(policy), order or ""])
    rows = structs.flat(history).toArrow()
    columns = Columns.of(
        rows[:HEAD_ROWS], policy, None, order if order in rows.column_names else None
    )
    reader = Reader(columns, Examples.merged([Examples.of(rows, columns)], columns), skip_bad_rows)
    log = reader.read(rows)
    reader.places(rows, log)
    return log


def _cut(events: DataFrame, request: Request, parts: int | None) -> SparkParts[pa.Table]:
    """Split the needed columns by key, and add a hash of each row."""
    columns = request.columns
    names = [name for name in events.columns if name in {*columns.read, *columns.kept}]
    if not len(request.head):
        return SparkParts.of_table(events.sparkSession, _without_rows(request, names)).cached()
    if parts is None:
        rows, cores = events.count(), events.sparkSession.sparkContext.defaultParallelism
        parts = max(-(-rows // _PART_ROWS), min(cores, rows // _SMALLEST_PART), 1)
    # Keys that differ only in outer spaces are one key. To join some others too does no harm.
    keys = (column_at(name).cast("string") for name in columns.roles.key)
    key = sql.xxhash64(sql.lit(0), *(sql.regexp_replace(k, r"[\p{Z}\p{Cc}]", "") for k in keys))
    row = sql.xxhash64(*(_hashable(events.schema[name]) for name in names)).alias(_HASH)
    chosen = events.select(*map(column_at, names), row)
    tables = SparkParts.of_rows(chosen, sql.pmod(key, sql.lit(parts)), parts)
    # Rows arrive in any order, and a part that is computed again has to be the same.
    return tables.map(lambda table: table.sort_by(_HASH)).cached()


def _without_rows(request: Request, names: list[str]) -> pa.Table:
    return request.head.select(names).append_column(_HASH, pa.array([], pa.int64()))


def _hashable(field: StructField) -> Column:
    """Spark has no hash of a map or a variant. A cast of all other cells would be slow."""
    is_plain = isinstance(field.dataType, AtomicType) and not isinstance(
        field.dataType, VariantType
    )
    return column_at(field.name) if is_plain else column_at(field.name).cast("string")


def _digest(table: pa.Table) -> tuple[int, int]:
    """Return the number of rows, and a checksum of them that is the same for any order."""
    return len(table), int(np.sum(table[_HASH].to_numpy()))


def _unchanged(digests: dict[int, tuple[int, int]], number: int, table: pa.Table) -> pa.Table:
    """Return a part without its hashes. If Spark has read it again, it has to be as it was."""
    if _digest(table) != digests.get(number):
        raise InputError(
            "the input has changed since Spark first read it, so the rest of the release would "
            "not fit what was decided; save the input to files that stay as they are"
        )
    return table.drop_columns(_HASH)


def _as_frame(structs: Flattening, tables: SparkParts[pa.Table], schema: pa.Schema) -> DataFrame:
    return structs.nested(tables.rows(from_arrow_schema(schema, prefer_timestamp_ntz=True)))
