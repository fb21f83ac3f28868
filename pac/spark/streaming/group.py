"""Take one group's rows of a micro-batch, and release its events whose turn has come.

Rows wait as text until the watermark enters a new period. Only then is the group's `Filter`
restored and given them, so that its cost does not grow with the number of micro-batches.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pac.io.cells import Record
from pac.io.json_text import dump
from pac.live.counts import Counts
from pac.live.filter import run_of
from pac.live.reader import read_keys
from pac.live.stream import OTHER_TRANSITION, TOO_LATE
from pac.model.duration import MAX_TICKS
from pac.model.errors import RejectedError
from pac.spark.streaming.intake import parsed
from pac.spark.streaming.plan import StreamPlan, cell_at, path_of, stream_of
from pac.spark.streaming.state import (
    CENSUS,
    STATE_FORMAT,
    WAITING,
    GroupState,
    pack_json,
    pack_rows,
    unpack_json,
    unpack_rows,
)
from pac.spark.streaming.timeline import NO_WATERMARK

RELEASED, REJECTED, COUNTED = "released", "rejected", "counted"
COUNTS = (*(each.name for each in fields(Counts)), "other_transitions", "late", "tied", "bad")

TIED = "another event of its key has the same time, and `order` does not say which came first"
_COUNTED_AS = {TOO_LATE: "late", TIED: "tied", OTHER_TRANSITION: "other_transitions"}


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


class GroupFilter:
    """Runs any group of a plan. Between two calls, all that a group knows is in its state."""

    def __init__(self, plan: StreamPlan) -> None:
        self.plan = plan
        self._filter = plan.new_filter()
        self._no_events = pack_json({"filter": self._filter.save(), "early": [], "next": 0})
        self.empty_stream = stream_of(self._filter)
        """Reads events, and never takes one."""

    def step(
        self, group: int, state: GroupState | None, rows: Iterable[pd.DataFrame], watermark: int
    ) -> tuple[GroupState, list[Output]]:
        """Take rows of `ADDRESSED`, and return the group's next state and its output.

        A group's first call releases nothing, since it accepts no row before the watermark. So
        Spark has stored the group's seed before any event that depends on it is written.
        """
        plan = self.plan
        now = watermark - watermark % plan.period
        state = state or self._first_state(now)
        state.require_same(plan.settings, run_of(self._filter).settings)
        waiting, census, output = self._accept(state, rows, watermark)
        counts = Counter[str]()
        if now > state.now:
            due, waiting = self._cut(waiting, now)
            all_due, census = self._cut(census, now)
            is_own = np.ones(len(due), bool)
            if plan.takes_census:
                is_own = _sorted(all_due)["group"].to_numpy() == group
            state, decided, counts = self._decide(state, _sorted(due), is_own, now)
            output += decided
        counts.update(_COUNTED_AS.get(o.reason, "bad") for o in output if o.kind == REJECTED)
        output = [each for each in output if each.reason != OTHER_TRANSITION]
        if any(counts.values()):
            output.append(Output(COUNTED, json.dumps(counts)))
        return state._replace(waiting=pack_rows(waiting), census=pack_rows(census)), output

    def _first_state(self, now: int) -> GroupState:
        waiting, census = (pack_rows(schema.empty_table()) for schema in (WAITING, CENSUS))
        return GroupState(STATE_FORMAT, self.plan.settings, now, waiting, census, self._no_events)

    def _accept(
        self, state: GroupState, parts: Iterable[pd.DataFrame], watermark: int
    ) -> tuple[pa.Table, pa.Table, list[Output]]:
        """Add the events that are in time to those that wait, and to the census. Reject others."""
        waiting, census = [unpack_rows(state.waiting)], [unpack_rows(state.census)]
        rejected: list[Output] = []
        for part in (part for part in parts if len(part)):
            census += [self._cut(unpack_rows(c), watermark)[1] for c in part["census"].dropna()]
            cells = {each.name: pa.array(part[each.name], each.type) for each in WAITING}
            rows, reasons = pa.table(cells, WAITING), part["reason"].to_numpy()
            is_broken = reasons != ""
            broken = zip(
                rows["line"].filter(is_broken).to_pylist(), reasons[is_broken], strict=True
            )
            events = rows.filter(pc.and_(pc.not_equal(rows["line"], ""), ~is_broken))
            late, in_time = self._cut(events, watermark)
            rejected += [Output(REJECTED, line, reason) for line, reason in broken]
            rejected += [Output(REJECTED, line, TOO_LATE) for line in late["line"].to_pylist()]
            waiting.append(in_time)
        return pa.concat_tables(waiting), pa.concat_tables(census), rejected

    def _cut(self, rows: pa.Table, watermark: int) -> tuple[pa.Table, pa.Table]:
        """Return the rows before a watermark, and the others."""
        if watermark == NO_WATERMARK:
            return rows[:0], rows
        is_before = pc.less(rows["time"], self.plan.timeline.first_unit(watermark))
        return rows.filter(is_before), rows.filter(pc.invert(is_before))

    def _decide(
        self, state: GroupState, due: pa.Table, is_own: np.ndarray, now: int
    ) -> tuple[GroupState, list[Output], Counter[str]]:
        """Give the filter the rows before `now`, and release the events up to one fixed time.

        `is_own` says where those rows stand among all that are numbered.
        """
        filter, saved = self._filter, unpack_json(state.filter)
        filter.restore(saved["filter"])
        counts_before = asdict(filter.counts)
        events, output = self._push(due, (saved["next"] + np.flatnonzero(is_own)).tolist(), now)
        stable = self._with_places(events)
        if stable and state.now != NO_WATERMARK and stable[0][0] < self._release_before(state.now):
            raise RuntimeError("an event became stable after its turn, which would show a conflict")
        held, before = [*saved["early"], *stable], self._release_before(now)
        output += [
            Output(RELEASED, line, "", tick, key, number)
            for number, (tick, key, line) in enumerate(held)
            if tick < before
        ]
        early = [each for each in held if each[0] >= before]
        counts = Counter(asdict(filter.counts))
        counts.subtract(counts_before)
        counts["released"] = len(held) - len(early)
        saved = {"filter": filter.save(), "early": early, "next": saved["next"] + len(is_own)}
        return state._replace(now=now, filter=pack_json(saved)), output, counts

    def _push(self, due: pa.Table, ids: list[int], now: int) -> tuple[list[Record], list[Output]]:
        """Return the events that are stable at `now`, and the rows that are rejected."""
        filter, columns = self._filter, [due[name].to_pylist() for name in WAITING.names]
        unordered, lines = _unordered(*columns), columns[-1]
        rejected = [Output(REJECTED, lines[index], TIED) for index in unordered]
        is_ordered = [index not in unordered for index in range(len(lines))]
        lines = list(compress(lines, is_ordered))
        stream_of(filter).ids = compress(ids, is_ordered)
        stable, reasons = filter.push_all(parsed(lines))
        rejected += [Output(REJECTED, lines[index], why) for index, why in reasons.items()]
        try:
            return stable + filter.advance(self._cell(now)), rejected
        except RejectedError:
            # The watermark has passed every time that the filter accepts.
            return stable + filter.flush(), rejected

    def _cell(self, watermark: int) -> int | str:
        return self.plan.timeline.cell(self.plan.timeline.first_unit(watermark))

    def _release_before(self, now: int) -> int:
        """Return the tick before which all groups have released their events at a watermark."""
        try:
            return self.empty_stream.reader.times.read_rounded(self._cell(now)) - self.plan.hold
        except RejectedError:
            return MAX_TICKS

    def _with_places(self, events: Sequence[Record]) -> list[tuple[int, str, str]]:
        """Return the tick, the key and the JSON of each released event."""
        reader = self.empty_stream.reader
        layout = reader.layout
        paths = {name: path_of(layout, name) for name in [*layout.time, *layout.key]}
        cells = [{name: cell_at(event, path) for name, path in paths.items()} for event in events]
        ticks, keys = reader.times.read(cells), read_keys(cells, layout.key)
        return list(zip(ticks, keys, map(dump, events), strict=True))


def _sorted(rows: pa.Table) -> pa.Table:
    return rows.sort_by([(name, "ascending") for name in rows.column_names])


def _unordered(times: list[int], orders: list[str], keys: list[str], lines: list[str]) -> set[int]:
    """Return the indexes of the events that tie with a different one, even after `order`."""
    moments = list(zip(times, keys, strict=True))
    sizes = Counter(moments)
    tied = [index for index, moment in enumerate(moments) if sizes[moment] > 1]
    with_nulls = {moments[index] for index in tied if not orders[index]}
    rivals = defaultdict(list)
    for index in tied:
        moment = moments[index]
        rivals[moment, "" if moment in with_nulls else orders[index]].append(index)
    return {n for some in rivals.values() if len({lines[n] for n in some}) > 1 for n in some}
