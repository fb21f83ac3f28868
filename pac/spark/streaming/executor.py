"""Define the three functions that Spark runs on its executors, one after another."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql.streaming.state import GroupState as SparkState

from pac.spark.streaming.columns import KEEPER
from pac.spark.streaming.group import GroupFilter, Output
from pac.spark.streaming.plan import StreamPlan
from pac.spark.streaming.state import GroupState

_KEEPERS_ROW = {
    "group": KEEPER,
    "time": 0,
    "has_time": False,
    "key": "",
    "order": "",
    "line": "",
    "milliseconds": 0,
}
_RELEASE_ORDER = "kind", "reason", "tick", "key", "number"
_MOST_PLANS = 4
_filters: dict[str, GroupFilter] = {}
"""This process's filter for each of the latest plans, since a mechanism may take long to learn."""


def call_keeper(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Pass a partition's rows on, and add one for the keeper.

    After a restart, a micro-batch could otherwise reach only groups that have no
    state yet, and be committed although its settings are wrong.
    """
    for number, batch in enumerate(batches):
        if not number:
            yield pa.RecordBatch.from_pylist([_KEEPERS_ROW], batch.schema)
        yield batch


def run_group(
    plan: StreamPlan, _: Any, rows: Iterable[pd.DataFrame], stored: SparkState
) -> Iterator[pd.DataFrame]:
    """Run one group for one micro-batch, and ask to be called when the next period starts."""
    if plan.id not in _filters:
        if len(_filters) >= _MOST_PLANS:
            del _filters[next(iter(_filters))]
        _filters[plan.id] = GroupFilter(plan)
    state = GroupState(*stored.get) if stored.exists else None
    state, output = _filters[plan.id].step(state, rows, stored.getCurrentWatermarkMs())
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
        rows = pa.Table.from_batches(batches)
        yield from rows.sort_by([(name, "ascending") for name in _RELEASE_ORDER]).to_batches(10_000)
