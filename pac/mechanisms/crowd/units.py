"""Cut a log into units, and group those that have the same public matches and the same secrets."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from pac.gate import completing
from pac.matching.any_pattern import first_matches, match_counter
from pac.mechanisms.crowd.graph import NO_EVENT, MatchGraph, Rules, comparable_order
from pac.model.duration import MAX_TICKS
from pac.model.hierarchy import accepted_by
from pac.model.parts import Parts
from pac.model.pattern import Pattern, blocking_types
from pac.model.stream import Floats, Ints, Mask, Stream
from pac.model.tick_policy import TickPolicy

# A unit's graph ends before the event that would take it past its share of the listed matches.
_LISTED_MATCHES = 2_000_000
_UNIT_MATCHES = 40, 3_000
# Events that are in no match can play a face's events too, and so let more units join a crowd. But
# they make nearly every unit a group of its own, which only a small log can afford.
_MAX_UNITS_WITH_SPARES, _MAX_ROWS_WITH_SPARES = 5_000, 200_000


@dataclass(frozen=True, eq=False)
class Units:
    """The keys of a log or, under a tumbling time window, each key's windows that have events."""

    stream: Stream
    policy: TickPolicy
    of_row: Ints
    first_row: Ints
    start: Ints
    """Each window's first tick, or the tick of each key's first event."""
    room: int
    """The largest offset from its start that every unit can hold."""

    @classmethod
    def of(cls, stream: Stream, policy: TickPolicy) -> Self:
        window = policy.tumbling_window
        number = window.last(stream.time) if window else np.zeros_like(stream.time)
        opens = (np.diff(stream.key, prepend=-1) | np.diff(number, prepend=0)) != 0
        first = np.flatnonzero(opens)
        start, room = stream.time[first], MAX_TICKS - max(0, int(stream.time.max()))
        if window:
            start = window.start(number[first])
            room = int((window.stop(number[first]) - start).min()) - 1
        return cls(stream, policy, np.cumsum(opens) - 1, first, start, room)

    def __len__(self) -> int:
        return len(self.first_row)

    @cached_property
    def public_rows(self) -> Ints:
        """The rows whose type some public pattern accepts, and the blockers. No others go out."""
        types = (type for pattern in self.policy.public for type in pattern.accepted_types)
        return np.union1d(self.stream.rows_of(types), self.blocker_rows)

    @cached_property
    def blocker_rows(self) -> Ints:
        """The rows that could block a match."""
        if self.policy.negates_any_type:
            return np.arange(len(self.stream))
        patterns = self.policy.sensitive + self.policy.public
        return self.stream.rows_of(t for p in patterns for t in accepted_by(p, blocking_types(p)))

    def holding(self, pattern: Pattern) -> Mask:
        """Return which units hold a private pattern.

        The gate finds them, so that the checker's matcher stays an independent judge.
        """
        alone = replace(self.policy, private=(replace(pattern, criticality=1),), public=())
        return (
            np.bincount(
                self.of_row[completing(self.stream, alone, withhold=False)], minlength=len(self)
            )
            > 0
        )

    def clock_changes(self) -> Mask:
        """Return which windows hold or touch a change of the local clock."""
        calendar, window = self.policy.declared_calendar, self.policy.tumbling_window
        if not (calendar and window):
            return np.zeros(len(self), dtype=bool)
        margin = int(np.ptp(calendar.offsets)) + 1
        before, after = self.start - margin, self.start + window.length + margin
        changed: Mask = calendar.changes.searchsorted(before) < calendar.changes.searchsorted(after)
        return changed


class Group(NamedTuple):
    """What some units have in common. Any face that fits one of them fits all, and as well."""

    graph: MatchGraph
    weight: float
    """The weight of one unit's public matches, including any that the graph had no room for."""
    holds: Mask
    """Whether the units hold each hard pattern."""
    is_clean: bool
    """Whether they hold no sensitive pattern at all."""
    is_cut: bool
    """Whether the graph lacks some of the matches."""
    start: int | None
    """The start of a window near a clock change, in which some offsets may be ambiguous."""


Content = tuple[bytes, bytes, bytes, bool, float, str]
"""What the units of a group have in common, in a form that can be sorted."""


