"""Define what a mechanism that decides a whole log at once is shown, and what it answers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

from pac.model.parts import Parts
from pac.model.stream import Ints, Stream

Map = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]


@dataclass(frozen=True, kw_only=True)
class WholeLog:
    """All the events of all keys, in place of a `Step`."""

    stream: Stream
    seed: int
    """The seed for every random choice."""
    map: Map = map
    """Works like `map`, but may share the items among processes."""


ADDED = -1


@dataclass(frozen=True)
class LogEdit:
    """The answer to a `WholeLog`: the events to release, as columns. All others are dropped."""

    row: Ints
    """Each event's row in the stream, or `ADDED`."""
    key: Ints
    type: Ints
    time: Ints
    """Each event's new tick. Epsilon does not bound it, but the causal rules hold."""
    _: KW_ONLY
    doubt: float = 0.0
    """The doubt that the release is meant to leave. `protect` fails if it leaves less."""
    qos_bound: float | None = None
    """The most QoS that the mechanism's program allows, before it is rounded to whole units."""
    notices: tuple[str, ...] = ()


DecideLog = Callable[[WholeLog], LogEdit]


class LogPart(NamedTuple):
    """All the events of some keys. Each part of a log has the same `type_names`."""

    stream: Stream
    key_numbers: Ints
    """The index that each of its keys has in the whole log's stream. They rise."""


@runtime_checkable
class DecidesInParts(Protocol):
    """A `DecideLog` that does not need all events in one process."""

    def in_parts(self, parts: Parts[LogPart], seed: int, map: Map = map) -> Parts[LogEdit]:
        """Return each part's share of the edit that the whole log would get."""
