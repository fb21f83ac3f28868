"""What protecting a stream did to it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from pac.driver.bulk import Outcome
from pac.model.duration import Clock
from pac.model.stream import Ints, Stream
from pac.model.tick_policy import TickPolicy


@dataclass(frozen=True, kw_only=True)
class Changes:
    """Counts of events: `events + added == released + dropped + withheld`."""

    events: int
    released: int
    shifted: int
    dropped: int
    """Dropped by the mechanism."""
    withheld: int
    """Withheld by the release gate."""
    added: int
    orphans: int
    """Released effects whose latest cause was not released."""
    steps: Mapping[str, int]
    """How often the mechanism answered with each status."""
    fallbacks: int = 0
    """How often it needed its fallback: for `reorder-graph`, when Algorithm 1 broke a bound."""

    @classmethod
    def of(
        cls,
        original: Stream,
        outcome: Outcome,
        policy: TickPolicy,
        links: tuple[Ints, Ints] | None = None,
    ) -> Self:
        """`links` has the rows of further causes, and of their effects."""
        release, withheld = outcome.release, np.array(outcome.edits.withheld, dtype=np.int64)
        new_rows = release.find(original.id)
        kept = new_rows >= 0
        orphan = np.zeros(len(original), dtype=bool)
        for cause, effect in policy.causal:
            causes, effects = original.rows_of([cause]), original.rows_of([effect])
            earlier = np.searchsorted(causes, effects)
            effects, latest = effects[earlier > 0], causes[earlier[earlier > 0] - 1]
            orphan[effects] |= (original.key[latest] == original.key[effects]) & ~kept[latest]
        if links:
            orphan[links[1]] |= ~kept[links[0]]
        return cls(
            events=len(original),
            released=len(release),
            shifted=int((release.time[new_rows[kept]] != original.time[kept]).sum()),
            dropped=int((~kept).sum() - (withheld >= 0).sum()),
            withheld=len(withheld),
            added=int((release.id < 0).sum() + (withheld < 0).sum()),
            orphans=int((orphan & kept).sum()),
            steps=dict(sorted(outcome.edits.steps.items())),
            fallbacks=outcome.edits.fallbacks,
        )


@dataclass(frozen=True, kw_only=True)
class TypeChanges:
    shifted: int
    dropped: int
    withheld: int
    largest_shift: str
    """As a policy would write it."""


def changes_by_type(original: Stream, outcome: Outcome, clock: Clock) -> dict[str, TypeChanges]:
    """For each type of which an event was shifted, dropped or withheld."""
    new_rows = outcome.release.find(original.id)
    kept, size = new_rows >= 0, len(original.type_names)
    shifts = np.zeros(len(original), dtype=np.int64)
    shifts[kept] = abs(outcome.release.time[new_rows[kept]] - original.time[kept])
    held = np.isin(original.id, outcome.edits.withheld)
    shifted, dropped, withheld = (
        np.bincount(original.type[rows], minlength=size).tolist()
        for rows in (shifts > 0, ~kept & ~held, held)
    )
    largest = np.zeros(size, dtype=np.int64)
    np.maximum.at(largest, original.type, shifts)
    return {
        name: TypeChanges(
            shifted=shifted[code],
            dropped=dropped[code],
            withheld=withheld[code],
            largest_shift=str(clock.duration(int(largest[code]))),
        )
        for name, code in sorted(original.type_codes.items())
        if shifted[code] or dropped[code] or withheld[code]
    }
