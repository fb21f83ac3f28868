"""Take one group's rows of a micro-batch, and release its events whose turn has come.

Rows wait as text until the watermark enters a new period. Only then is the group's `Filter`
restored and given them, so that its cost does not grow with the number of micro-batches.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, fields
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pac.io.cells import Record, cell_text
from pac.io.json_text import dump, parse, parse_flat_lines
from pac.live.filter import Filter, run_of
from pac.live.stream import TOO_LATE, Counts
from pac.model.duration import MAX_TICKS
from pac.model.errors import RejectedError
from pac.spark.streaming.plan import StreamPlan, cell_at, path_of, stream_of
from pac.spark.streaming.state import (
    STATE_FORMAT,
    WAITING,
    GroupState,
    as_waiting,
    pack_json,
    pack_rows,
    unpack_json,
    unpack_rows,
)
from pac.spark.streaming.timeline import NO_WATERMARK

RELEASED, REJECTED, COUNTED = "released", "rejected", "counted"
COUNTS = (*(each.name for each in fields(Counts)), "other_transitions", "late", "tied", "bad")

BAD_TIME = "its time is missing or out of range"
NOT_JSON = "it has a name twice, or text that is not Unicode"
TIED = "another event of its key has the same time, and `order` does not say which came first"
_COUNTED_AS = {TOO_LATE: "late", TIED: "tied"}


class Output(NamedTuple):
    """A released event, a rejected row, or the counts of one call."""

    kind: str
    line: str
    """The event, the row or the counts, as JSON."""
    reason: str = ""
    """The reason why a row is rejected."""
    tick: int = 0
    key: str = ""
    number: int = 0
    """Orders the tied events of one key."""


OUTPUT_SCHEMA = "kind STRING, line STRING, reason STRING, tick LONG, key STRING, number LONG"


class _Row(NamedTuple):
    time: int
    key: str
    order: str
    line: str
    event: Record


class GroupFilter:
    """Runs any group of a plan. Between two calls, all that a group knows is in its state."""

    def __init__(self, plan: StreamPlan) -> None:
        self.plan = plan
        self._filter = Filter(plan.policy, **plan.options)
        self._first_state = pack_json({"filter": plan.first_state, "early": []})

    def step(
        self, state: GroupState | None, rows: Iterable[pd.DataFrame], watermark: int
    ) -> tuple[GroupState, list[Output]]:
        """Return the group's next state and its output.

        `rows` have the columns of `WAITING`, and `has_time`. Those without a line are no events.

        A group's first call releases nothing, since it accepts no row before the watermark. So
        Spark has stored the group's seed before any event that depends on it is written.
        """
        plan = self.plan
        now = watermark - watermark % plan.period
        if state is None:
            empty = pack_rows(WAITING.empty_table())
            state = GroupState(STATE_FORMAT, plan.settings, now, empty, self._first_state)
        state.require_same(plan.settings, run_of(self._filter).settings)
        accepted, output = self._accept(rows, watermark)
        waiting = pa.concat_tables([unpack_rows(state.waiting), *accepted])
        counts = Counter[str]()
        if now > state.now:
            is_due = pc.less(waiting["time"], plan.timeline.first_unit(now))
            state, decided, counts = self._decide(state, waiting.filter(is_due), now)
            waiting = waiting.filter(pc.invert(is_due))
            output += decided
        counts.update(_COUNTED_AS.get(o.reason, "bad") for o in output if o.kind == REJECTED)
        if any(counts.values()):
            output.append(Output(COUNTED, json.dumps(counts)))
        return state._replace(waiting=pack_rows(waiting)), output

    def _accept(
        self, parts: Iterable[pd.DataFrame], watermark: int
    ) -> tuple[list[pa.Table], list[Output]]:
        """Return the rows that are in time, and reject the others."""
        accepted, rejected = [], []
        for part in parts:
            if (rows := part[part["line"] != ""]).empty:
                continue
            bad = ~rows["has_time"]
            early = rows["time"] < self.plan.timeline.first_unit(watermark)
            late = early & ~bad & (watermark != NO_WATERMARK)
            for reason, which in (BAD_TIME, bad), (TOO_LATE, late):
                rejected += [Output(REJECTED, line, reason) for line in rows["line"][which]]
            accepted.append(as_waiting(rows[~(bad | late)]))
        return accepted, rejected

    def _decide(
        self, state: GroupState, due: pa.Table, now: int
    ) -> tuple[GroupState, list[Output], Counter[str]]:
        """Give the filter the rows before `now`, and release the events up to one fixed time."""
        filter, saved = self._filter, unpack_json(state.filter)
        filter.restore(saved["filter"])
        counts_before = self._counts()
        rows, output = self._in_order(due)
        stable, reasons = filter.push_all(row.event for row in rows)
        output += [Output(REJECTED, rows[index].line, why) for index, why in reasons.items()]
        try:
            stable += filter.advance(self._cell(now))
        except RejectedError:
            # The watermark has passed every time that the filter accepts.
            stable += filter.flush()
        ticks = self._ticks(stable)
        if ticks and state.now != NO_WATERMARK and ticks[0] < self._release_before(state.now):
            raise RuntimeError("an event became stable after its turn, which would show a conflict")
        held = [*saved["early"], *zip(ticks, stable, strict=True)]
        before = self._release_before(now)
        output += self._released([event for tick, event in held if tick < before])
        early = [(tick, event) for tick, event in held if tick >= before]
        counts = self._counts()
        counts.subtract(counts_before)
        counts["released"] = len(held) - len(early)
        packed = pack_json({"filter": filter.save(), "early": early})
        return state._replace(now=now, filter=packed), output, counts

    def _counts(self) -> Counter[str]:
        filter = self._filter
        return Counter(asdict(filter.counts) | {"other_transitions": filter.other_transitions})

    def _cell(self, watermark: int) -> int | str:
        return self.plan.timeline.cell(self.plan.timeline.first_unit(watermark))

    def _release_before(self, now: int) -> int:
        """Return the tick before which all groups have released their events at a watermark."""
        try:
            tick = stream_of(self._filter).reader.times.read_rounded(self._cell(now))
        except RejectedError:
            return MAX_TICKS
        return tick - self.plan.hold

    def _ticks(self, events: Sequence[Record]) -> list[int]:
        reader = stream_of(self._filter).reader
        (name,) = reader.layout.time
        path = path_of(reader.layout, name)
        return reader.times.read([{name: cell_at(event, path)} for event in events])

    def _released(self, events: list[Record]) -> list[Output]:
        layout = stream_of(self._filter).reader.layout
        paths = [path_of(layout, name) for name in layout.key]
        keys = ("\0".join([cell_text(cell_at(event, path)) for path in paths]) for event in events)
        rows = zip(events, self._ticks(events), keys, strict=True)
        return [
            Output(RELEASED, dump(event), "", tick, key, number)
            for number, (event, tick, key) in enumerate(rows)
        ]

    def _in_order(self, due: pa.Table) -> tuple[list[_Row], list[Output]]:
        """Return rows in the order of the stream, and reject those that have no place in it."""
        due = due.sort_by([(name, "ascending") for name in ("time", "key", "line")])
        columns = [due[name].to_pylist() for name in WAITING.names]
        readable, rejected = [], []
        for time, key, order, line, event in zip(*columns, _parsed(columns[-1]), strict=True):
            if event is None:
                rejected.append(Output(REJECTED, line, NOT_JSON))
            else:
                readable.append(_Row(time, key, order, line, event))
        rows = []
        for _, same in groupby(readable, attrgetter("time", "key")):
            tied = list(same)
            if len(tied) > 1:
                tied, unsettled = self._settle_tie(tied)
                rejected += [Output(REJECTED, row.line, TIED) for row in unsettled]
            rows += tied
        return rows, rejected

    def _settle_tie(self, tied: list[_Row]) -> tuple[list[_Row], list[_Row]]:
        """Sort the rows of one key and time. Return them, and apart those that `order` cannot sort.

        Equal rows need no order, and nor do rows that the filter will leave out or reject.
        """
        rows: list[_Row] = []
        events: list[_Row] = []
        for row in tied:
            (events if self._is_event(row.event) else rows).append(row)
        ranks: list[Any] = [
            json.loads(row.order)[0] if self.plan.has_order else None for row in events
        ]
        if not all(isinstance(rank, str) for rank in ranks):
            # Spark writes a NaN among numbers as text.
            ranks = [None if isinstance(rank, str) else rank for rank in ranks]
        if None in ranks:
            ranks = [0] * len(events)
        unsettled: list[_Row] = []
        ranked = sorted(zip(ranks, events, strict=True), key=lambda pair: pair[0])
        for _, pairs in groupby(ranked, lambda pair: pair[0]):
            same = [row for _, row in pairs]
            (rows if len({row.line for row in same}) == 1 else unsettled).extend(same)
        return rows, unsettled

    def _is_event(self, event: Record) -> bool:
        reader = stream_of(self._filter).reader
        try:
            batch = reader.read([event])
        except RejectedError:
            return False
        assert batch is not None
        return not reader.lifecycle or reader.are_events(batch.records)[0]


def _parsed(lines: list[str]) -> Iterator[dict[str, Any] | None]:
    """Yield each line's object, or None if it has none."""
    if events := parse_flat_lines("\n".join([*lines, ""])):
        yield from events
        return
    for line in lines:
        try:
            yield parse(line)
        except ValueError:
            yield None
