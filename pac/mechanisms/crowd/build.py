"""Declare `crowd`, and turn the faces that it chooses into released events."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from pac.mechanisms.crowd.assign import Shown, assign
from pac.mechanisms.crowd.blocks import Block, blocks
from pac.mechanisms.crowd.census import Census
from pac.mechanisms.crowd.graph import NO_EVENT, Rules
from pac.mechanisms.crowd.starts import Start, start_times, unambiguous_start
from pac.mechanisms.crowd.units import Grouping, Listing, Units, affords_spares
from pac.model.forms import ALL_FORMS
from pac.model.parts import InMemory, Parts
from pac.model.pattern import as_written
from pac.model.plugin import Mechanism
from pac.model.progress import progress
from pac.model.stream import Ints, Stream
from pac.model.tick_policy import TickPolicy
from pac.model.whole_log import ADDED, DecideLog, LogEdit, LogPart, Map, WholeLog

_WORK = 150_000_000
"""The limit on work for a whole log, which its blocks share by their numbers of groups."""
_MAX_WORK_PER_BLOCK = 60_000_000


def _build(
    policy: TickPolicy,
    history: Stream,
    *,
    doubt: Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)] = 0.5,
    start: Start = "rounded",
    decoys: bool = False,
    effort: Annotated[float, Field(gt=0, le=1000)] = 1.0,
) -> DecideLog:
    """Release each key or window as a face that enough others without the secret share.

    Args:
        doubt: from 0 to 1. Every crowd has at least this fraction of the usual share of units
            without a secret.
        start: where a key's face starts: at its `rounded` or `exact` first time, or at one that is
            `common` to all keys.
        decoys: let a unit show a face for which it lacks events, by adding them.
        effort: multiplies the limit on work.
    """
    return _Crowd(policy, doubt, start, decoys, effort)


build = Mechanism(build=_build, whole_log=True, adds=True, forms=ALL_FORMS)


class _Grouped(NamedTuple):
    """A part of the log, with its units by group."""

    units: Units
    grouping: Grouping
    key_numbers: Ints


@dataclass(frozen=True)
class _Crowd:
    policy: TickPolicy
    doubt: float
    start: Start
    decoys: bool
    effort: float

    def __call__(self, log: WholeLog) -> LogEdit:
        whole = LogPart(log.stream, np.arange(len(log.stream.key_names)))
        (edit,) = self.in_parts(InMemory([whole]), log.seed, log.map).collect()
        return edit

    def in_parts(self, parts: Parts[LogPart], seed: int, map: Map = map) -> Parts[LogEdit]:
        """Group each part's units where it lies, and choose the faces of all units here."""
        grouped, rules = self._group(parts)
        census = Census.merged(grouped.map(lambda part: Census.of(*part)).collect())
        shown, bound = self._choose_faces(census, rules, seed, map)
        at_stake = sum(census.groups[number].weight for number in census.of_unit.tolist())
        keys, starts = census.key, start_times(census, self.start)
        notices = tuple(_notices(shown, self.policy, self.start, at_stake))

        def edit(part: _Grouped) -> LogEdit:
            numbers = np.flatnonzero(np.isin(keys, part.key_numbers))
            own = list(_among(shown, numbers, len(keys)))
            events = _events(own, part.units, part.grouping, starts[numbers], rules)
            return LogEdit(
                *np.hstack([np.empty((4, 0), dtype=np.int64), *events]),
                doubt=self.doubt,
                qos_bound=bound / at_stake if at_stake else 1.0,
                notices=notices,
            )

        return grouped.map(edit)

    def _group(self, parts: Parts[LogPart]) -> tuple[Parts[_Grouped], Rules]:
        """Group the units, under the limits that follow from the size of the whole log."""
        cut = parts.map(lambda part: (Units.of(part.stream, self.policy), part.key_numbers))
        extents = cut.map(lambda part: (len(part[0]), part[0].room, part[0].stream.type_names))
        sizes, rooms, type_names = zip(*extents.collect(), strict=True)
        count = sum(sizes)
        rules = Rules.of(self.policy, type_names[0], min(rooms), decoys=self.decoys)
        listed = cut.map(lambda part: (Listing.of(part[0], count), part[1]))
        with_spares = affords_spares(count, listed.map(itemgetter(0)))

        def group(part: tuple[Listing, Ints]) -> _Grouped:
            listing, key_numbers = part
            grouping = Grouping.of(listing, rules, with_spares=with_spares)
            return _Grouped(listing.units, grouping, key_numbers)

        return listed.map(group).cached(), rules

    def _choose_faces(
        self, census: Census, rules: Rules, seed: int, map: Map
    ) -> tuple[list[Shown], float]:
        """Return the units that show something, and a bound on the weight that they keep."""
        rng = np.random.default_rng(list(str(seed).encode()))
        dealt = list(blocks(census, as_written(self.doubt), rng))
        to_solve = sum(len(block.groups) for block in dealt if block.program.shares)

        def solve(block: Block) -> tuple[list[Shown], float]:
            work = min(_MAX_WORK_PER_BLOCK, _WORK * len(block.groups) / max(1, to_solve))
            return assign(block, census.groups, rules, self.effort * work)

        shown, bound = [], 0.0
        with progress("hiding", len(census), "units") as bar:
            for block, (more, weight) in zip(dealt, map(solve, dealt), strict=True):
                shown += more
                bound += weight
                bar.update(len(block.units))
        return shown, bound


