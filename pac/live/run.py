"""Hold the state of a `Filter`: start its stream at the first event, save it, and restore it."""

from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from typing import Any

from pac.checks.refusals import refuse_shadowed_rules
from pac.driver.changes import plain_counts
from pac.driver.config import DriverConfig
from pac.driver.saved_state import SavedState
from pac.io.cells import Record
from pac.live import long_integers
from pac.live.earlier_lines import Line
from pac.live.layout import RecordLayout
from pac.live.reader import RecordReader
from pac.live.settings import FilterSettings
from pac.live.start import build_config, build_reader, key_warnings, layout_notice
from pac.live.stream import Counts, LiveStream
from pac.model.errors import InputError, RejectedError

STATE_FORMAT = 2
READABLE_FORMATS = 1, STATE_FORMAT
"""Format 1 has the seed, and all other long integers, as numbers."""
_MOST_NOTICES = 20


class LiveRun:
    """The state of one filter. It has no `stream` until an event has been accepted."""

    def __init__(self, settings: FilterSettings, seed: int, notices: list[str]) -> None:
        self.settings, self._seed, self.notices = settings, seed, notices
        self.counts = Counts()
        self.stream: LiveStream | None = None
        self.key_warnings: list[str] = []
        self._released_since: list[Record] = []
        """What another version released. It waits here until there is a stream that can read it."""
        self._built: tuple[FilterSettings, RecordLayout, int, DriverConfig] | None = None
        """The last config, after what it was built from. A restore need not learn again."""

    def take(self, events: list[Mapping[str, Any]]) -> dict[int, str]:
        """Take in events, and return the reason for each rejected one, by its index."""
        rejected: dict[int, str] = {}
        for index, event in enumerate(events):
            if self.stream:
                return rejected | self.stream.take(events[index:], index)
            try:
                layout = RecordLayout.of(event, self.settings.policy, self.settings.keep)
                stream = self._start(layout, first=event)
            except RejectedError as error:
                rejected[index] = str(error)
            else:
                rejected |= stream.take([event], index)
                self.stream = None if index in rejected else stream
                self._pass_on_released()
        return rejected

    def start_like(self, example: Mapping[str, Any]) -> None:
        """Settle the layout and the times by a made-up event, which is not taken in."""
        refuse_shadowed_rules(self.settings.policy)
        layout = RecordLayout.of(example, self.settings.policy, self.settings.keep)
        self.stream = self._start(layout)
        self.stream.reader.fields.select([example])

    def notify(self, text: str) -> None:
        """Add a notice, unless it is there already or there are too many."""
        if len(self.notices) < _MOST_NOTICES and text not in self.notices:
            self.notices.append(text)

    @property
    def plain_counts(self) -> dict[str, Any]:
        return plain_counts(self.counts, self.settings.policy)

    def save(self) -> SavedState:
        state = {
            "format": STATE_FORMAT,
            "terms": self.settings.fingerprint(),
            "seed": str(self._seed),
            "counts": self.plain_counts,
            "flow": self.stream.save() if self.stream else None,
            "released since": list(self._released_since),
        }
        return dict(long_integers.as_text(state))

    def restore(self, state: Mapping[str, Any]) -> None:
        if (found := state.get("format")) not in READABLE_FORMATS:
            raise InputError(f"the state has the format {found}, which this version cannot read")
        if found == STATE_FORMAT:
            state = long_integers.as_numbers(dict(state))
        self.settings.require_same(state["terms"])
        if self.settings.seed is None:
            self._seed = _drawn_seed(state["seed"])
        self.counts = Counts(**state["counts"])
        self._released_since = list(state.get("released since", ()))
        self.stream = None
        if saved := state["flow"]:
            self.stream = self._start(RecordLayout(**deepcopy(saved["form"])))
            self.stream.restore(saved)

    def count_as_released(self, since: list[Record], before: Iterable[Record]) -> None:
        """Take in what another version released since the restored state, and before it.

        `before` runs from the newest event to the oldest. None of these events is released
        again, and no later event makes a private match with them.
        """
        self._released_since += since
        self._pass_on_released(before)

    def may_come_first(self, released: Iterable[Record]) -> Iterator[int]:
        """Yield the index of each key's first event among those released at the earliest time."""
        assert self.stream is not None
        reader = self._output_reader(self.stream)
        lines = [Line.of(event, reader) for event in released]
        keys = set()
        for index, line in enumerate(lines):
            if line.time == lines[0].time and line.key not in keys:
                keys.add(line.key)
                yield index

    def _start(self, layout: RecordLayout, first: Mapping[str, Any] | None = None) -> LiveStream:
        """Return a new stream. `first` is its first event, or None if it is being restored."""
        settings = self.settings
        reader = build_reader(settings, layout, self.notify)
        if first is not None:
            refuse_shadowed_rules(settings.policy)
            # This raises for a broken event, which must not settle the layout.
            reader.read([first])
        settings.check_key(layout.key)
        if not self._built or self._built[:3] != (settings, layout, self._seed):
            config = build_config(settings, reader, self._seed, self.notify)
            self._built = settings, deepcopy(layout), self._seed, config
        config = self._built[3]
        self.notify(layout_notice(reader))
        self.key_warnings = key_warnings(settings.policy, layout, first or {})
        for warning in self.key_warnings:
            self.notify(warning)
        if unseen := ", ".join(sorted(reader.fields.unseen)):
            self.notify(f"the first event has no {unseen}; a misspelt field switches its rule off")
        return LiveStream(reader, config, reader.times.clock.ticks(settings.lateness), self.counts)

    def _pass_on_released(self, before: Iterable[Record] = ()) -> None:
        """Hand what another version released to the stream, if there is one yet."""
        if self.stream and self._released_since:
            reader = self._output_reader(self.stream)
            since = [Line.of(event, reader) for event in self._released_since]
            self.stream.count_as_released(since, (Line.of(event, reader) for event in before))
            self._released_since = []

    def _output_reader(self, stream: LiveStream) -> RecordReader:
        """Return a second reader for released events, so that reading them changes no state."""
        return build_reader(self.settings, deepcopy(stream.reader.layout), notify=lambda _: None)


def _drawn_seed(saved: str | float) -> int:
    """Return a saved seed that was drawn at random, unless a tool has rounded it."""
    if not isinstance(saved, str) and long_integers.looks_rounded(saved):
        raise InputError(
            "the state's seed has been rounded, as by a tool that reads numbers as doubles; "
            "going on could release an event twice, at different times. Restore the state as it "
            "was saved, or start a new state and output with only the events that come later"
        )
    return int(saved)
