"""Read a live stream's events, put them in order of time, and pass them to the driver."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from heapq import heappop, heappush
from itertools import compress, islice
from typing import Any

from pac.driver.config import DriverConfig
from pac.driver.incremental import Driver
from pac.driver.saved_state import SavedState
from pac.io.cells import Record
from pac.io.times.single.base import OUT_OF_RANGE
from pac.live.counts import Counts
from pac.live.held_records import HeldRecords
from pac.live.joint import Router
from pac.live.reader import Batch, RecordReader
from pac.model.duration import MAX_TICKS
from pac.model.errors import RejectedError
from pac.model.tick_policy import without_conditions

TOO_LATE = "it is too late: the stream's time has passed it"
OTHER_TRANSITION = "it has another transition than `lifecycle` names"


class LiveStream:
    """A stream from its first event on."""

    def __init__(
        self,
        reader: RecordReader,
        config: DriverConfig,
        lateness: int,
        counts: Counts,
        router: Router | None = None,
    ) -> None:
        self.reader, self.config, self._lateness, self._counts = reader, config, lateness, counts
        self.driver = Driver(config, keyed=bool(reader.layout.key))
        self.absent_types = set(without_conditions(config.policy, config.policy.sensitive_types))
        """The private types that no event has had."""
        self.newly_named: set[str] = set()
        """The private types and fields that came with a hand-over. Earlier events may have them."""
        self.other_transitions = 0
        self.ids: Iterator[int] | None = None
        """If other filters have the other keys, the next events' numbers in the whole stream."""
        self.now: int | None = None
        """The stream's time. An event before it is too late."""
        self._waiting: list[tuple[Any, ...]] = []
        """A heap of the events that a late one may yet precede: tick, number, type, key, record."""
        self.records = HeldRecords(reader, config, counts, router)
        self._span = _accepted_span(reader.times.span, config)

    def take(self, events: Sequence[Mapping[str, Any]], first: int = 0) -> dict[int, str]:
        """Take in events, and return why any are rejected, by their index from `first`."""
        reasons: dict[int, str] = {}
        for indexes, batch in self._read(events, first):
            if isinstance(batch, str):
                reasons[indexes[0]] = batch
                continue
            if self.reader.lifecycle:
                are_events = self.reader.are_events(batch.records)
                self.other_transitions += are_events.count(False)
                batch, indexes = batch.only(are_events), list(compress(indexes, are_events))
            if rejected := self._advance_through(batch.ticks):
                batch = batch.only([index not in rejected for index in range(len(indexes))])
            self._admit(batch)
            reasons |= {indexes[index]: reason for index, reason in rejected.items()}
        return reasons

    def screen(self, events: Sequence[Mapping[str, Any]]) -> Iterator[tuple[str, str]]:
        """Yield each event's key, and why `take` would leave it out even if in time, or ""."""
        for _, batch in self._read(events, 0) if events else ():
            if isinstance(batch, str):
                yield "", batch
                continue
            reasons = ["" if tick in self._span else OUT_OF_RANGE for tick in batch.ticks]
            if self.reader.lifecycle:
                pairs = zip(reasons, self.reader.are_events(batch.records), strict=True)
                reasons = [reason if is_event else OTHER_TRANSITION for reason, is_event in pairs]
            yield from zip(batch.keys, reasons, strict=True)

    def advance(self, time: object) -> None:
        """Move the stream's time on to that of a heartbeat. A late heartbeat has no effect."""
        tick = self.reader.times.read_rounded(time)
        if self._advance_through([tick]).get(0) == OUT_OF_RANGE:
            raise RejectedError(OUT_OF_RANGE)

    def release(self) -> list[Record]:
        """Return the events that have become stable."""
        if self.now is None:
            return []
        self._drive_until(self.now)
        return self.records.rebuilt(self.driver.advance(self.now), self.driver)

    def flush(self) -> list[Record]:
        """Decide and return all events that are still held."""
        stable = self.release()
        self._drive_until(MAX_TICKS)
        rest = self.records.rebuilt(self.driver.flush(), self.driver)
        self.now = self.driver.now
        return stable + rest

    @property
    def missing(self) -> set[str]:
        """The fields and the private types that no event is known to have had."""
        return self.reader.fields.unseen | self.absent_types

    def missing_warnings(self) -> Iterator[str]:
        for kind, names in (
            ("field", self.reader.fields.unseen),
            ("private type", self.absent_types),
        ):
            for name in sorted(names):
                since = " since the hand-over" if name in self.newly_named else ""
                yield f"no event{since} had the {kind} {name!r}"

    @property
    def first_untouched_tick(self) -> int:
        """The tick from which on only events that are still to come can be released."""
        assert self.now is not None
        latest = max([self.now, *(tick for tick, *_ in self._waiting)])
        return latest + self.config.max_move // 2 + 1

    def reload_driver(self) -> None:
        """Save and restore the driver, which then acts alike whenever it was last restored."""
        old = self.driver
        self.driver = Driver(self.config, keyed=bool(self.reader.layout.key), edits=old.edits)
        self.driver.restore(old.save())

    def save(self) -> SavedState:
        if_any = {
            "retyped": sorted(self.driver.edits.retyped),
            "newly named": sorted(self.newly_named & self.missing),
        }
        return {
            "form": asdict(self.reader.layout),
            "now": self.now,
            "unseen": sorted(self.reader.fields.unseen),
            "absent": sorted(self.absent_types),
            "early": [(*entry, dict(record)) for *entry, record in self._waiting],
            **self.records.save(),
            "other transitions": self.other_transitions,
            "steps": dict(self.driver.edits.steps),
            "driver": self.driver.save(),
            **{name: value for name, value in if_any.items() if value},
        }

    def restore(self, saved: SavedState) -> None:
        self.reader.fields.unseen = set(saved["unseen"])
        self.absent_types = set(saved["absent"])
        self.newly_named = set(saved.get("newly named", ()))
        self.now = saved["now"]
        self._waiting = [(*entry, dict(record)) for *entry, record in saved["early"]]
        self.other_transitions = saved.get("other transitions", 0)
        self.records.restore(saved)
        self.driver.edits.steps.update(saved["steps"])
        self.driver.edits.retyped.update(saved.get("retyped", ()))
        self.driver.restore(saved["driver"])

    def _read(
        self, events: Sequence[Mapping[str, Any]], first: int
    ) -> Iterator[tuple[Sequence[int], Batch | str]]:
        """Yield indexes from `first`, with their batch or the reason why that event is unreadable.

        A batch that cannot be read as a whole is halved, until the event at fault is alone.
        """
        batch: Batch | str | None
        try:
            batch = self.reader.read(events)
            if batch and (end := self.records.end):
                end.check(batch.records, self._span)
        except RejectedError as error:
            batch = str(error) if len(events) == 1 else None
        if batch is None:
            half = len(events) // 2
            yield from self._read(events[:half], first)
            yield from self._read(events[half:], first + half)
        else:
            yield range(first, first + len(events)), batch

    def _advance_through(self, ticks: Sequence[int]) -> dict[int, str]:
        """Move the stream's time through these ticks, and return why any are rejected, by index."""
        reasons = {}
        now, lateness = self.now, self._lateness
        start, stop = self._span.start, self._span.stop
        for index, tick in enumerate(ticks):
            if not start <= tick < stop:
                reasons[index] = OUT_OF_RANGE
            elif now is None or tick - lateness > now:
                now = tick - lateness
            elif tick < now:
                reasons[index] = TOO_LATE
        self.now = now
        return reasons

    def _admit(self, batch: Batch) -> None:
        """Pass accepted events to the driver, or hold them while a late one may precede them."""
        if self.absent_types:
            # A general type needs no event of its own, if one of its members occurs.
            policy = self.config.policy
            types = without_conditions(policy, batch.types) if policy.subtypes else batch.types
            for type in self.absent_types.intersection(types):
                self.absent_types -= {type, *policy.general_types(type)}
        if self._lateness:
            for number, (tick, *rest) in enumerate(zip(*batch, strict=True), self._counts.events):
                heappush(self._waiting, (tick, number + 1, *rest))
        else:
            self._drive(batch)
        self._counts.events += len(batch.ticks)

    def _drive_until(self, now: int) -> None:
        due = []
        while self._waiting and self._waiting[0][0] <= now:
            due.append(heappop(self._waiting))
        if due:
            ticks, _, types, keys, records = zip(*due, strict=True)
            self._drive(Batch(ticks, types, keys, records))

    def _drive(self, batch: Batch) -> None:
        first, count = self.driver.pushed, len(batch.ticks)
        ids = list(islice(self.ids, count)) if self.ids else range(first, first + count)
        self.records.hold(ids, batch)
        self.driver.take(batch.types, batch.ticks, batch.keys, ids)


def _accepted_span(writable: range, config: DriverConfig) -> range:
    """Return the ticks from which any shift leads to a time that can be written and windowed."""
    window = config.policy.window
    most = MAX_TICKS // (window.parts if window else 1)
    spans = [writable, range(-most, most)]
    if calendar := config.policy.declared_calendar:
        spans.append(calendar.span)
    start, stop = max(span.start for span in spans), min(span.stop for span in spans)
    return range(start + config.sway, stop - config.sway)
