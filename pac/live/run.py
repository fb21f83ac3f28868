"""Hold the state of a `Filter`: start its stream, save it, restore it, and change its policy."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

from pac.checks.refusals import refuse_shadowed_rules
from pac.consumers.pseudonyms import Pseudonyms
from pac.driver.changes import plain_counts
from pac.driver.config import DriverConfig
from pac.driver.saved_state import SavedState
from pac.io.cells import Record
from pac.live import long_integers
from pac.live.counts import Counts
from pac.live.earlier_lines import Line
from pac.live.hand_over import HandOver, carry_over, hand_over_times, is_well_past, may_release_by
from pac.live.joint import Router
from pac.live.layout import RecordLayout
from pac.live.reader import RecordReader
from pac.live.settings import FilterSettings
from pac.live.start import build_config, build_reader, key_warnings, layout_notice
from pac.live.stream import LiveStream
from pac.live.transition import Transition, policy_meanwhile
from pac.model.errors import InputError, RejectedError, error_context
from pac.model.policy import Policy

STATE_FORMAT = 2
HAND_OVER_FORMAT = 3
"""Format 2 in the middle of a hand-over, which a version that knows of none must not resume."""
READABLE_FORMATS = 1, STATE_FORMAT, HAND_OVER_FORMAT
"""Format 1 has the seed, and all other long integers, as numbers."""
_MOST_NOTICES = 20


class LiveRun:
    """The state of one filter. It has no `stream` until an event has been accepted."""

    def __init__(self, settings: FilterSettings, seed: int, notices: list[str]) -> None:
        self.settings, self._seed, self.notices = settings, seed, notices
        self.running = settings
        """The settings by which it decides. During a hand-over, they have its policy."""
        self.transition: Transition | None = None
        self.counts = Counts()
        self.stream: LiveStream | None = None
        self.key_warnings: list[str] = []
        self._released_since: list[Record] = []
        """What another version released. It waits here until there is a stream that can read it."""
        self._built: tuple[FilterSettings, RecordLayout, DriverConfig] | None = None
        """The last config, after what it was built from. A restore need not learn again."""

    def take(self, events: list[Mapping[str, Any]], first: int = 0) -> dict[int, str]:
        """Take in events, and return why any are rejected, by their index from `first`."""
        rejected: dict[int, str] = {}
        for index, event in enumerate(events, first):
            if self.stream:
                return rejected | self.stream.take(events[index - first :], index)
            try:
                layout = RecordLayout.of(event, self.running.policy, self.running.keep)
                stream = self._start(self.running, layout, first=event)
            except RejectedError as error:
                rejected[index] = str(error)
            else:
                rejected |= stream.take([event], index)
                self.stream = None if index in rejected else stream
                self._pass_on_released()
        return rejected

    def start_like(self, example: Mapping[str, Any]) -> None:
        """Settle the layout and the times by a made-up event, which is not taken in."""
        refuse_shadowed_rules(self.running.policy)
        layout = RecordLayout.of(example, self.running.policy, self.running.keep)
        self.stream = self._start(self.running, layout)
        self.stream.reader.fields.select([example])

    def release(self) -> list[Record]:
        """Return the events that have become stable, and complete a hand-over that is due."""
        if not (stream := self.stream):
            return []
        released = stream.release()
        if self.transition and is_well_past(stream, self.transition.until):
            # A run that is repeated after a crash has to switch with the same events held.
            stream.reload_driver()
            released += stream.release()
            if not may_release_by(stream, self.transition.until):
                # If a held event stands in the way, the old patterns hold until it has gone.
                with suppress(InputError):
                    self._switch(self.settings, self._handed_over(stream, self.settings), None)
        return released

    def check_hand_over(self, policy: Policy) -> tuple[FilterSettings, FilterSettings]:
        """Return the settings after a hand-over and during it, or raise an `InputError`."""
        with error_context("cannot hand over"):
            meanwhile = policy_meanwhile(self.settings.policy, self.running.policy, policy)
            refuse_shadowed_rules(policy)
            settings = self.settings.with_policy(policy)
            return settings, settings if meanwhile == policy else settings.with_policy(meanwhile)

    def hand_over(self, policy: Policy) -> HandOver:
        """Go on under another policy. An `InputError` leaves the run as it was."""
        settings, running = self.check_hand_over(policy)
        if not self.stream:
            self.settings = self.running = settings
            return HandOver({}, {}, {})
        with error_context("cannot hand over"):
            stream = self._handed_over(self.stream, running)
            times, until = hand_over_times(stream, self.settings.policy, running.policy, policy)
        self.settings = settings
        self._switch(running, stream, None if until is None else Transition(running.policy, until))
        return times

    def notify(self, text: str) -> None:
        """Add a notice, unless it is there already or there are too many."""
        if len(self.notices) < _MOST_NOTICES and text not in self.notices:
            self.notices.append(text)

    @property
    def plain_counts(self) -> dict[str, Any]:
        return plain_counts(self.counts, self.settings.policy)

    def save(self) -> SavedState:
        state = {
            "format": HAND_OVER_FORMAT if self.transition else STATE_FORMAT,
            "terms": self.settings.fingerprint(),
            "seed": str(self._seed),
            "counts": self.plain_counts,
            "flow": self.stream.save() if self.stream else None,
            "released since": list(self._released_since),
            **({"hand-over": self.transition.save()} if self.transition else {}),
        }
        return dict(long_integers.as_text(state))

    def restore(
        self, state: Mapping[str, Any], *, with_its_policy: bool = False, in_command: bool = False
    ) -> None:
        """Go on from a state. `with_its_policy`, take its policy instead of comparing that."""
        if (found := state.get("format")) not in READABLE_FORMATS:
            raise InputError(f"the state has the format {found}, which this version cannot read")
        if found >= STATE_FORMAT:
            state = long_integers.as_numbers(dict(state))
        settings, terms = self.settings, state["terms"]
        if with_its_policy:
            settings = settings.with_policy(Policy.from_dict(json.loads(terms["policy"])))
            terms = terms | {"policy": settings.fingerprint()["policy"]}
        settings.require_same(terms, in_command=in_command)
        transition = Transition.restored(state["hand-over"]) if "hand-over" in state else None
        self.settings = settings
        self._switch(
            settings.with_policy(transition.policy) if transition else settings, None, transition
        )
        if self.settings.seed is None:
            self._seed = _drawn_seed(state["seed"])
        self.counts = Counts(**state["counts"])
        self._released_since = list(state.get("released since", ()))
        if saved := state["flow"]:
            layout = RecordLayout(**deepcopy(saved["form"]))
            self.stream = self._start(self.running, layout, gate_is_last="gate" in saved["driver"])
            self.stream.restore(saved)

    def count_as_released(self, since: list[Record], before: Iterable[Record]) -> None:
        """Take in what another version released since the restored state, and before it.

        `before` runs from the newest event to the oldest. None of these events is released
        again, and no later event makes a private match with them.
        """
        self._released_since += since
        self._pass_on_released(before)

    def routed(self, released: list[Record]) -> list[Record]:
        """Return the lines of a joint release as the filter returned them, for their consumers."""
        running = self.running
        if not (released and running.policy.consumers):
            return released
        layout = RecordLayout.of(released[0], running.policy, running.keep)
        reader = self._spare_reader(running, self.stream.reader.layout if self.stream else layout)
        router, lines = self._router(running, reader), (Line.of(each, reader) for each in released)
        pairs = zip(released, lines, strict=True)
        return [router.joint(record, line.key, line.type, line.time) for record, line in pairs]

    def may_come_first(self, released: Iterable[Record]) -> Iterator[int]:
        """Yield the index of each key's first event among those released at the earliest time."""
        assert self.stream is not None
        reader = self._spare_reader(self.running, self.stream.reader.layout)
        lines = [Line.of(event, reader) for event in released]
        keys = set()
        for index, line in enumerate(lines):
            if line.time == lines[0].time and line.key not in keys:
                keys.add(line.key)
                yield index

    def _switch(
        self, running: FilterSettings, stream: LiveStream | None, transition: Transition | None
    ) -> None:
        self.running, self.stream, self.transition = running, stream, transition

    def _handed_over(self, old: LiveStream, settings: FilterSettings) -> LiveStream:
        """Return a stream with other settings that holds what the old one does."""
        layout, has_gate_last = old.reader.layout, old.config.longest_wait is not None
        new = self._start(settings, deepcopy(layout), gate_is_last=has_gate_last)
        policies = self.running.policy, settings.policy
        carry_over(old, new, self._spare_reader(settings, layout), policies)
        return new

    def _start(
        self,
        settings: FilterSettings,
        layout: RecordLayout,
        first: Mapping[str, Any] | None = None,
        *,
        gate_is_last: bool = False,
    ) -> LiveStream:
        """Return a new stream. `first` is its first event, or None if it is being restored."""
        reader = build_reader(settings, layout, self.notify)
        if first is not None:
            refuse_shadowed_rules(settings.policy)
            # This raises for a broken event, which must not settle the layout.
            reader.read([first])
        settings.check_key(layout.key)
        config = replace(self._config(settings, reader), seed=self._seed, gate_is_last=gate_is_last)
        router = self._router(settings, reader) if settings.policy.consumers else None
        self.notify(layout_notice(reader))
        self.key_warnings = key_warnings(settings.policy, layout, first or {})
        for warning in self.key_warnings:
            self.notify(warning)
        if unseen := ", ".join(sorted(reader.fields.unseen)):
            self.notify(f"the first event has no {unseen}; a misspelt field switches its rule off")
        lateness = reader.times.clock.ticks(settings.lateness)
        return LiveStream(reader, config, lateness, self.counts, router)

    def _config(self, settings: FilterSettings, reader: RecordReader) -> DriverConfig:
        """Build the mechanism, unless the last one was built for these very settings and layout."""
        layout = replace(reader.layout, paths={})
        if not self._built or self._built[0] is not settings or self._built[1] != layout:
            config = build_config(settings, reader, self._seed, self.notify)
            self._built = settings, layout, config
        return self._built[2]

    def _router(self, settings: FilterSettings, reader: RecordReader) -> Router:
        return Router(settings.policy, Pseudonyms.of(settings.pseudonym_key, self._seed), reader)

    def _pass_on_released(self, before: Iterable[Record] = ()) -> None:
        """Hand what another version released to the stream, if there is one yet."""
        if self.stream and self._released_since:
            reader = self._spare_reader(self.running, self.stream.reader.layout)
            since = [Line.of(event, reader) for event in self._released_since]
            earlier = (Line.of(event, reader) for event in before)
            self.stream.records.count_as_released(since, earlier)
            self._released_since = []

    @staticmethod
    def _spare_reader(settings: FilterSettings, layout: RecordLayout) -> RecordReader:
        """Return a second reader for events that were read before, so that no state changes."""
        return build_reader(settings, deepcopy(layout), notify=lambda _: None)


def _drawn_seed(saved: str | float) -> int:
    """Return a saved seed that was drawn at random, unless a tool has rounded it."""
    if not isinstance(saved, str) and long_integers.looks_rounded(saved):
        raise InputError(
            "the state's seed has been rounded, as by a tool that reads numbers as doubles; "
            "going on could release an event twice, at different times. Restore the state as it "
            "was saved, or start a new state and output with only the events that come later"
        )
    return int(saved)
