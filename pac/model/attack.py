"""What an attack is, what it knows, and what it is asked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal, NamedTuple, Self

import numpy as np

from pac.model.errors import InputError
from pac.model.parameters import Parameters
from pac.model.pattern import Pattern
from pac.model.stream import Floats, Ints, Mask, Stream, ranges
from pac.model.tick_policy import TickPolicy
from pac.model.window import Window

COUNT_WINDOWS = (
    "count windows move with every drop, so they cannot be attacked; use a time window or WITHIN"
)
_TICKS = np.iinfo(np.int64)


@dataclass(frozen=True, eq=False)
class Windows:
    """Window i covers the ticks from `start[i]` up to `stop[i]` of the key `key[i]`."""

    key: Ints
    start: Ints
    stop: Ints

    @classmethod
    def of(cls, stream: Stream, policy: TickPolicy) -> Self:
        """The time windows that hold an event or, if the policy has no window, the keys."""
        return cls._cut(stream, policy.window)

    @classmethod
    def for_pattern(cls, stream: Stream, policy: TickPolicy, pattern: Pattern) -> Self:
        """As many of the policy's windows as fit side by side, or else what the WITHIN suggests."""
        if window := policy.window:
            window = replace(window, hop=window.hop * -(-window.size // window.hop))
        elif pattern.within is not None:
            # Each match then lies wholly in one of them.
            window = Window("time", max(1, 2 * pattern.within), max(1, pattern.within))
        return cls._cut(stream, window)

    @classmethod
    def _cut(cls, stream: Stream, window: Window | None) -> Self:
        if window is None:
            keys = np.unique(stream.key)
            return cls(keys, np.full(len(keys), _TICKS.min), np.full(len(keys), _TICKS.max))
        if window.by == "events":
            raise InputError(COUNT_WINDOWS)
        first, stop = window.first(stream.time), window.last(stream.time) + 1
        held = [np.repeat(stream.key, stop - first), ranges(first, stop)]
        keys, numbers = np.unique(held, axis=1)
        return cls(keys, window.start(numbers), window.stop(numbers))

    def __len__(self) -> int:
        return len(self.key)

    @property
    def are_keys(self) -> bool:
        return bool((self.start == _TICKS.min).any())

    def take(self, which: Mask) -> Self:
        return replace(self, key=self.key[which], start=self.start[which], stop=self.stop[which])

    def widened(self, ticks: int) -> Self:
        """With so many more ticks at each end."""
        ticks *= not self.are_keys
        return replace(self, start=self.start - ticks, stop=self.stop + ticks)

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


class Examples(NamedTuple):
    """What the mechanism made of the history, and which of its windows had held a pattern."""

    release: Stream
    windows: Windows
    held: Mask


MarkKind = Literal["row order", "spelling", "kept column"]


class Mark(NamedTuple):
    """A way in which some rows of a file stand out."""

    kind: MarkKind
    words: str
    """What those rows do, as in "lie at the edge of their tied rows"."""
    strength: Floats
    """For each event, by its id. It is 0 for one that does not stand out."""


class File(NamedTuple):
    """What a written release shows beyond the keys, types and times of its events."""

    marks: tuple[Mark, ...] = ()
    values: tuple[Floats, ...] = ()
    """The further columns as numbers, for each event by its id."""


NO_FILE = File()


def _no_examples(pattern: Pattern) -> Examples:
    raise InputError("this attack learns from examples, which only an audit gives it")


@dataclass(frozen=True, kw_only=True)
class Knowledge:
    """An attacker's background knowledge."""

    policy: TickPolicy
    history: Stream
    """Unprotected events, from which to take the arrival statistics."""
    examples: Callable[[Pattern], Examples] = _no_examples
    file: File = NO_FILE
    """For the release and for the examples alike. It is empty if no file was written."""


Suspect = Callable[[Stream, Windows, Pattern], Floats]
"""Scores, for each window of a release, the suspicion that its input held a private pattern."""


@dataclass(frozen=True, kw_only=True)
class Attack:
    """A way to find hidden matches. `build(knowledge, **params)` returns a `Suspect`."""

    build: Callable[..., Suspect]
    threshold: float = 0.5
    """It accuses the windows that score above this."""
    citation: str = ""
    tells: str = ""
    """What gives a window away if the attack works, in words for `pac audit`."""

    @cached_property
    def parameters(self) -> Parameters:
        return Parameters(self.build, after=1)

    def given(self, params: Mapping[str, object]) -> Self:
        """The attack with its own parameters set."""
        return replace(self, build=partial(self.build, **self.parameters.checked(params)))


def attack(
    *, threshold: float = 0.5, citation: str = "", tells: str = ""
) -> Callable[[Callable[..., Suspect]], Attack]:
    """Declare a `build` function as an `Attack`."""
    return lambda build: Attack(build=build, threshold=threshold, citation=citation, tells=tells)
