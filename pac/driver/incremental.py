"""Drive a mechanism over events as they arrive, and release them in time order across keys."""

import heapq
from dataclasses import replace

from pac.driver.lane import Lane
from pac.driver.ledger import Ledger
from pac.driver.setup import Setup
from pac.model.errors import InputError
from pac.model.plugin import Edit, Step
from pac.model.stream import Event

Released = list[tuple[str, Event]]
"""Events with their keys, in the order of release."""


class Driver:
    """The incremental driver. With `keyed=False`, every event has the key ""."""

    def __init__(self, setup: Setup, *, keyed: bool = True) -> None:
        self.ledger = Ledger()
        self._setup, self._keyed = _sparing(setup) if setup.spares_other_types else setup, keyed
        self._lanes: dict[str, Lane] = {}
        self._now: int | None = None
        self._pushed = 0
        # Heaps. An entry of the first two is stale once its lane gives another answer.
        self._due: list[tuple[int, str]] = []
        self._undecided: list[tuple[int, str]] = []
        self._final: list[tuple[int, int, str, Event]] = []
        cadence = setup.cadence
        adds_early = setup.mechanism.adds and cadence and cadence.by == "time"
        self._slack = setup.sway + (cadence.length if cadence and adds_early else 0)

    def push(self, type: str, time: int, key: str = "") -> Released:
        """Take the next event, and return those that can be released now."""
        if key and not self._keyed:
            raise InputError(f"the stream has no keys, but an event has the key {key!r}")
        self._move_clock(time)
        if key not in self._lanes:
            self._lanes[key] = Lane(self._setup, key, self.ledger)
        self._lanes[key].push([Event(self._pushed, type, time, time)])
        self._pushed += 1
        self._advance_lane(key, time)
        return self.advance(time)

    def advance(self, now: int) -> Released:
        """Learn that no further event lies before `now`, and return what that releases."""
        self._move_clock(now)
        while self._due and self._due[0][0] <= now:
            due, key = heapq.heappop(self._due)
            if self._lanes[key].due_time == due:
                self._advance_lane(key, now)
        while self._undecided:
            earliest, key = self._undecided[0]
            if self._lanes[key].earliest == earliest:
                now = min(now, earliest)
                break
            heapq.heappop(self._undecided)
        # A single key guards its own order, but no key's floor binds another.
        return self._release(now - self._slack if self._keyed else None)

    def flush(self) -> Released:
        """Learn that the stream has ended, and return all that is left."""
        for key, lane in self._lanes.items():
            self._queue(key, lane.flush())
        return self._release(None)

    def _move_clock(self, time: int) -> None:
        if self._now is not None and time < self._now:
            raise InputError(f"time ran backwards, from tick {self._now} to tick {time}")
        self._now = time

    def _advance_lane(self, key: str, now: int) -> None:
        lane = self._lanes[key]
        self._queue(key, lane.advance(now))
        for heap, time in (self._due, lane.due_time), (self._undecided, lane.earliest):
            if time is not None:
                heapq.heappush(heap, (time, key))

    def _queue(self, key: str, events: list[Event]) -> None:
        for event in events:
            heapq.heappush(self._final, (event.time, event.id, key, event))

    def _release(self, before: int | None) -> Released:
        released = []
        while self._final and (before is None or self._final[0][0] < before):
            released.append(heapq.heappop(self._final)[2:])
        return released


def _sparing(setup: Setup) -> Setup:
    """Keep other types out of the steps, as a run in bulk does, so that the work is the same."""

    def named(events: tuple[Event, ...]) -> tuple[Event, ...]:
        return tuple(event for event in events if event.type in setup.policy.types)

    def decide(step: Step) -> Edit:
        return setup.decide(replace(step, past=named(step.past), open=named(step.open)))

    return replace(setup, decide=decide)
