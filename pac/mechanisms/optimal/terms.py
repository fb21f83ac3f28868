"""A policy as the planner reads it: every weight a whole number, so that no sum is rounded."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import Self

from pac.model.pattern import Pattern, as_written
from pac.model.tick_policy import TickPolicy


@dataclass(frozen=True, eq=False, slots=True)
class Shape:
    """A pattern that matters to utility."""

    types: tuple[str, ...]
    needs: frozenset[str]
    pairs: frozenset[tuple[str, str]]
    """The types of any two of its events, in its order."""
    within: int | None
    longest: int | None
    """The longest span of a match, under `within` and a time window."""
    private: bool
    weight: int
    """In the policy's `grain`."""
    criticality: Fraction
    hard: bool


@dataclass(frozen=True)
class Terms:
    policy: TickPolicy
    private: tuple[Shape, ...]
    by_type: dict[str, list[Shape]]
    public: tuple[Shape, ...]
    reach: int | None
    """Events that are further apart in the input share no match and no causal rule in any plan."""

    @classmethod
    def of(cls, policy: TickPolicy) -> Self:
        private = tuple(_shape(p, policy, private=True) for p in policy.sensitive)
        public = tuple(_shape(p, policy, private=False) for p in policy.public if p.weight)
        by_type: dict[str, list[Shape]] = {}
        for shape in private + public:
            for type in shape.needs:
                by_type.setdefault(type, []).append(shape)
        spans = [shape.longest for shape in private + public if shape.longest is not None]
        bounded = len(spans) == len(private + public)
        reach = max(spans, default=0) + 2 * policy.max_epsilon if bounded else None
        return cls(policy, private, by_type, public, reach)


def _shape(pattern: Pattern, policy: TickPolicy, *, private: bool) -> Shape:
    spans = [] if pattern.within is None else [pattern.within]
    if policy.window and policy.window.by == "time":
        spans.append(policy.window.length - 1)
    return Shape(
        types=pattern.types,
        needs=frozenset(pattern.types),
        pairs=frozenset(combinations(pattern.types, 2)),
        within=pattern.within,
        longest=min(spans, default=None),
        private=private,
        weight=int(as_written(pattern.weight) / policy.grain),
        criticality=as_written(pattern.criticality),
        hard=private and pattern.hard,
    )
