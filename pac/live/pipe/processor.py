"""Move JSON Lines through a `Filter`. With safepoints, each event is released exactly once."""

from collections import Counter
from collections.abc import Callable
from dataclasses import astuple, dataclass, field

from pac.driver.saved_state import SavedState
from pac.io.cells import Record
from pac.io.formats.json_lines import dump_lines
from pac.live.filter import Filter, run_of
from pac.live.hand_over import HandOver
from pac.live.pipe.consumer_sinks import ConsumerSinks
from pac.live.pipe.line_kinds import (
    TOO_LONG,
    Broken,
    Heartbeat,
    parse_event,
    parse_flat_events,
    parse_line,
)
from pac.live.pipe.lines import LineReader, Position, stop_signals
from pac.live.pipe.safepoint import Safepoints, code_digest
from pac.live.pipe.sinks import Rejects, Sink
from pac.model.errors import InputError, RejectedError
from pac.model.policy import Policy


@dataclass
class LineProcessor:
    """The main loop of `pac stream`."""

    filter: Filter
    lines: LineReader
    output: Sink
    """Gets the release. With consumers, that is the joint one, which is kept only to resume."""
    parts: ConsumerSinks
    rejects: Rejects
    safepoints: Safepoints | None
    notify: Callable[[str], None]
    may_hand_over: bool = False
    """Whether the state may have another policy than the filter."""
    hand_over: HandOver | None = None
    """The hand-over that this run made."""
    rejected: Counter[str] = field(default_factory=Counter)
    """The number of rejected lines for each reason. A reason quotes nothing from a line."""
    _line_number: int = 0
    _inside_line: bool = False
    """Whether more pieces of a line that is too long are still to come."""
    _notices_shown: int = 0
    _fragment: bytes = b""
    """The start of a line that another version did not finish."""
    _next_policy: Policy | None = None
    """The policy to pass to, once this run has repeated all that a killed one wrote."""

    def run(self, idle: float | None = None) -> None:
        """Process the input until it ends or a signal comes. Flush after `idle` quiet seconds."""
        with stop_signals() as stop_fd:
            self._resume()
            self._hand_over_when_level()
            for batch in self.lines.batches(stop_fd, idle):
                self._write(self.filter.flush() if batch is None else self._take(batch))
                self._hand_over_when_level()
                if self.safepoints and self.safepoints.is_due:
                    self._save()
            if self._last_line_is_complete():
                self._write(self._take(self.lines.take_rest()))
            if self.lines.stopped and self.safepoints:
                # A flush would decide the held events differently from a run that never stopped.
                self._save()
            else:
                self._finish()

    def _last_line_is_complete(self) -> bool:
        """Return whether to take a last line that has no line feed, or to leave it for later."""
        if self.lines.stopped and self.lines.is_file:
            return False
        if self.safepoints and isinstance(parse_line(self.lines.rest), Broken):
            self.notify("the last line is not whole, so it is left for a later run")
            return False
        return True

    def _finish(self) -> None:
        # Should the input grow after a crash, the flush still has to be repeated at this place.
        self._save(flushing=True)
        self._write(self.filter.flush())
        self.output.cut_fragment(self._fragment)
        self._fragment = b""
        if sink := self._ahead:
            raise sink.diverged()
        self._hand_over_when_level()
        self._save()

    @property
    def _ahead(self) -> Sink | None:
        """A file with lines that a killed run wrote, and that this run has not reached."""
        return self.output if self.output.ahead > len(self._fragment) else self.parts.ahead

    def _hand_over_when_level(self) -> None:
        # The old policy must decide no more lines than the killed run had decided.
        self.lines.one_by_one = bool(self._next_policy and self._ahead)
        if self._next_policy is None or self._ahead:
            return
        run, policy, self._next_policy = run_of(self.filter), self._next_policy, None
        self.hand_over = run.hand_over(policy)
        self.parts.open(run.running.policy.consumers)
        self._save()
        for notice in self.hand_over.notices():
            self.notify(notice)

    def _take(self, batch: list[bytes]) -> list[Record]:
        """Push consecutive events together, handle other lines singly, and return the release."""
        if not self._inside_line and (flat := parse_flat_events(batch)):
            return self._take_events(flat, batch)
        released: list[Record] = []
        events: list[Record] = []
        for index, line in enumerate(batch):
            content = TOO_LONG if self._inside_line else parse_line(line)
            if type(content) is dict:
                events.append(content)
            else:
                released += self._take_events(events, batch[index - len(events) : index])
                released += self._take_other(line, content)
                events = []
        return released + self._take_events(events, batch[len(batch) - len(events) :])

    def _take_events(self, events: list[Record], lines: list[bytes]) -> list[Record]:
        if not events:
            return []
        released, rejected = self.filter.push_all(events)
        for index, reason in rejected.items():
            self._reject(self._line_number + index + 1, lines[index], reason)
        self._line_number += len(events)
        return released

    def _take_other(self, line: bytes, content: object) -> list[Record]:
        """Handle a line that is not an event: a heartbeat, a broken line or a blank one."""
        if not self._inside_line:
            self._line_number += 1
        if isinstance(content, Heartbeat):
            try:
                return self.filter.advance(content.time)
            except RejectedError as error:
                content = Broken(str(error))
        if isinstance(content, Broken):
            self._reject(self._line_number, line, content.reason)
        self._inside_line = content is TOO_LONG and not line.endswith(b"\n")
        return []

    def _reject(self, number: int, line: bytes, reason: str) -> None:
        self.rejects.add(number, reason, line)
        if reason not in self.rejected:
            self.notify(f"line {number} and any like it go to {self.rejects.path}: {reason}")
        if not self._inside_line:
            self.rejected[reason] += 1

    def _write(self, events: list[Record]) -> None:
        """Write released events, and show the filter's new notices."""
        if events:
            self.output.write_or_refuse(self._after_fragment(dump_lines(events)))
            self._write_parts(events)
        for notice in self.filter.notices[self._notices_shown :]:
            self.notify(notice)
            self._notices_shown += 1

    def _write_parts(self, events: list[Record]) -> None:
        if run_of(self.filter).settings.policy.consumers:
            self.parts.write(self.filter.split(events))

    def _after_fragment(self, data: bytes) -> bytes:
        """Put first a line that finishes the fragment and may come next, or cut the fragment."""
        fragment, self._fragment = self._fragment, b""
        if not fragment:
            return data
        lines = data.splitlines(keepends=True)
        for index in run_of(self.filter).may_come_first(map(parse_event, lines)):
            if lines[index].startswith(fragment):
                return b"".join([lines.pop(index), *lines])
        self.output.cut_fragment(fragment)
        return data

    def _take_over(self) -> None:
        """Count the lines that another version wrote after its safepoint as released."""
        whole, rest = self.output.lines_ahead()
        if type(parse_line(rest)) is dict:
            # Only its line feed is missing.
            whole, rest = whole + rest + b"\n", b""
        try:
            since = list(map(parse_event, whole.splitlines()))
            before = map(parse_event, self.output.lines_behind())
            run_of(self.filter).count_as_released(since, before)
        except InputError:
            raise self.output.diverged() from None
        self.output.write(whole)
        self._write_parts(run_of(self.filter).routed(since))
        self._fragment = rest

    def _resume(self) -> None:
        """Go on from the last safepoint, or take the first one."""
        run = run_of(self.filter)
        saved = self.safepoints.load() if self.safepoints else None
        if saved is None:
            if self.safepoints:
                self.output.require_empty()
            self.parts.open(run.running.policy.consumers)
            # The seed has to be on disk before anything that it decides.
            self._save()
            return
        wanted = run.settings
        run.restore(saved["filter"], with_its_policy=self.may_hand_over, in_command=True)
        if run.settings.fingerprint()["policy"] != wanted.fingerprint()["policy"]:
            run.check_hand_over(wanted.policy)
            self._next_policy = wanted.policy
        self.lines.seek(Position(*saved["input"]))
        self.output.resume_output(*saved["output"])
        self.parts.open(run.running.policy.consumers, saved.get("consumers"))
        self.rejects.resume(saved["rejects"])
        self._line_number, self._inside_line = saved["line"], saved["inside_line"]
        self.rejected.update(saved["rejected"])
        self.notify(f"going on after line {self._line_number}")
        self._fragment = bytes.fromhex(saved.get("fragment", ""))
        if saved.get("code") != code_digest():
            self._take_over()
            self._save(flushing=saved["flushing"])
        if saved["flushing"]:
            self._write(self.filter.flush())

    def _save(self, *, flushing: bool = False) -> None:
        def state() -> SavedState:
            self.output.sync()
            parts = self.parts.save()
            return {
                "input": astuple(self.lines.position),
                "line": self._line_number,
                "inside_line": self._inside_line,
                "output": astuple(self.output.position),
                "rejects": self.rejects.save(),
                "rejected": self.rejected,
                "flushing": flushing,
                "code": code_digest(),
                "fragment": self._fragment.hex(),
                "filter": self.filter.save(),
                **({"consumers": parts} if parts else {}),
            }

        if self.safepoints:
            self.safepoints.save(state)
