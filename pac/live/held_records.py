"""Keep a live stream's records while the driver decides, and rebuild the released ones."""

from collections.abc import Iterable, Sequence
from itertools import compress

from pac.driver.config import DriverConfig
from pac.driver.holding_gate import Released
from pac.driver.incremental import Driver
from pac.driver.saved_state import SavedState
from pac.io.cells import Record
from pac.live.counts import Counts
from pac.live.derived_fields import EndField, KeySpellings
from pac.live.earlier_lines import EarlierLines, Line
from pac.live.joint import Router
from pac.live.reader import Batch, RecordReader
from pac.model.stream import Event


class HeldRecords:
    """The records of the events that the driver has not decided. The driver sees no field."""

    def __init__(
        self, reader: RecordReader, config: DriverConfig, counts: Counts, router: Router | None
    ) -> None:
        self._reader, self._config, self._counts, self._router = reader, config, counts, router
        layout = reader.layout
        self.end = EndField(layout.end, reader.times) if layout.end else None
        self._held: dict[int, Record] = {}
        """The records by their events' ids."""
        self._new_fields: dict[str, int] = {}
        """The fields that a hand-over has added, each with the tick before which it stays empty."""
        self._earlier: EarlierLines | None = None
        reach = config.cadence.length if config.cadence else 0
        self._key_spellings = KeySpellings(layout.key, reach) if config.mechanism.adds else None

    def hold(self, ids: Iterable[int], batch: Batch) -> None:
        self._held.update(zip(ids, batch.records, strict=True))
        if self._key_spellings:
            for tick, _, key, record in zip(*batch, strict=True):
                self._key_spellings.add(key, tick, record)

    def count_as_released(self, lines: Sequence[Line], before: Iterable[Line]) -> None:
        """Take in the lines written since the state was saved, and, newest first, those before."""
        if not self._earlier:
            self._earlier = EarlierLines(self._config)
            self._earlier.start_after(before, self._counts.released)
        self._earlier.add(lines)
        self._counts.released += len(lines)

    def start_releasing(self, names: Iterable[str], tick: int) -> None:
        """Keep new fields empty before a tick. Held events lack them, and would show a shift."""
        ticks = self._new_fields | dict.fromkeys(names, tick)
        self._new_fields = {n: ticks[n] for n in self._reader.fields.names if n in ticks}

    def save(self) -> SavedState:
        return {
            "held": [(id, dict(record)) for id, record in self._held.items()],
            "keys": self._key_spellings.save() if self._key_spellings else None,
            "earlier": self._earlier.save() if self._earlier else None,
            **({"new fields": dict(self._new_fields)} if self._new_fields else {}),
        }

    def restore(self, saved: SavedState) -> None:
        self._held = {id: dict(record) for id, record in saved["held"]}
        if self._key_spellings:
            self._key_spellings.restore(saved["keys"])
        self._new_fields = dict(saved.get("new fields", {}))
        if earlier := saved.get("earlier"):
            self._earlier = EarlierLines.restored(self._config, earlier)

    def rebuilt(self, released: Released, driver: Driver) -> list[Record]:
        """Return the records of the events that the driver released, as they were edited."""
        counts, held, times = self._counts, self._held, self._reader.times
        retyped = driver.edits.retyped
        records = []
        for key, (id, type, input_time, time) in released:
            key_fields = self._key_spellings.at(key, time) if self._key_spellings else {}
            if id < 0:
                record = self._reader.added_record(type, key_fields)
                times.write(record, time)
                counts.added += 1
            else:
                record = held.pop(id)
                if id in retyped:
                    record = self._reader.retyped_record(record, type)
                    counts.retyped += 1
                if time != input_time:
                    times.write(record, time)
                    counts.shifted += 1
                if self.end:
                    self.end.shift(record, time - input_time)
            records.append(self._without_new_fields(record, time) if self._new_fields else record)
        # All times are spelt alike, so that a shifted one does not stand out.
        if records and not times.are_in_format(records):
            for record, (_, event) in zip(records, released, strict=True):
                times.write(record, event.time)
        counts.released += len(records)
        written: Iterable[tuple[str, Event]] = released
        if earlier := self._earlier:
            are_new = [
                self._should_write(earlier, key, event, record, event.id in retyped)
                for (key, event), record in zip(released, records, strict=True)
            ]
            written, records = compress(released, are_new), list(compress(records, are_new))
        if retyped:
            retyped.difference_update(event.id for _, event in released)
        self._forget_decided(driver)
        records = self._reader.fields.nest_roles(records)
        if router := self._router:
            pairs = zip(written, records, strict=True)
            return [router.joint(record, key, e.type, e.time) for (key, e), record in pairs]
        return records

    def _without_new_fields(self, record: Record, time: int) -> Record:
        self._new_fields = {name: tick for name, tick in self._new_fields.items() if time < tick}
        return self._reader.fields.emptied(record, list(self._new_fields))

    def _should_write(
        self, earlier: EarlierLines, key: str, event: Event, record: Record, is_retyped: bool
    ) -> bool:
        """Return whether an event is not among the earlier lines, and may follow them."""
        if not earlier.may_conflict_at(event.time):
            self._earlier = None
            return True
        if earlier.claim(key, event, self._reader.content(record)):
            self._counts.released -= 1
            return False
        if earlier.admit(key, event):
            return True
        self._counts.released -= 1
        self._counts.withheld += 1
        if event.time != event.input_time:
            self._counts.shifted -= 1
        if is_retyped:
            self._counts.retyped -= 1
        return False

    def _forget_decided(self, driver: Driver) -> None:
        """Count and forget the events that were dropped or withheld, to keep memory bounded."""
        edits = driver.edits
        if edits.dropped or edits.withheld or edits.claims:
            self._counts.dropped += sum(id >= 0 for id in edits.dropped)
            self._counts.withheld += len(edits.withheld)
            self._counts.added += sum(id < 0 for id in edits.withheld)
            for id in edits.dropped + edits.withheld:
                self._held.pop(id, None)
                edits.retyped.discard(id)
            edits.dropped, edits.withheld, edits.claims = [], [], {}
        if self._key_spellings:
            self._key_spellings.prune(driver.known_keys)
