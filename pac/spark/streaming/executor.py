"""Define the three functions that Spark runs on its executors, one after another."""

from collections.abc import Iterable, Iterator

import pandas as pd
import pyarrow as pa
from pyspark.sql.streaming.state import GroupState as SparkState

from pac.spark.streaming.group import GroupFilter, Output
from pac.spark.streaming.intake import address
from pac.spark.streaming.plan import StreamPlan
from pac.spark.streaming.state import GroupState

_RELEASE_ORDER = "kind", "reason", "tick", "key", "number"
_BATCH_ROWS = 10_000
_MOST_PLANS = 4
_filters: dict[str, GroupFilter] = {}
"""This process's filter for each of the latest plans, since it may take long to unpickle."""


def address_partition(
    plan: StreamPlan, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        yield from address(batch, plan, _filter_of(plan).empty_stream).to_batches()


def run_group(
    plan: StreamPlan, group: tuple[int], rows: Iterable[pd.DataFrame], stored: SparkState
) -> Iterator[pd.DataFrame]:
    """Run one group for one micro-batch, and ask to be called when the next period starts."""
    state = GroupState(*stored.get) if stored.exists else None
    watermark = stored.getCurrentWatermarkMs()
    state, output = _filter_of(plan).step(int(group[0]), state, rows, watermark)
    stored.update(tuple(state))
    # A timeout fires once the watermark is past it.
    stored.setTimeoutTimestamp(state.now + plan.period - 1)
    if output:
        yield pd.DataFrame(output, columns=Output._fields)


def sort_partition(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Put a partition's events in the order of release.

    Spark calls the groups with new rows first, so its own order would show who had an event.
    """
    if batches := list(batches):
        by = [(name, "ascending") for name in _RELEASE_ORDER]
        yield from pa.Table.from_batches(batches).sort_by(by).to_batches(_BATCH_ROWS)


def _filter_of(plan: StreamPlan) -> GroupFilter:
    if plan.id not in _filters:
        if len(_filters) >= _MOST_PLANS:
            del _filters[next(iter(_filters))]
        _filters[plan.id] = GroupFilter(plan)
    return _filters[plan.id]
