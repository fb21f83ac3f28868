"""What an attack is, what it knows, and what it is asked."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pac.model.errors import InputError
from pac.model.pattern import Pattern
from pac.model.stream import Floats, Ints, Stream, ranges
from pac.model.tick_policy import TickPolicy


@dataclass(frozen=True, eq=False)
class Windows:
    """Window i covers the ticks from `start[i]` up to `stop[i]` of the key `key[i]`."""

    key: Ints
    start: Ints
    stop: Ints

    @classmethod
    def of(cls, stream: Stream, policy: TickPolicy) -> Self:
        """The time windows that hold an event or, if the policy has no window, the keys."""
        if policy.counts_events:
            raise InputError("count windows move with every drop, so they cannot be attacked")
        window = policy.window
        if window is None:
            keys, ticks = np.unique(stream.key), np.iinfo(np.int64)
            return cls(keys, np.full(len(keys), ticks.min), np.full(len(keys), ticks.max))
        first, stop = window.first(stream.time), window.last(stream.time) + 1
        held = [np.repeat(stream.key, stop - first), ranges(first, stop)]
        keys, numbers = np.unique(held, axis=1)
        return cls(keys, window.start(numbers), window.stop(numbers))

    def __len__(self) -> int:
        return len(self.key)

    def rows(self, stream: Stream) -> tuple[Ints, Ints]:
        """Where each window starts and stops among a stream's rows."""
        return stream.locate(self.key, self.start), stream.locate(self.key, self.stop)

    def as_keys(self, stream: Stream) -> Stream:
        """A stream in which key i has the events of window i."""
        start, stop = self.rows(stream)
        return replace(
            stream.take(ranges(start, stop)),
            key=np.repeat(np.arange(len(self)), stop - start),
            key_names=tuple(map(str, range(len(self)))),
        )


@dataclass(frozen=True, kw_only=True)
class Knowledge:
    """An attacker's background knowledge."""

    policy: TickPolicy
    history: Stream
    """Unprotected events, from which to take the arrival statistics."""


Suspect = Callable[[Stream, Windows, Pattern], Floats]
"""Scores, for each window of a release, the suspicion that its input held a private pattern."""


@dataclass(frozen=True, kw_only=True)
class Attack:
    """A way to find hidden matches. It accuses the windows that score above `threshold`."""

    build: Callable[[Knowledge], Suspect]
    threshold: float
    citation: str = ""


def attack(
    *, threshold: float, citation: str = ""
) -> Callable[[Callable[[Knowledge], Suspect]], Attack]:
    """Declare a `build` function as an `Attack`."""
    return lambda build: Attack(build=build, threshold=threshold, citation=citation)
