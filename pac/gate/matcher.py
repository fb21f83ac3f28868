"""Decide, for one event after another, whether it completes a private match.

A pattern is followed as all its variants, each of which is a sequence with one type at each step.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pac.gate.outer_negation import Placed, is_unblocked, sure_events
from pac.gate.partial import NOTHING, PartialMatches, in_reach
from pac.gate.plain import PlainMatches, is_plain, steps_of
from pac.model.hierarchy import variants
from pac.model.language.syntax import ANY_TYPE
from pac.model.pattern import Pattern, blocking_types, has_outer_negation
from pac.model.window import Window

Later = Callable[[], Iterable[tuple[str, int]]]
"""Gives the type and the time of each of the key's next events, as far as they are final."""


class _Variant(NamedTuple):
    number: int
    sequence: Pattern
    pattern: Pattern


class OnlineMatcher:
    """Follows one key's events, in stream order, through some private patterns."""

    def __init__(self, patterns: Iterable[Pattern], window: Window | None) -> None:
        self._window = window
        split = [(sequence, pattern) for pattern in patterns for sequence in variants(pattern)]
        self._plain_steps = steps_of(each for each in split if is_plain(each[0]))
        self._by_type: dict[str, list[_Variant]] = {}
        """By type, the other variants in which it fills a step or blocks."""
        for number, (sequence, pattern) in enumerate(split):
            for type in () if is_plain(sequence) else {*sequence.types, *blocking_types(sequence)}:
                self._by_type.setdefault(type, []).append(_Variant(number, sequence, pattern))
        if on_any := self._by_type.get(ANY_TYPE):
            self._by_type = {
                t: list({v.number: v for v in own + on_any}.values())
                for t, own in self._by_type.items()
            }
        self.types = {type for sequence, _ in split for type in sequence.types}
        """The types that fill a step."""
        self._last_steps = {sequence.types[-1] for sequence, _ in split}
        spans = (sequence.within for sequence, _ in split if has_outer_negation(sequence))
        self._memory = max((span or 0 for span in spans), default=None)
        """For how many ticks an event has to stay among the `_recent` ones, if at all."""
        self.reset()

    def empty_copy(self) -> "OnlineMatcher":
        """Return an empty matcher with the same patterns, for another key."""
        # A live stream does this for each new key, and `copy` would take several times as long.
        other = object.__new__(OnlineMatcher)
        vars(other).update(vars(self))
        other.reset()
        return other

    def reset(self) -> None:
        self._plain = PlainMatches(self._plain_steps, self._window)
        self._partial: dict[int, PartialMatches] = {}
        self._recent = None if self._memory is None else deque[Placed]()

    def completes(
        self, type: str, time: int, position: int, *, withhold: bool, later: Later = tuple
    ) -> list[Pattern]:
        """Take the next event, and return the patterns that it completes, once for each variant.

        With `withhold`, an event that completes any is forgotten, as if it had never come. A
        trailing blocker counts only if it is among the `later` events and, with `withhold`, only if
        it is sure to pass in its turn.
        """
        complete: list[Pattern] = []
        concerned = self._by_type and (self._by_type.get(type) or self._by_type.get(ANY_TYPE))
        if not concerned:
            self._plain.take(type, time, position, complete, withhold)
            return complete
        if (recent := self._recent) is not None:
            recent.append(Placed(time, position, type))
            while recent[0].time < time - (self._memory or 0):
                recent.popleft()
        partial = {}
        for number, sequence, pattern in concerned:
            after = self._partial.get(number, NOTHING).after(sequence, type, time, position)
            partial[number] = after
            start = after.starts.get(len(sequence.types))
            if not (start and in_reach(sequence, self._window, start, (time, position))):
                continue
            if recent and has_outer_negation(sequence):
                following = self._following(later, position, only_sure=withhold)
                if not is_unblocked(sequence, self._window, recent, following):
                    continue
            if type in sequence.types:
                complete.append(pattern)
        self._plain.take(type, time, position, complete, withhold)
        if not (complete and withhold):
            self._partial.update(partial)
        elif recent:
            recent.pop()
        return complete

    def _following(self, later: Later, position: int, *, only_sure: bool) -> Iterator[Placed]:
        # Withholding one of these would only bring the others nearer, and keep them in the window.
        placed = (Placed(time, n, type) for n, (type, time) in enumerate(later(), position + 1))
        return sure_events(placed, self.types, self._last_steps) if only_sure else placed
