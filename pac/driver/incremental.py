"""Drive a mechanism over events as they arrive, and release them in time order across keys."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from heapq import heappop, heappush

from pac.driver.config import DriverConfig
from pac.driver.edit_log import EditLog
from pac.driver.holding_gate import HoldingGate, Released
from pac.driver.key_driver import KeyDriver
from pac.driver.saved_state import SavedState, events_of
from pac.gate import OnlineMatcher
from pac.model.errors import InputError
from pac.model.stream import Event, unmoved_events

_Entry = tuple[int, str, Event]
"""An event with its time and key in front, so that entries sort in the order of release."""

_IDLE_WINDOWS = 4


class QuietKey:
    """Passes on the events of a key that has no private match, far faster than a `KeyDriver`.

    They wait for their time windows to close, and leave unchanged. The gate's own matcher checks
    each, so that an event that completes a match is never accepted.
    """

    __slots__ = ("_matcher", "_reach", "final", "waiting")

    def __init__(self, matcher: OnlineMatcher, reach: int, past: Iterable[Event] = ()) -> None:
        self._matcher = matcher
        self._reach = reach
        self.final = deque(past)
        self.waiting = deque[Event]()
        for event in self.final:
            matcher.completes(event.type, event.time, 0, withhold=False)

    @property
    def past(self) -> list[Event]:
        """The final events that can still share a window with a later one."""
        self._trim()
        return list(self.final)

    def accept(self, event: Event) -> bool:
        """Take the next event and return True, unless it completes a private match."""
        if self._matcher.completes(event.type, event.time, 0, withhold=True):
            return False
        self.waiting.append(event)
        return True

    def outlasts(self, time: int) -> bool:
        """Trim the past, and return whether any event is waiting or lies at or after `time`."""
        self._trim()
        return bool(self.waiting or (self.final and self.final[-1].time >= time))

    def _trim(self) -> None:
        if final := self.final:
            oldest = final[-1].time - self._reach
            while final[0].time < oldest:
                final.popleft()


class Driver:
    """The incremental driver. With `keyed=False`, every event has the key "".

    A key is *quiet*, and has a `QuietKey`, until it has a private match. It is then *active*, and
    has a `KeyDriver`, until the match is hidden. Under time windows, a key is forgotten once no
    further event could share a match with its last one.
    """

    def __init__(
        self, config: DriverConfig, *, keyed: bool = True, edits: EditLog | None = None
    ) -> None:
        self.edits = edits or EditLog()
        self.pushed = 0
        """How many events have been taken, which is the id of the next."""
        self.now: int | None = None
        """The stream time: no further event lies before this."""
        self._config = config
        self._keyed = keyed
        self._floor: int | None = None
        self._active: dict[str, KeyDriver] = {}
        self._with_new_events: dict[str, None] = {}
        """The active keys that have had events since they last advanced, as an ordered set."""
        self._quiet: dict[str, QuietKey] = {}
        self._unclosed: deque[_Entry] = deque()
        """The events whose windows have not closed, in order of arrival."""
        self._quiet_final: deque[_Entry] = deque()
        """The final events of quiet keys. They come in order of time, so they need no heap."""
        # The next three are heaps. An entry of the first two is stale, and is skipped, once its
        # key's driver gives another time.
        self._due: list[tuple[int, str]] = []
        """For each active key, the time at which its next window closes."""
        self._undecided: list[tuple[int, str]] = []
        """For each active key, the time of its first undecided event."""
        self._final: list[_Entry] = []
        """The other final events, which wait until no event can be released before them."""
        self._next_quiet_check = self._next_forgetting = -math.inf
        self._gate = None if config.longest_wait is None else HoldingGate(config, self.edits)

        mechanism, cadence = config.mechanism, config.cadence
        self._time_windows = cadence if cadence and cadence.by == "time" else None
        self._window_length = self._time_windows.length if self._time_windows else 0
        self._delay = config.delay or 0
        self._ignores_other_types = config.ignores_other_types
        self._has_quiet_keys = config.skips_windows and not mechanism.adds
        self._matcher = config.conflict_matcher
        # Within a key, an added event goes before those that it ties with, and a shifted one after.
        self._max_move_back = config.max_move + (self._window_length if mechanism.adds else -1)

    def push(self, type: str, time: int, key: str = "") -> Released:
        """Take the next event, and return those that can be released now."""
        self.take([type], [time], [key])
        return self.advance(time)

    def take(
        self,
        types: Sequence[str],
        times: Sequence[int],
        keys: Sequence[str],
        ids: Sequence[int] = (),
    ) -> None:
        """Take the next events. The release does not depend on how often `advance` is called.

        A driver that has only some of a stream's keys is given the events' `ids`, which rise.
        """
        if not self._keyed and any(keys):
            raise InputError(f"the stream has no keys, but an event has the key {max(keys)!r}")
        self._advance_clock(times)
        ids = ids or range(self.pushed, self.pushed + len(times))
        self.pushed = ids[-1] + 1 if ids else self.pushed
        events = unmoved_events(ids, types, times)
        # This loop runs for every event, so what it needs is looked up once.
        policy_types = self._config.policy.types
        private_types = self._matcher.types
        ignores_other_types, has_quiet_keys = self._ignores_other_types, self._has_quiet_keys
        quiet_of, add_unclosed = self._quiet.get, self._unclosed.append
        for entry in zip(times, keys, events, strict=True):
            _, key, event = entry
            if ignores_other_types and event.type not in policy_types:
                heappush(self._final, entry)
                continue
            if has_quiet_keys:
                add_unclosed(entry)
                quiet = quiet_of(key)
                if quiet is None and key not in self._active:
                    quiet = self._quiet[key] = QuietKey(
                        self._matcher.empty_copy(), self._window_length
                    )
                if quiet and event.type not in private_types:
                    quiet.waiting.append(event)
                    continue
                if quiet and quiet.accept(event):
                    continue
            self._push_active(key, event)

    def advance(self, now: int) -> Released:
        """Note that no further event lies before `now`, and return what that releases."""
        self._advance_clock([now])
        self._close_windows(now)
        if self._time_windows and self._has_quiet_keys and now >= self._next_quiet_check:
            self._quieten_settled_keys(now)
        if self._time_windows and now >= self._next_forgetting:
            self._forget_keys(now - self._config.look_back)
            self._next_forgetting = now + self._config.look_back + self._delay
        stable = self._stable_before(now)
        released = self._release(stable)
        # An event that is still to come may tie with the last of these.
        return self._gate.release(released, stable - 1) if self._gate else released

    def flush(self) -> Released:
        """Decide and return all the events that are left. Later events may still follow."""
        for key, key_driver in self._active.items():
            self._queue(key, key_driver.flush())
        self._forward_quiet(math.inf)
        if released := self._release(math.inf):
            last = released[-1][1].time
            self.now = last if self.now is None else max(last, self.now)
            # An event that was shifted onto that tick would be released after the events of later
            # keys, and so would stand out.
            self._floor = last + 1 if self._keyed else last
            for key_driver in self._active.values():
                key_driver.floor = self._floor
        return self._gate.release(released, math.inf) if self._gate else released

    def known_keys(self) -> set[str]:
        """Return the keys of which the driver still holds an event or any state."""
        at_gate = self._gate.known_keys() if self._gate else ()
        return {*self._active, *self._quiet, *at_gate, *(key for _, key, _ in self._all_final)}

    def save(self) -> SavedState:
        """Return the state as plain data, with quiet keys as "calm" and active ones as "lanes"."""
        return {
            "pushed": self.pushed,
            "now": self.now,
            "floor": self._floor,
            "calm": {key: [quiet.past, list(quiet.waiting)] for key, quiet in self._quiet.items()},
            "lanes": {key: key_driver.save() for key, key_driver in self._active.items()},
            "final": [entry[1:] for entry in self._all_final],
            **({"gate": self._gate.save()} if self._gate else {}),
        }

    def restore(self, saved: SavedState) -> None:
        """Make a new driver continue from the state that another saved."""
        self.pushed = saved["pushed"]
        self.now = saved["now"]
        self._floor = saved["floor"]
        if self._gate:
            self._gate.restore(saved["gate"])
        for key, event in saved["final"]:
            self._queue(key, events_of([event]))
        undecided: dict[str, Iterable[Event]] = {}
        for key, (past, waiting) in saved["calm"].items():
            undecided[key] = events_of(waiting)
            if not self._make_quiet(key, events_of(past), undecided[key]):
                raise InputError("the state holds a private match where none can be")
        for key, state in saved["lanes"].items():
            key_driver = self._activate(key)
            key_driver.restore(state)
            undecided[key] = key_driver.undecided
            self._with_new_events[key] = None
        if self._has_quiet_keys:
            entries = ((e.input_time, key, e) for key, some in undecided.items() for e in some)
            self._unclosed = deque(sorted(entries))

    @property
    def _all_final(self) -> list[_Entry]:
        return [*self._final, *self._quiet_final]

    def _advance_clock(self, times: Sequence[int]) -> None:
        now = self.now
        for time in times:
            if now is not None and time < now:
                raise InputError(f"time ran backwards, from tick {now} to tick {time}")
            now = time
        self.now = now

    def _push_active(self, key: str, event: Event) -> None:
        now = event.time
        # A `KeyDriver` is slow. So it starts with only the events of windows that are still open,
        # and its key becomes quiet again as soon as it can.
        if key in self._quiet:
            self._close_windows(now)
        self._activate(key).push([event])
        self._with_new_events[key] = None
        if self._has_quiet_keys and now >= self._next_quiet_check:
            self._close_windows(now)
            self._quieten_settled_keys(now)

    def _activate(self, key: str) -> KeyDriver:
        """Return a key's driver. A new one takes over the events of the key's `QuietKey`."""
        if key not in self._active:
            quiet = self._quiet.pop(key, None)
            past = quiet.past if quiet else ()
            self._active[key] = KeyDriver(self._config, key, self.edits, past, self._floor)
            if quiet:
                self._active[key].push(quiet.waiting)
        return self._active[key]

    def _close_windows(self, now: int) -> None:
        while self._with_new_events:
            self._advance_key(self._with_new_events.popitem()[0], now)
        while self._due and self._due[0][0] <= now:
            due, key = heappop(self._due)
            if key in self._active and self._active[key].due_time == due:
                self._advance_key(key, now)
        if self._unclosed:
            self._forward_quiet(self._unclosed_from(now))

    def _unclosed_from(self, now: int) -> int:
        """Return the start of the first window that has not closed by `now`."""
        windows = self._time_windows
        return windows.start(windows.first(now - self._delay)) if windows else now

    def _advance_key(self, key: str, now: int) -> None:
        key_driver = self._active[key]
        self._queue(key, key_driver.advance(now))
        for heap, time in (self._due, key_driver.due_time), (self._undecided, key_driver.earliest):
            if time is not None:
                heappush(heap, (time, key))

    def _forward_quiet(self, before: float) -> None:
        """Make the events of quiet keys final, up to a time."""
        unclosed, quiet_of, quiet_final = self._unclosed, self._quiet.get, self._quiet_final
        while unclosed and unclosed[0][0] < before:
            entry = unclosed.popleft()
            _, key, event = entry
            quiet = quiet_of(key)
            if quiet and quiet.waiting and quiet.waiting[0].id == event.id:
                quiet.final.append(quiet.waiting.popleft())
                quiet_final.append(entry)

    def _quieten_settled_keys(self, now: int) -> None:
        unclosed_from = self._unclosed_from(now)
        self._next_quiet_check = now + max(self._window_length, self._delay)
        for key, key_driver in list(self._active.items()):
            # Making a key quiet and active again costs as much as driving it for a few windows.
            if (key_driver.last_horizon or -math.inf) > now - _IDLE_WINDOWS * self._window_length:
                continue
            settled = key_driver.is_settled(unclosed_from)
            if settled and self._make_quiet(key, key_driver.past, key_driver.undecided):
                del self._active[key]

    def _make_quiet(self, key: str, past: Iterable[Event], waiting: Iterable[Event]) -> bool:
        """Make a key quiet and return True, unless a waiting event completes a private match."""
        quiet = QuietKey(self._matcher.empty_copy(), self._window_length, past)
        if not all(map(quiet.accept, waiting)):
            return False
        self._quiet[key] = quiet
        return True

    def _forget_keys(self, before: int) -> None:
        self._quiet = {key: quiet for key, quiet in self._quiet.items() if quiet.outlasts(before)}
        self._active = {
            key: key_driver
            for key, key_driver in self._active.items()
            if not key_driver.ends_before(before)
        }
        if self._gate:
            self._gate.forget_keys(self._window_length)

    def _stable_before(self, now: int) -> float:
        """Return a time before which no undecided or future event can be released."""
        # An event that is still to come may tie with the latest, and have an earlier key.
        earliest = now - 1 if self._keyed else now
        if self._unclosed:
            earliest = self._unclosed[0][0] - 1
        while self._undecided:
            time, key = self._undecided[0]
            if key in self._active and self._active[key].earliest == time:
                earliest = min(earliest, time - 1)
                break
            heappop(self._undecided)
        # A single key's driver keeps its events in order, so they need not wait here. With several
        # keys, one may still shift an event to before the final events of another.
        alone = not (self._keyed or self._ignores_other_types or self._gate)
        return math.inf if alone else earliest - self._max_move_back

    def _queue(self, key: str, events: Iterable[Event]) -> None:
        for event in events:
            heappush(self._final, (event.time, key, event))

    def _release(self, before: float) -> Released:
        entries = []
        quiet_final, final = self._quiet_final, self._final
        while quiet_final and quiet_final[0][0] < before:
            entries.append(quiet_final.popleft())
        while final and final[0][0] < before:
            entries.append(heappop(final))
        entries.sort()
        return [(key, event) for _, key, event in entries]