def _among(shown: list[Shown], numbers: Ints, count: int) -> Iterator[Shown]:
    """Keep some of all `count` units, and number them by their place in `numbers`."""
    places = np.full(count, -1)
    places[numbers] = np.arange(len(numbers))
    for some, face in shown:
        own = places[some]
        if len(own := own[own >= 0]):
            yield Shown(own, face)


def _events(
    shown: list[Shown], units: Units, grouping: Grouping, starts: Ints, rules: Rules
) -> Iterator[Ints]:
    """Yield arrays of the released events' rows, keys, types and times."""
    stream = units.stream
    for some, face in shown:
        if face:
            types, offsets = face.graph.types, face.graph.offsets
            begins = starts[some]
            if rules.policy.declared_calendar and not units.policy.tumbling_window:
                begins = np.array([unambiguous_start(t, offsets, rules) for t in begins.tolist()])
            is_own = face.source != NO_EVENT
            rows = np.full((len(some), len(types)), ADDED)
            rows[:, is_own] = grouping.rows[grouping.bounds[some, np.newaxis] + face.source[is_own]]
            keys = stream.key[units.first_row[some], np.newaxis]
            columns = np.broadcast_arrays(rows, keys, types, begins[:, np.newaxis] + offsets)
            yield np.reshape(columns, (4, -1))
    rows = units.public_rows[np.isin(units.of_row[units.public_rows], _with_own_times(shown))]
    yield np.array([rows, stream.key[rows], stream.type[rows], stream.time[rows]])


def _with_own_times(shown: list[Shown]) -> list[int]:
    return [unit for some, face in shown if not face for unit in some.tolist()]


def _notices(
    shown: list[Shown], policy: TickPolicy, start: Start, at_stake: float
) -> Iterator[str]:
    unit = "window" if policy.tumbling_window else "case"
    begins = {
        "rounded": "at its rounded first time",
        "common": "at the same time",
        "exact": "at its own first time, which the doubt does not cover",
    }[start]
    where = "; events stay in their windows" if unit == "window" else f"; each case starts {begins}"
    yield f"crowd sets times without regard to epsilon{where}"
    if at_stake and not shown:
        yield (
            f"no face is shared by enough {unit}s, so nothing is released; more {unit}s, a lower "
            "doubt or --param decoys=true may help"
        )
    elif not at_stake:
        yield "crowd releases only the events of public matches, and the input has none"
    if count := len(_with_own_times(shown)):
        yield f"{unit}s that need no crowd and keep their own times, being too intricate: {count}"
