"""Read a partition's rows of a micro-batch, and address each one to its group of keys.

A mechanism's random choices follow from the seed and from each event's number in the whole stream.
So if there is a seed, every group also gets a *census* of all events, by which it numbers its own.
"""

import zlib
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pac.io.json_text import parse, parse_flat_lines
from pac.live.stream import LiveStream
from pac.spark.streaming.placement import label_of
from pac.spark.streaming.plan import StreamPlan
from pac.spark.streaming.state import CENSUS, pack_rows
from pac.spark.streaming.timeline import NO_WATERMARK

BAD_TIME = "its time is missing or out of range"
NOT_JSON = "it has a name twice, or text that is not Unicode"

ADDRESSED = pa.schema(
    {
        "group": pa.int32(),
        "time": pa.int64(),
        "order": pa.string(),
        "key": pa.string(),
        "line": pa.string(),
        "reason": pa.string(),
        "census": pa.binary(),
        "milliseconds": pa.int64(),
    }
)
"""An event, or a row with the `reason` why it is none, or, without a `line`, a census."""


def address(rows: pa.RecordBatch, plan: StreamPlan, stream: LiveStream) -> pa.Table:
    """Return rows with the columns of `StreamColumns.as_lines` as rows of `ADDRESSED`.

    Group 0 gets a row from every micro-batch, so it has a state from the first one on, by which it
    refuses other settings. A micro-batch could otherwise reach only groups that have no state yet.
    """
    beats = rows.filter(rows["is_heartbeat"])
    rows = rows.filter(pc.invert(rows["is_heartbeat"]))
    keys, reasons = _keys_and_reasons(rows, stream)
    cells = {
        "group": [label_of(zlib.crc32(key.encode()) % plan.groups) for key in keys],
        **{name: rows[name] for name in ("time", "order", "line")},
        "key": keys,
        "reason": reasons,
        "census": pa.nulls(len(rows), pa.binary()),
        "milliseconds": np.full(len(rows), NO_WATERMARK),
    }
    addressed = pa.table(cells, ADDRESSED)
    is_event = pc.equal(addressed["reason"], "")
    # If events moved the watermark too, the micro-batches would depend on their true times.
    times = beats["milliseconds"] if plan.has_heartbeat else rows["milliseconds"].filter(is_event)
    census = addressed.filter(is_event).select(CENSUS.names)
    common = {
        **dict.fromkeys(["order", "key", "line", "reason"], ""),
        "time": 0,
        "census": pack_rows(census) if plan.takes_census else None,
        "milliseconds": pc.max(times).as_py() or NO_WATERMARK,
    }
    groups = map(label_of, range(plan.groups if plan.takes_census else 1))
    extra = pa.Table.from_pylist([common | {"group": group} for group in groups], ADDRESSED)
    return pa.concat_tables([addressed, extra])


def _keys_and_reasons(rows: pa.RecordBatch, stream: LiveStream) -> tuple[list[str], list[str]]:
    """Return each row's key as a filter reads it, and the reason why it is no event, or ""."""
    records, has_time = parsed(rows["line"].to_pylist()), rows["has_time"].to_pylist()
    keys = [""] * len(rows)
    reasons = [NOT_JSON if timed else BAD_TIME for timed in has_time]
    readable = {n: each for n, each in enumerate(records) if each is not None and has_time[n]}
    for n, (key, reason) in zip(readable, stream.screen([*readable.values()]), strict=True):
        keys[n], reasons[n] = key, reason
    return keys, reasons


def parsed(lines: list[str]) -> list[Any]:
    """Return each line's object, or None if it has none."""
    return parse_flat_lines("\n".join([*lines, ""])) or list(map(_object_in, lines))


def _object_in(line: str) -> Any:
    try:
        return parse(line)
    except ValueError:
        return None