class Listing(NamedTuple):
    """Which matches of some units are listed."""

    units: Units
    rows: Mask
    """The rows whose matches can be listed."""
    weight: Floats
    """The weight of each unit's public matches."""

    @classmethod
    def of(cls, units: Units, all_units: int) -> Self:
        """Give these units their share of the limit, in a log that has `all_units`."""
        stream, policy = units.stream, units.policy
        most = int(np.clip(_LISTED_MATCHES // all_units, *_UNIT_MATCHES))
        ending, weight = np.zeros(len(stream), dtype=np.int64), np.zeros(len(units))
        for pattern in policy.public:
            counter = match_counter(stream, pattern, policy.window, ties=False)
            ending[counter.rows] += np.minimum(counter.by_last, most + 1).astype(np.int64)
            ends = counter.by_last.astype(float)
            weight += pattern.weight * np.bincount(units.of_row[counter.rows], ends, len(units))
        so_far = np.cumsum(ending)
        return cls(units, so_far - (so_far - ending)[units.first_row][units.of_row] <= most, weight)

    @property
    def public_rows(self) -> Ints:
        """Those of its rows that may go out."""
        return self.units.public_rows[self.rows[self.units.public_rows]]


def affords_spares(all_units: int, listings: Parts[Listing]) -> bool:
    """Return whether a log is so small that its graphs may have events that are in no match."""
    rows = listings.map(lambda listing: len(listing.public_rows))
    return all_units <= _MAX_UNITS_WITH_SPARES and sum(rows.collect()) <= _MAX_ROWS_WITH_SPARES


@dataclass(frozen=True, eq=False)
class Grouping:
    """The units by group. The groups are sorted by their content.

    So no tie between groups is ever settled by a unit's name or time, which an attacker can see.
    """

    groups: dict[Content, Group]
    of_unit: Ints
    rows: Ints
    """The rows of the log that are in some unit's graph."""
    bounds: Ints
    """Event e of unit u's graph is `rows[bounds[u] + e]`."""

    @classmethod
    def of(cls, listing: Listing, rules: Rules, *, with_spares: bool) -> Self:
        units, listed, weight = listing
        stream, policy = units.stream, units.policy
        rows, matches = _list_matches(listing, rules, with_spares)
        unit, match_unit = units.of_row[rows], units.of_row[rows[matches[:, 1]]]
        order = np.argsort(match_unit, kind="stable")
        matches, match_unit = matches[order], match_unit[order]
        bounds, match_bounds = (
            np.searchsorted(u, range(len(units) + 1)) for u in (unit, match_unit)
        )
        matches[:, 1:] -= np.where(matches[:, 1:] == NO_EVENT, 0, bounds[match_unit, np.newaxis])
        types, offsets = stream.type[rows], stream.time[rows] - units.start[unit]
        ranks = rules.type_ranks[types]

        held = (
            np.array([units.holding(p) for p in policy.sensitive], bool).reshape(-1, len(units)).T
        )
        hard = np.array([pattern.hard for pattern in policy.sensitive], dtype=bool)
        is_cut = np.bincount(units.of_row[~listed], minlength=len(units)) > 0
        near_change = zip(units.start.tolist(), units.clock_changes(), strict=True)
        starts = [start if is_near else None for start, is_near in near_change]
        examples: dict[Content, tuple[bytes, int]] = {}
        contents = []
        for u in range(len(units)):
            events, own = slice(*bounds[u : u + 2]), slice(*match_bounds[u : u + 2])
            graph = ranks[events].tobytes(), matches[own].tobytes()
            content = held[u].tobytes(), *graph, bool(is_cut[u]), weight[u], str(starts[u])
            contents.append(content)
            example = offsets[events].tobytes(), u
            examples[content] = min(example, examples.get(content, example))

        def group(u: int) -> Group:
            events, own = slice(*bounds[u : u + 2]), slice(*match_bounds[u : u + 2])
            graph = MatchGraph(types[events], offsets[events], matches[own])
            return Group(graph, weight[u], held[u, hard], not held[u].any(), is_cut[u], starts[u])

        numbers = {content: number for number, content in enumerate(sorted(examples))}
        groups = {content: group(examples[content][1]) for content in numbers}
        return cls(groups, np.array([numbers[content] for content in contents]), rows, bounds)


def _list_matches(listing: Listing, rules: Rules, with_spares: bool) -> tuple[Ints, Ints]:
    """Return the rows of the units' graphs, and the public matches as indexes into those rows."""
    units, listed, _ = listing
    stream, policy, width = units.stream, units.policy, rules.width
    part, source = stream.take(listed), np.flatnonzero(listed)
    ranks = rules.type_ranks[stream.type]
    found = [np.empty((0, width), dtype=np.int64)]
    for number, pattern in enumerate(policy.public):
        events = first_matches(part, pattern, policy.window, ties=False, limit=MAX_TICKS)
        events = comparable_order(pattern, source[events], ranks)
        found.append(np.full((len(events), width), NO_EVENT))
        found[-1][:, 0], found[-1][:, 1 : 1 + events.shape[1]] = number, events
    matches = np.concatenate(found)
    events = matches[:, 1:]
    is_event = events != NO_EVENT
    if with_spares:
        rows = listing.public_rows
    else:
        rows = np.union1d(events[is_event], units.blocker_rows[listed[units.blocker_rows]])
    events[is_event] = np.searchsorted(rows, events[is_event])
    return rows, matches
