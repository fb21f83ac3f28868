"""Turn the saved state of a `Driver` into that of one with other patterns.

Every event keeps the time that it has been given, and what is final stays final. The new driver
looks at all undecided events afresh.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import Any

from pac.driver.config import DriverConfig
from pac.driver.saved_state import SavedState, events_of
from pac.gate.outer_negation import Placed, sure_events
from pac.model.hierarchy import variants
from pac.model.negation_mixes import last_steps
from pac.model.stream import Event, stream_order

_NEW_LANE = {"released": 0, "added": 0, "newest": -1, "last_time": None, "order": (), "open": ()}


@dataclass(frozen=True)
class DriverHandOver:
    old: DriverConfig
    new: DriverConfig
    event_type: Callable[[Event], str]
    """Returns the type that an event has under the new patterns, whose conditions may differ."""
    new_type: Callable[[str], str]
    """The same for the type that a retyped event had."""

    def state(self, saved: SavedState) -> SavedState:
        """Return the state for the new driver."""
        quiet = {
            key: {"past": past, "waiting": rest} for key, (past, rest) in saved["calm"].items()
        }
        lanes = {key: _NEW_LANE | lane for key, lane in (quiet | saved["lanes"]).items()}
        final = list(self._take_back_unseen(saved["final"], lanes))
        state = saved | {
            "calm": {},
            "lanes": {key: self._lane(lane, saved["now"]) for key, lane in lanes.items()},
            "final": [(key, *self._retyped([event])) for key, event in final],
        }
        if self.new.mechanism.adds or self.new.max_move > self.old.max_move:
            state["floor"] = _floor(state)
        if "gate" in saved:
            state["gate"] = self._same_gate(saved["gate"])
        elif self.new.longest_wait is not None:
            state["gate"] = self._first_gate(state)
        return state

    def _retyped(self, rows: Any) -> list[Event]:
        return [event._replace(type=self.event_type(event)) for event in events_of(rows)]

    def _take_back_unseen(
        self, final: list[Any], lanes: dict[str, SavedState]
    ) -> Iterator[tuple[str, Event]]:
        """Yield the final events, but make those wait again that may have passed undecided ones.

        A driver that `ignores_other_types` makes such events final at once.
        """
        for key, row in final:
            event, lane = Event(*row), lanes.get(key)
            if lane and self.old.ignores_other_types and event.type not in self.old.policy.types:
                past = events_of(lane["past"][-1:])
                if not past or stream_order(past[0]) < stream_order(event):
                    lane["waiting"] = [*lane["waiting"], event]
                    continue
            yield key, event

    def _lane(self, lane: SavedState, now: int) -> SavedState:
        """Return the state of a `KeyDriver` that remembers no conflict and no spent work."""
        state = lane | {name: self._retyped(lane[name]) for name in ("past", "open", "waiting")}
        state["retyped"] = [(id, self.new_type(type)) for id, type in lane.get("retyped", ())]
        state["allowance"] = 0, 0, False
        state["conflicts"] = {"scanned": None, "asked": []}
        if self.new.policy.counts_events:
            return state
        events = sorted([*state["open"], *state["waiting"]], key=stream_order)
        constrained = {*chain(*lane["order"]), *dict(lane.get("retyped", ()))}
        count = _count_to_last_edit(events, constrained)
        opened = events[:count]
        return state | {
            "open": opened,
            "waiting": events[count:],
            "closed": self._closed(opened, now),
        }

    def _closed(self, opened: list[Event], now: int) -> int | None:
        """Return the last window to count as closed, such that the next step sees these events."""
        cadence = self.new.cadence
        if not (opened and cadence):
            return None
        seen = max(max(min(event.time, now - 1), event.input_time) for event in opened)
        return cadence.first(max(opened[0].time, seen - (self.new.delay or 0))) - 1

    def _first_gate(self, state: SavedState) -> SavedState:
        """Return the state of a new `HoldingGate`. The final events have passed the keys' gates."""
        final = {(key, event.id) for key, event in state["final"]}
        keys = {}
        for key, lane in state["lanes"].items():
            written = [event for event in lane["past"] if (key, event.id) not in final]
            keys[key] = [lane["released"] - len(lane["past"]) + len(written), written, []]
        return {"keys": keys, "order": [], "settled": sorted(final)}

    def _same_gate(self, gate: SavedState) -> SavedState:
        """Return the state of a `HoldingGate`, which still passes the blockers it relied on."""
        hard = self.old.policy.hard
        steps = {type for pattern in hard for each in variants(pattern) for type in each.types}
        settled, keys = set(map(tuple, gate.get("settled", ()))), {}
        for key, (position, passed, held) in gate["keys"].items():
            events = events_of([*passed, *held])
            placed = (Placed(event.time, n, event.type) for n, event in enumerate(events))
            sure = (each.position for each in sure_events(placed, steps, last_steps(hard)))
            settled.update((key, events[n].id) for n in sure if n >= len(passed))
            keys[key] = [position, self._retyped(passed), self._retyped(held)]
        tied = [(key, *self._retyped([event])) for key, event in gate.get("tied", ())]
        return gate | {"keys": keys, "tied": tied, "settled": sorted(settled)}


def _floor(state: SavedState) -> int | None:
    """Return a tick after all that has been released, for a driver that can reach further back."""
    if state["now"] is None:
        return None
    lanes = state["lanes"].values()
    first = min([state["now"], *(e.time for lane in lanes for e in lane["open"] + lane["waiting"])])
    return int(first if state["floor"] is None else max(first, state["floor"]))


def _count_to_last_edit(events: list[Event], constrained: set[int]) -> int:
    """Count the leading events, after which all are still as they arrived, and in that order."""
    count = 0
    for index, event in enumerate(events):
        if event.time != event.input_time or event.id < 0 or event.id in constrained:
            count = index + 1
    newest = max(map(attrgetter("id"), events[:count]), default=-1)
    return count + sum(event.id < newest for event in events[count:])


def unreleased_times(saved: SavedState) -> Iterator[int]:
    """Yield the time of each event that the driver with this state has not released."""
    gate = saved.get("gate", {"keys": {}})
    rows = chain(
        (event for _, event in [*saved["final"], *gate.get("tied", ())]),
        *(waiting for _, waiting in saved["calm"].values()),
        *([*lane["open"], *lane["waiting"]] for lane in saved["lanes"].values()),
        *(held for *_, held in gate["keys"].values()),
    )
    return (Event(*row).time for row in rows)
