"""Tell when a key's closing window holds a private match that needs the mechanism."""

from collections import deque
from collections.abc import Iterable
from itertools import dropwhile

from pac.driver.setup import Setup
from pac.gate import Watch
from pac.model.pattern import Pattern
from pac.model.stream import Event


class Conflicts:
    """Scans each open event once, and remembers the matches that the mechanism chose to leave.

    Overlapping windows would otherwise put the same match to it again and again.
    """

    def __init__(self, setup: Setup) -> None:
        self._watch = Watch(setup.policy.sensitive, setup.policy.window)
        self._window = setup.policy.window
        self._scanned: int | None = None
        self._asked: dict[int, set[Pattern]] = {}

    def any_new(self, past: deque[Event], open: list[Event], due: int, position: int) -> bool:
        """Whether one of the first `due` open events completes a match that is new."""
        if self._scanned is None:
            self._watch.reset()
            for place, event in self._in_reach(past, open, position):
                self._watch.completes(event.type, event.time, place, withhold=False)
            self._scanned = 0
        new = False
        for place, event in enumerate(open[self._scanned : due], position + self._scanned):
            for pattern in self._watch.completes(event.type, event.time, place, withhold=False):
                asked = self._asked.setdefault(event.id, set())
                new |= pattern not in asked
                asked.add(pattern)
        self._scanned = max(self._scanned, due)
        return new

    def _in_reach(
        self, past: deque[Event], open: list[Event], position: int
    ) -> Iterable[tuple[int, Event]]:
        """The final events, with their positions, that share a window with an open one."""
        placed, window = enumerate(past, position - len(past)), self._window
        if not (window and window.by == "time" and open):
            return placed
        start = window.start(window.first(open[0].time))
        return dropwhile(lambda item: item[1].time < start, placed)

    def restart(self) -> None:
        """The events have changed, so the scan has to begin again."""
        self._scanned = None

    def forget_hard(self) -> None:
        """The mechanism hid the hard matches, so any that turns up from now on is new."""
        soft = {id: {p for p in patterns if not p.hard} for id, patterns in self._asked.items()}
        self._asked = {id: patterns for id, patterns in soft.items() if patterns}

    def forwarded(self, events: list[Event]) -> None:
        if self._scanned is not None:
            self._scanned -= len(events)
        if self._asked:
            for event in events:
                self._asked.pop(event.id, None)
