"""Hide a policy's private patterns in a streaming DataFrame: `protect_stream`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.streaming.state import GroupStateTimeout
from pyspark.sql.types import StructType

from pac.api.checking import SpanLike
from pac.live.filter import Filter, run_of
from pac.live.layout import RecordLayout
from pac.model.choices import DEFAULT_DELAY, Unresolved
from pac.model.errors import InputError, RejectedError
from pac.model.plugin import Mechanism
from pac.model.policy import PolicyLike
from pac.spark.streaming.capacity import DEFAULT_GROUPS, METRICS
from pac.spark.streaming.columns import StreamColumns, example_of, time_kind, without_heartbeat
from pac.spark.streaming.executor import address_partition, run_group, sort_partition
from pac.spark.streaming.group import COUNTED, COUNTS, OUTPUT_SCHEMA, REJECTED, RELEASED
from pac.spark.streaming.intake import ADDRESSED
from pac.spark.streaming.plan import StreamPlan, stream_of
from pac.spark.streaming.state import STATE_SCHEMA

REJECTED_COLUMN = "pac_rejected"


@dataclass(frozen=True, kw_only=True)
class StreamRelease:
    """A protected stream. Start one query, on one of its two DataFrames, in append mode.

    A second query would decide anew, and two releases of one stream show what was moved.
    """

    events: DataFrame
    """The released events."""
    events_and_rejects: DataFrame
    """Confidential: also a row for each rejected one, which is null but for `pac_rejected`."""
    mechanism: str
    notices: tuple[str, ...]


def protect_stream(
    dataframe: DataFrame,
    policy: PolicyLike,
    *,
    mechanism: str | Mechanism | None = None,
    params: Mapping[str, object] | None = None,
    epsilon: SpanLike | None = None,
    delay: SpanLike = DEFAULT_DELAY,
    seed: int | None = None,
    history: pd.DataFrame | None = None,
    unresolved: Unresolved = "drop",
    keep: Iterable[str] = (),
    keep_all: bool = False,
    skip_bad_rows: bool = False,
    lateness: SpanLike = 0,
    order: str | None = None,
    heartbeat: str | None = None,
    groups: int = DEFAULT_GROUPS,
) -> StreamRelease:
    """Release the events of a streaming DataFrame as one `Filter` would.

    Args:
        lateness: how far the watermark stays behind the latest time of the earlier micro-batches.
        order: the column that orders a key's events with the same time. Without it, such events
            are rejected.
        heartbeat: a column of booleans. A row in which it is true is no event, and only such rows
            then move the watermark.
        groups: into how many groups the keys are split. Each has the state of one filter, so this
            bounds how many cores can work. It cannot change once there is a checkpoint.

    The other arguments are those of `Filter`.
    """
    _check_stream(dataframe, groups)
    if isinstance(history, DataFrame):
        raise InputError(
            "the history has to be a pandas DataFrame, with the same rows in the same order at "
            "each restart; sort it, and call `toPandas`"
        )
    filter = Filter(
        policy,
        mechanism=mechanism,
        params=params,
        epsilon=epsilon,
        delay=delay,
        seed=seed,
        history=history,
        unresolved=unresolved,
        keep=keep,
        keep_all=keep_all,
        skip_bad_rows=skip_bad_rows,
    )
    plan, columns = plan_stream(
        filter,
        dataframe.schema,
        lateness=lateness,
        order=order,
        heartbeat=heartbeat,
        groups=groups,
    )
    lines = dataframe.select(*columns.as_lines(plan.timeline, heartbeat))
    output = _counted(_decided(lines, plan))
    kind, line = sql.col("kind"), sql.col("line")

    def in_order(rows: DataFrame) -> DataFrame:
        event = columns.as_event(sql.when(kind == RELEASED, line))
        rejected = sql.struct("reason", line.alias("row"))
        return rows.mapInArrow(sort_partition, OUTPUT_SCHEMA).select(
            event.alias("event"), sql.when(kind == REJECTED, rejected).alias(REJECTED_COLUMN)
        )

    return StreamRelease(
        events=in_order(output.where(kind == RELEASED)).select("event.*"),
        events_and_rejects=in_order(output.where(kind != COUNTED)).select(
            "event.*", REJECTED_COLUMN
        ),
        mechanism=filter.mechanism,
        notices=(*filter.notices, *_notices(plan, filter, order)),
    )


def plan_stream(
    filter: Filter,
    schema: StructType,
    *,
    lateness: SpanLike,
    order: str | None,
    heartbeat: str | None,
    groups: int,
) -> tuple[StreamPlan, StreamColumns]:
    """Start a new filter on a schema. This needs no session."""
    schema = without_heartbeat(schema, heartbeat)
    run, example = run_of(filter), example_of(schema)
    policy = run.settings.policy
    if policy.consumers:
        raise InputError(
            "a query cannot give each of the policy's `consumers` its own part, and none may get "
            "the joint release; use `pac stream`, or `pac.spark.protect` on a table"
        )
    try:
        layout = RecordLayout.of(example, policy, run.settings.keep)
        kind = time_kind(schema, layout, policy)
        run.start_like(example)
    except RejectedError as error:
        raise InputError(f"no row with the columns {schema.names} can be read: {error}") from None
    columns = StreamColumns.of(schema, stream_of(filter), order)
    released = columns.released.simpleString()
    plan = StreamPlan.settle(
        filter,
        kind,
        lateness=lateness,
        groups=groups,
        order=order,
        heartbeat=heartbeat,
        schema=released,
    )
    return plan, columns


def _check_stream(dataframe: DataFrame, groups: int) -> None:
    if not getattr(dataframe, "isStreaming", False):
        raise InputError("this is no streaming DataFrame; use `pac.spark.protect` for a table")
    if any("spark.watermarkDelayMs" in field.metadata for field in dataframe.schema.fields):
        raise InputError("the stream has a watermark already; leave it out, and give `lateness`")
    if type(groups) is not int or not 0 < groups < 2**31:
        raise InputError("`groups` has to be a whole number above 0")


def _decided(lines: DataFrame, plan: StreamPlan) -> DataFrame:
    """Address the rows, set the watermark, and run each group with its state."""
    addressed = from_arrow_schema(ADDRESSED)
    watermarked = (
        lines.mapInArrow(partial(address_partition, plan), addressed)
        .withColumn("moment", sql.timestamp_millis("milliseconds"))
        .withWatermark("moment", f"{plan.lateness} milliseconds")
    )
    # Spark has now taken the watermark from this column. It would go on to discard the late rows
    # by it, which the groups are to count and keep.
    never_late = sql.lit(None).cast("timestamp")
    moment = never_late.alias("moment", metadata=watermarked.schema["moment"].metadata)
    return (
        watermarked.select(*ADDRESSED.names, moment)
        .groupBy("group")
        .applyInPandasWithState(
            partial(run_group, plan),
            OUTPUT_SCHEMA,
            STATE_SCHEMA,
            "append",
            GroupStateTimeout.EventTimeTimeout,
        )
    )


def _counted(output: DataFrame) -> DataFrame:
    """Report the sums of the groups' counts in each micro-batch's progress."""
    line = sql.when(sql.col("kind") == COUNTED, sql.col("line"))
    sums = {name: sql.sum(sql.get_json_object(line, f"$.{name}").cast("long")) for name in COUNTS}
    return output.observe(
        METRICS, *(sql.coalesce(total, sql.lit(0)).alias(name) for name, total in sums.items())
    )


def _notices(plan: StreamPlan, filter: Filter, order: str | None) -> list[str]:
    reader = stream_of(filter).reader
    clock = reader.times.clock
    period = clock.duration(int(plan.period / plan.timeline.tick))
    notices = [
        f"an event is held until the watermark is {clock.duration(plan.hold)} past its new time, "
        f"and then until the next period starts; a period lasts {period}"
    ]
    if order is None:
        notices.append("without `order`, all of a key's events with the same time are rejected")
    if not plan.has_heartbeat:
        notices.append(
            "without `heartbeat`, events move the watermark, so on a quiet stream the "
            "micro-batches show in which periods the input had one"
        )
    if not reader.layout.key:
        notices.append("there is no key, so one core does all the work")
    return notices
