"""Store one group's state in Spark's checkpoint, and refuse one that other settings saved."""

import json
import zlib
from typing import Any, NamedTuple

import pyarrow as pa

from pac.io.json_text import dump, parse
from pac.live.settings import FilterSettings, changed_setting
from pac.model.errors import InputError

STATE_FORMAT = 2
"""Format 1 had other labels for its groups, and Spark cannot move a state to another label."""
STATE_SCHEMA = "format INT, settings STRING, now LONG, waiting BINARY, census BINARY, filter BINARY"
"""Spark refuses a checkpoint with another schema, so later formats have to fit this one."""

_PLACE = {"time": pa.int64(), "order": pa.string(), "key": pa.string()}
"""The columns by which a stream's events are sorted."""
WAITING = pa.schema(_PLACE | {"line": pa.string()})
CENSUS = pa.schema(_PLACE | {"group": pa.int32()})


class GroupState(NamedTuple):
    """The state of one group of keys. It is confidential: it has the seed and the held events."""

    format: int
    settings: str
    now: int
    """The rounded watermark up to which the filter has had its events."""
    waiting: bytes
    """The events from then on, as an Arrow stream."""
    census: bytes
    """The same for the events of all groups, if there is a seed."""
    filter: bytes
    """Compressed JSON: the filter's state, the events that it released before their turn, and the
    number of the next event."""

    def require_same(self, settings: str, of_filter: FilterSettings) -> None:
        """Refuse a state of another format, or one that was saved under other settings."""
        if self.format != STATE_FORMAT:
            raise InputError(
                f"the checkpoint has the format {self.format}, which this version cannot read"
            )
        if self.settings != settings:
            saved = json.loads(self.settings)
            of_filter.require_same(saved["filter"])
            for setting, value in json.loads(settings)["query"].items():
                if saved["query"][setting] != value:
                    raise changed_setting(setting)


def pack_rows(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_table(rows.combine_chunks())
    return bytes(sink.getvalue())


def unpack_rows(packed: bytes) -> pa.Table:
    return pa.ipc.open_stream(packed).read_all()


def pack_json(value: dict[str, Any]) -> bytes:
    return zlib.compress(dump(value).encode(), 1)


def unpack_json(packed: bytes) -> dict[str, Any]:
    return parse(zlib.decompress(packed).decode())
