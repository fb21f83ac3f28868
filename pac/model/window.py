"""The arithmetic of tumbling, hopping and sliding windows."""

from dataclasses import dataclass
from typing import Literal, TypeVar

from pac.model.stream import Ints

Place = TypeVar("Place", int, Ints)


@dataclass(frozen=True)
class Window:
    """Window k covers the places [k * hop, k * hop + size): ticks, or positions within a key.

    `size` and `hop` count in `1 / parts` of a place, so that 36-hour windows over whole days
    are exact.
    """

    by: Literal["time", "events"]
    size: int
    hop: int
    parts: int = 1

    @property
    def length(self) -> int:
        """The most places that one window holds."""
        return -(-self.size // self.parts)

    def start(self, index: Place) -> Place:
        return -(-index * self.hop // self.parts)

    def stop(self, index: Place) -> Place:
        return -(-(index * self.hop + self.size) // self.parts)

    def first(self, place: Place) -> Place:
        """The first window that ends after a place. Count windows begin with window 0."""
        index = (place * self.parts - self.size) // self.hop + 1
        return index * (index > 0) if self.by == "events" else index

    def last(self, place: Place) -> Place:
        """The last window that starts at or before a place."""
        return place * self.parts // self.hop

    def reach(self, place: Place) -> Place:
        """The first later place that shares no window with this one."""
        return self.stop(self.last(place))
