"""Put a live stream's events in order of time, drive them, and rebuild the released ones."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from heapq import heappop, heappush
from itertools import compress, islice
from typing import Any

from pac.driver.config import DriverConfig
from pac.driver.hand_over import unreleased_times
from pac.driver.holding_gate import Released
from pac.driver.incremental import Driver
from pac.driver.saved_state import SavedState
from pac.io.cells import Record
from pac.io.times.single.base import OUT_OF_RANGE
from pac.live.derived_fields import EndField, KeySpellings
from pac.live.earlier_lines import EarlierLines, Line
from pac.live.joint import Router
from pac.live.reader import Batch, RecordReader
from pac.model.duration import MAX_TICKS
from pac.model.errors import RejectedError
from pac.model.stream import Event
from pac.model.tick_policy import without_conditions

TOO_LATE = "it is too late: the stream's time has passed it"
OTHER_TRANSITION = "it has another transition than `lifecycle` names"


@dataclass
class Counts:
    """The counts of events so far. An event that is still held counts only in `events`."""

    events: int = 0
    released: int = 0
    shifted: int = 0
    dropped: int = 0
    withheld: int = 0
    added: int = 0
    retyped: int = 0


class LiveStream:
    """A stream from its first event on. It keeps each record while the driver decides its event."""

    def __init__(
        self,
        reader: RecordReader,
        config: DriverConfig,
        lateness: int,
        counts: Counts,
        router: Router | None = None,
    ) -> None:
        self.reader, self.config, self._lateness, self._counts = reader, config, lateness, counts
        self._router = router
        layout = reader.layout
        self.driver = Driver(config, keyed=bool(layout.key))
        self.absent_types = set(without_conditions(config.policy, config.policy.sensitive_types))
        """The private types that no event has had."""
        self.newly_named: set[str] = set()
        """The private types and fields that came with a hand-over. Earlier events may have them."""
        self.other_transitions = 0
        self.ids: Iterator[int] | None = None
        """If other filters have the other keys, the next events' numbers in the whole stream."""
        self._now: int | None = None
        """The stream's time. An event before it is too late."""
        self._waiting: list[tuple[Any, ...]] = []
        """A heap of the events that a late one may yet precede: tick, number, type, key, record."""
        self._held: dict[int, Record] = {}
        """The records of the events that the driver has not decided, by id."""
        self._new_fields: dict[str, int] = {}
        """The fields that a hand-over has added, each with the tick before which it stays empty."""
        self._earlier: EarlierLines | None = None
        self._end = EndField(layout.end, reader.times) if layout.end else None
        reach = config.cadence.length if config.cadence else 0
        self._key_spellings = KeySpellings(layout.key, reach) if config.mechanism.adds else None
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

    def count_as_released(self, lines: Sequence[Line], before: Iterable[Line]) -> None:
        """Take in the lines written since the state was saved, and, newest first, those before."""
        if not self._earlier:
            self._earlier = EarlierLines(self.config)
            self._earlier.start_after(before, self._counts.released)
        self._earlier.add(lines)
        self._counts.released += len(lines)

    def advance(self, time: object) -> None:
        """Move the stream's time on to that of a heartbeat. A late heartbeat has no effect."""
        tick = self.reader.times.read_rounded(time)
        if self._advance_through([tick]).get(0) == OUT_OF_RANGE:
            raise RejectedError(OUT_OF_RANGE)

    def release(self) -> list[Record]:
        """Return the events that have become stable."""
        if self._now is None:
            return []
        self._drive_until(self._now)
        return self._rebuilt(self.driver.advance(self._now))

    def flush(self) -> list[Record]:
        """Decide and return all events that are still held."""
        stable = self.release()
        self._drive_until(MAX_TICKS)
        rest = self._rebuilt(self.driver.flush())
        self._now = self.driver.now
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
        assert self._now is not None
        latest = max([self._now, *(tick for tick, *_ in self._waiting)])
        return latest + self.config.max_move // 2 + 1

    def start_releasing(self, names: Iterable[str]) -> None:
        """Keep new fields empty at first. Held events lack them, and would show their shifts."""
        ticks = self._new_fields | dict.fromkeys(names, self.first_untouched_tick)
        self._new_fields = {name: ticks[name] for name in self.reader.fields.names if name in ticks}

    def is_well_past(self, tick: int) -> bool:
        """Return whether the stream's time is so late that events up to a tick are normally out."""
        config = self.config
        wait = config.look_back + config.max_move + (config.delay or 0) + (config.longest_wait or 0)
        is_timed = not config.policy.counts_events
        return self._now is not None and self._now > tick + (wait if is_timed else config.max_move)

    def reload_driver(self) -> None:
        """Save and restore the driver, which then acts alike whenever it was last restored."""
        old = self.driver
        self.driver = Driver(self.config, keyed=bool(self.reader.layout.key), edits=old.edits)
        self.driver.restore(old.save())

    def may_release_by(self, tick: int) -> bool:
        """Return whether an event that the driver holds could be released at or before a tick."""
        latest = tick + self.config.max_move
        return any(time <= latest for time in unreleased_times(self.driver.save()))

    def save(self) -> SavedState:
        if_any = {
            "retyped": sorted(self.driver.edits.retyped),
            "new fields": dict(self._new_fields),
            "newly named": sorted(self.newly_named & self.missing),
        }
        return {
            "form": asdict(self.reader.layout),
            "now": self._now,
            "unseen": sorted(self.reader.fields.unseen),
            "absent": sorted(self.absent_types),
            "early": [(*entry, dict(record)) for *entry, record in self._waiting],
            "held": [(id, dict(record)) for id, record in self._held.items()],
            "keys": self._key_spellings.save() if self._key_spellings else None,
            "other transitions": self.other_transitions,
            "earlier": self._earlier.save() if self._earlier else None,
            "steps": dict(self.driver.edits.steps),
            "driver": self.driver.save(),
            **{name: value for name, value in if_any.items() if value},
        }

    def restore(self, saved: SavedState) -> None:
        self.reader.fields.unseen = set(saved["unseen"])
        self.absent_types = set(saved["absent"])
        self.newly_named = set(saved.get("newly named", ()))
        self._now = saved["now"]
        self._waiting = [(*entry, dict(record)) for *entry, record in saved["early"]]
        self._held = {id: dict(record) for id, record in saved["held"]}
        if self._key_spellings:
            self._key_spellings.restore(saved["keys"])
        self.other_transitions = saved.get("other transitions", 0)
        self._new_fields = dict(saved.get("new fields", {}))
        if earlier := saved.get("earlier"):
            self._earlier = EarlierLines.restored(self.config, earlier)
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
            if batch and self._end:
                self._end.check(batch.records, self._span)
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
        now, lateness = self._now, self._lateness
        start, stop = self._span.start, self._span.stop
        for index, tick in enumerate(ticks):
            if not start <= tick < stop:
                reasons[index] = OUT_OF_RANGE
            elif now is None or tick - lateness > now:
                now = tick - lateness
            elif tick < now:
                reasons[index] = TOO_LATE
        self._now = now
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
        self._held.update(zip(ids, batch.records, strict=True))
        if self._key_spellings:
            for tick, _, key, record in zip(*batch, strict=True):
                self._key_spellings.add(key, tick, record)
        self.driver.take(batch.types, batch.ticks, batch.keys, ids)

    def _rebuilt(self, released: Released) -> list[Record]:
        """Return the records of the events that the driver released, as they were edited."""
        counts, held, times = self._counts, self._held, self.reader.times
        retyped = self.driver.edits.retyped
        records = []
        for key, (id, type, input_time, time) in released:
            key_fields = self._key_spellings.at(key, time) if self._key_spellings else {}
            if id < 0:
                record = self.reader.added_record(type, key_fields)
                times.write(record, time)
                counts.added += 1
            else:
                record = held.pop(id)
                if id in retyped:
                    record = self.reader.retyped_record(record, type)
                    counts.retyped += 1
                if time != input_time:
                    times.write(record, time)
                    counts.shifted += 1
                if self._end:
                    self._end.shift(record, time - input_time)
            records.append(self._without_new_fields(record, time) if self._new_fields else record)
        # All times are spelt alike, so that a shifted one does not stand out.
        if records and not times.are_in_format(records):
            for record, (_, event) in zip(records, released, strict=True):
                times.write(record, event.time)
        counts.released += len(records)
        written: Iterable[tuple[str, Event]] = released
        if earlier := self._earlier:
            are_new = [
                self._should_write(earlier, key, event, record)
                for (key, event), record in zip(released, records, strict=True)
            ]
            written, records = compress(released, are_new), list(compress(records, are_new))
        if retyped:
            retyped.difference_update(event.id for _, event in released)
        self._forget_decided()
        records = self.reader.fields.nest_roles(records)
        if router := self._router:
            pairs = zip(written, records, strict=True)
            return [router.joint(record, key, e.type, e.time) for (key, e), record in pairs]
        return records

    def _without_new_fields(self, record: Record, time: int) -> Record:
        self._new_fields = {name: tick for name, tick in self._new_fields.items() if time < tick}
        return self.reader.fields.emptied(record, list(self._new_fields))

    def _should_write(self, earlier: EarlierLines, key: str, event: Event, record: Record) -> bool:
        """Return whether an event is not among the earlier lines, and may follow them."""
        if not earlier.may_conflict_at(event.time):
            self._earlier = None
            return True
        if earlier.claim(key, event, self.reader.content(record)):
            self._counts.released -= 1
            return False
        if earlier.admit(key, event):
            return True
        self._counts.released -= 1
        self._counts.withheld += 1
        if event.time != event.input_time:
            self._counts.shifted -= 1
        if event.id in self.driver.edits.retyped:
            self._counts.retyped -= 1
        return False

    def _forget_decided(self) -> None:
        """Count and forget the events that were dropped or withheld, to keep memory bounded."""
        edits = self.driver.edits
        if edits.dropped or edits.withheld or edits.claims:
            self._counts.dropped += sum(id >= 0 for id in edits.dropped)
            self._counts.withheld += len(edits.withheld)
            self._counts.added += sum(id < 0 for id in edits.withheld)
            for id in edits.dropped + edits.withheld:
                self._held.pop(id, None)
                edits.retyped.discard(id)
            edits.dropped, edits.withheld, edits.claims = [], [], {}
        if self._key_spellings:
            self._key_spellings.prune(self.driver.known_keys)


def _accepted_span(writable: range, config: DriverConfig) -> range:
    """Return the ticks from which any shift leads to a time that can be written and windowed."""
    window = config.policy.window
    most = MAX_TICKS // (window.parts if window else 1)
    spans = [writable, range(-most, most)]
    if calendar := config.policy.declared_calendar:
        spans.append(calendar.span)
    start, stop = max(span.start for span in spans), min(span.stop for span in spans)
    return range(start + config.sway, stop - config.sway)
