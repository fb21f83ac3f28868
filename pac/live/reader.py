"""Read the time, the type and the key of a live stream's events, as `Log` does for a table."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

from pac.io.cells import KEY_SEPARATOR, Record, cell_texts, is_nested, quoted_key_part
from pac.io.json_text import dump
from pac.io.lifecycle import transition_of
from pac.io.times.single.choose import time_format
from pac.live.layout import NOT_A_MAPPING, RecordLayout
from pac.live.released_fields import Events, ReleasedFields
from pac.live.type_mapper import TypeMapper
from pac.model.errors import RejectedError
from pac.model.policy import PartialPolicy

_BAD_KEY = "its key is empty or nested"
_NESTED_TYPE = "its type is nested; name a field in it by its path in `columns.type`"


class Batch(NamedTuple):
    """Some events, as columns. A record holds the fields of an event that are released."""

    ticks: Sequence[int]
    types: Sequence[str]
    keys: Sequence[str]
    records: Sequence[Record]

    def only(self, wanted: Sequence[bool]) -> "Batch":
        return Batch._make(list(compress(column, wanted)) for column in self)


class RecordReader:
    """Reads events that have the layout of a stream's first one."""

    def __init__(
        self,
        layout: RecordLayout,
        policy: PartialPolicy,
        *,
        keep: Sequence[str],
        keep_all: bool,
        known_types: Iterable[str],
        notify: Callable[[str], None],
    ) -> None:
        self.layout, self.lifecycle = layout, policy.lifecycle
        self.roles = layout.roles(policy)
        self.times = time_format(layout.time, layout.first_time, policy)
        self._types = TypeMapper(layout, policy, known_types)
        self.fields = ReleasedFields(
            layout, policy, tested=self._types.tested, keep=keep, keep_all=keep_all, notify=notify
        )

    def read(self, events: Events) -> Batch | None:
        """Return the events as a batch, or raise a `RejectedError` if any cannot be read.

        Return None if there are several, and one has to come alone: see `ReleasedFields.select`.
        """
        if not all(issubclass(kind, Mapping) for kind in set(map(type, events))):
            raise RejectedError(NOT_A_MAPPING)
        if (selected := self.fields.select(events)) is None:
            return None
        events, records = selected
        ticks = self.times.read(records)
        keys = read_keys(records, self.layout.key)
        own_types = _own_types(records, self.layout.type)
        types = self._types.apply(own_types, records, events, self.fields.unseen)
        return Batch(ticks, types, keys, self.fields.nest_others(records))

    @property
    def shows_transitions(self) -> bool:
        """Whether the release shows which events are starts and which are completions."""
        return not self.lifecycle and self.layout.transition in self.fields.names

    def are_events(self, records: Sequence[Record]) -> list[bool]:
        """Return for each record whether it has the transition that `lifecycle` names."""
        cells = cell_texts([record[self.layout.transition or ""] for record in records])
        return [transition_of(cell) == self.lifecycle for cell in cells]

    def content(self, record: Record) -> str:
        """Return the record without its times, as JSON."""
        times = *self.layout.time, self.layout.end
        return dump({name: cell for name, cell in record.items() if name not in times})

    def added_record(self, type: str, key_fields: Record) -> Record:
        """Return the record of an event that a mechanism adds. It has no time yet."""
        cells = key_fields | {self.layout.type[0]: type}
        if self.lifecycle and self.layout.transition:
            cells[self.layout.transition] = self.lifecycle
        return self.fields.filled_in(cells)

    def retyped_record(self, record: Record, type: str) -> Record:
        """Return a record with a new type, and without the values that could show its old one."""
        cells = {name: record[name] for name in self.roles.beside_type}
        return self.fields.filled_in(cells | {self.layout.type[0]: type})


def read_keys(records: list[Record], names: list[str]) -> list[str]:
    if not names:
        return [""] * len(records)
    columns = [_plain_texts(records, name, _BAD_KEY) for name in names]
    if not all(map(all, columns)):
        raise RejectedError(_BAD_KEY)
    if len(columns) == 1:
        return columns[0]
    rows = zip(*columns, strict=True)
    return [KEY_SEPARATOR.join(map(quoted_key_part, parts)) for parts in rows]


def _own_types(records: list[Record], names: list[str]) -> list[str]:
    """Return each event's type before the policy's rules are applied."""
    columns = [_plain_texts(records, name, _NESTED_TYPE) for name in names]
    if len(columns) == 1:
        return columns[0]
    return [" ".join(parts).strip() for parts in zip(*columns, strict=True)]


def _plain_texts(records: list[Record], name: str, if_nested: str) -> list[str]:
    """Return one field of each record as text, or reject the records if one is nested."""
    cells = [record[name] for record in records]
    texts = cell_texts(cells)
    if any(text.startswith(("[", "{")) for text in set(texts)) and any(map(is_nested, cells)):
        raise RejectedError(if_nested)
    return texts
