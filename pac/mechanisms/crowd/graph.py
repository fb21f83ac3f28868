"""Describe a unit or a face by its events and the public matches among them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from pac.model.pattern import Pattern, alternatives_of, with_alternatives
from pac.model.stream import Floats, Ints
from pac.model.tick_policy import TickPolicy

NO_EVENT = -1


@dataclass(frozen=True, eq=False)
class MatchGraph:
    """Events in stream order, joined by their public matches. An event is known by its index."""

    types: Ints
    """Each event's type, as an index into the log's `type_names`."""
    offsets: Ints
    """Each event's ticks since the start of its unit."""
    matches: Ints
    """A row for each match: the number of its pattern, its events, and `NO_EVENT` to fill up.
    The rows are sorted, and the events of each are in `comparable_order`."""

    def with_only(self, matches: Ints) -> Self:
        """Return the graph with the same events, and only the matches in these rows."""
        return replace(self, matches=self.matches[matches])

    @cached_property
    def roles(self) -> Ints:
        """For each event, a set of bits that stands for the steps of patterns that it fills."""
        match, step = np.nonzero(self.matches[:, 1:] != NO_EVENT)
        bits = 1 << (self.matches[match, 0] * 5 + step) % 63
        roles = np.zeros(len(self.types), dtype=np.int64)
        np.bitwise_or.at(roles, self.matches[match, step + 1], bits)
        return roles


def comparable_order(pattern: Pattern, events: Ints, ranks: Ints) -> Ints:
    """Order the events of some matches so that the same ones are alike under every alternative.

    `ranks` has the rank of each event's type. A repeated last event becomes `NO_EVENT`.
    """
    if not pattern.alternatives[1:]:
        return events
    is_filler = np.diff(events, prepend=NO_EVENT) == 0
    order = np.lexsort((ranks[events], is_filler))
    return np.take_along_axis(np.where(is_filler, NO_EVENT, events), order, axis=1)


def _without_outer_negation(pattern: Pattern) -> Pattern:
    none = frozenset[str]()
    return with_alternatives(pattern, (a.with_outer(none, none) for a in alternatives_of(pattern)))


class Rules(NamedTuple):
    """The policy as it applies within one unit, wherever in time that unit is put."""

    policy: TickPolicy
    """It has no window. A window that a face cannot be aligned with is part of each WITHIN."""
    type_names: tuple[str, ...]
    type_ranks: Ints
    """The rank of each name. Unlike a type's code, it does not follow the input's rows."""
    room: int
    """The largest offset that an event may have."""
    weights: Floats
    """The weight of each public pattern."""
    decoys: bool
    """Whether a unit may show a face for which it lacks events."""

    @classmethod
    def of(
        cls, policy: TickPolicy, type_names: tuple[str, ...], room: int, *, decoys: bool
    ) -> Self:
        def bounded(patterns: tuple[Pattern, ...]) -> tuple[Pattern, ...]:
            if policy.tumbling_window:
                return patterns
            return tuple(replace(p, within=policy.longest(p)) for p in patterns)

        private = policy.sensitive
        if policy.window and not policy.tumbling_window:
            # Whether an outer blocker lies in a match's window would depend on the unit's start.
            private = tuple(map(_without_outer_negation, private))
        inner = replace(
            policy, window=None, public=bounded(policy.public), private=bounded(private)
        )
        weights = np.array([pattern.weight for pattern in policy.public], dtype=float)
        ranks = np.argsort(np.argsort(np.array(type_names, dtype=object)))
        return cls(inner, type_names, ranks, room, weights, decoys)

    @property
    def width(self) -> int:
        """The number of columns of `MatchGraph.matches`."""
        return 1 + max(
            (len(a.types) for p in self.policy.public for a in alternatives_of(p)), default=1
        )

    def weight(self, matches: Ints) -> float:
        return float(self.weights[matches[:, 0]].sum())

    def is_unambiguous(self, start: int, offsets: Ints) -> bool:
        """Return whether no event lands on a local time that occurs twice."""
        calendar = self.policy.declared_calendar
        if not (calendar and len(offsets)):
            return True
        if calendar.unrepeated_around(start)[1] > start + offsets[-1]:
            return True
        return not any(map(calendar.is_repeated, (start + offsets).tolist()))
