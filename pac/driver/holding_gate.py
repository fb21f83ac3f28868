"""The gate of a live stream under a trailing negation, where a decision waits for blockers."""

import math
from bisect import bisect_left
from collections import deque
from dataclasses import dataclass, field

from pac.driver.config import DriverConfig
from pac.driver.edit_log import EditLog
from pac.driver.past import forget_distant
from pac.driver.saved_state import SavedState, events_of
from pac.gate import OnlineMatcher
from pac.model.stream import Event

Released = list[tuple[str, Event]]
"""Events with their keys, in the order of release."""


@dataclass
class _Key:
    matcher: OnlineMatcher
    position: int = 0
    """How many of its events have passed."""
    passed: deque[Event] = field(default_factory=deque)
    """Those of them that can still share a window with a later one."""
    held: deque[Event] = field(default_factory=deque)


class HoldingGate:
    """Takes the driver's final events in their order, and decides them as `admitted` would.

    An event that would complete a match waits until a blocker follows or its time is up. The later
    events of all keys wait behind it, so that the release stays in order of time. So do the
    earlier ones at its tick, so that each tick is released at once.
    """

    def __init__(self, config: DriverConfig, edits: EditLog) -> None:
        self._cadence, self._edits = config.cadence, edits
        self._matcher = OnlineMatcher(config.policy.hard, config.policy.window)
        self._longest_wait = config.longest_wait or 0
        self._keys: dict[str, _Key] = {}
        self._order: deque[str] = deque()
        """The key of each held event."""
        self._tied: Released = []
        """The events that have passed, at the tick of the first held one."""
        self._settled: set[tuple[str, int]] = set()
        """The key and id of each event that the patterns before a hand-over were sure to pass."""
        self._complete_before = -math.inf

    def release(self, final: Released, complete_before: float) -> Released:
        """Take more final events, and return those that pass. None will follow before that tick."""
        if complete_before < math.inf:
            self._complete_before = complete_before
        for name, event in final:
            self._key(name).held.append(event)
            self._order.append(name)
        released, self._tied = self._tied, []
        while self._order:
            key = self._keys[self._order[0]]
            event = key.held.popleft()
            if self._passes(self._order[0], event):
                self._note_passed(key, event)
                released.append((self._order[0], event))
            elif event.time + self._longest_wait < complete_before:
                self._edits.withheld.append(event.id)
            else:
                key.held.appendleft(event)
                whole = bisect_left(released, event.time, key=lambda entry: entry[1].time)
                released, self._tied = released[:whole], released[whole:]
                break
            self._order.popleft()
        return released

    def known_keys(self) -> set[str]:
        return set(self._keys)

    def forget_keys(self, span: int) -> None:
        """Forget the keys that hold nothing, and whose events lie over a span before any new."""
        before = self._complete_before - span
        self._keys = {
            name: key
            for name, key in self._keys.items()
            if key.held or (key.passed and key.passed[-1].time >= before)
        }

    def save(self) -> SavedState:
        keys = {name: [k.position, list(k.passed), list(k.held)] for name, k in self._keys.items()}
        if_any = {"tied": list(self._tied), "settled": sorted(self._settled)}
        return {"keys": keys, "order": list(self._order)} | {n: v for n, v in if_any.items() if v}

    def restore(self, saved: SavedState) -> None:
        self._order = deque(saved["order"])
        self._tied = [(name, Event(*event)) for name, event in saved.get("tied", ())]
        self._settled = {(name, id) for name, id in saved.get("settled", ())}
        for name, (position, passed, held) in saved["keys"].items():
            key = self._key(name)
            key.position, key.held = position - len(passed), deque(events_of(held))
            for event in events_of(passed):
                key.matcher.completes(event.type, event.time, key.position, withhold=False)
                self._note_passed(key, event)

    def _key(self, name: str) -> _Key:
        if name not in self._keys:
            self._keys[name] = _Key(self._matcher.empty_copy())
        return self._keys[name]

    def _passes(self, name: str, event: Event) -> bool:
        key, is_settled = self._keys[name], (name, event.id) in self._settled
        self._settled.discard((name, event.id))
        completed = key.matcher.completes(
            event.type,
            event.time,
            key.position,
            withhold=not is_settled,
            later=lambda: ((each.type, each.time) for each in key.held),
        )
        return is_settled or not completed

    def _note_passed(self, key: _Key, event: Event) -> None:
        key.position += 1
        key.passed.append(event)
        forget_distant(key.passed, self._cadence)
