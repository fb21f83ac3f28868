"""Compute the doubt that a release leaves. docs/crowd.md says what that number proves."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from pac.matching.any_pattern import match_counter
from pac.matching.batch import batches
from pac.model.stream import Ints, Mask, Stream
from pac.model.tick_policy import TickPolicy


@dataclass(frozen=True, kw_only=True)
class PatternDoubt:
    """What a face can tell about one hard pattern. The shares are None if no unit is compared."""

    doubt: float | None = None
    confidence: float | None = None
    """The highest share of holders among the units with one face."""
    base_rate: float | None = None
    """The share of holders among all units or, for windows, among those of that face's key."""
    left_out: int
    """How many units were not compared, since all with which they would be hold the pattern."""


@dataclass(frozen=True, kw_only=True)
class Certificate:
    """How little the faces of a release tell about the hard patterns of its input."""

    doubt: float | None
    """The least doubt of any pattern, or None if no unit could be compared for any."""
    unit: Literal["key", "window"]
    units: int
    left_out: int
    """How many units were left out for at least one pattern."""
    stray_rows: int
    """How many released rows lie in no unit, as in a window in which the input has no event."""
    patterns: dict[str, PatternDoubt]

    def reaches(self, doubt: float) -> bool:
        """Return whether the release is shown to leave at least this doubt."""
        return self.doubt is not None and self.doubt >= doubt and not (doubt and self.stray_rows)


class Observation(NamedTuple):
    """What some units show and hold, in the order of the input's stream."""

    key: Ints
    faces: list[bytes]
    """The types and the offsets of each unit's released rows."""
    holds: dict[str, Mask]
    """Which units hold each hard pattern."""
    stray_rows: int


def certify(original: Stream, release: Stream, policy: TickPolicy) -> Certificate:
    return certificate_of(observe(original, release, policy), policy)


def observe(original: Stream, release: Stream, policy: TickPolicy) -> Observation:
    """Compare two streams with the same keys and ticks. The release's types stand for its cells."""
    window = policy.tumbling_window
    before, after = (window.last(s.time) if window else 0 * s.time for s in (original, release))
    numbers, number = np.unique(np.concatenate([before, after]), return_inverse=True)
    places = np.concatenate([original.key, release.key]) * len(numbers) + number
    units, unit = np.unique(places[: len(original)], return_inverse=True)
    shown_in = places[len(original) :]
    starts, stops = (np.searchsorted(shown_in, units, side) for side in ("left", "right"))
    origin = window.start(after) if window else release.time[release.key_bounds[release.key]]
    rows = np.column_stack([release.type, release.time - origin])
    faces = [rows[a:b].tobytes() for a, b in zip(starts.tolist(), stops.tolist(), strict=True)]
    ends = _match_ends(original, policy).items()
    holds = {name: np.bincount(unit[last], minlength=len(units)) > 0 for name, last in ends}
    return Observation(units // len(numbers), faces, holds, len(rows) - int((stops - starts).sum()))


def certificate_of(seen: Observation, policy: TickPolicy) -> Certificate:
    # Keys are all compared with each other, and windows with those of their own key.
    peers = seen.key if policy.tumbling_window else 0 * seen.key
    crowd = pd.factorize(peers * len(peers) + pd.factorize(np.array(seen.faces, object))[0])[0]
    patterns, left_out = {}, np.zeros(len(peers), dtype=bool)
    for name, holds in seen.holds.items():
        size, total = (np.bincount(by)[by] for by in (crowd, peers))
        held, all_held = (np.bincount(by, holds)[by] for by in (crowd, peers))
        left_out |= (skipped := all_held == total)
        size, total, held, all_held = (each[~skipped] for each in (size, total, held, all_held))
        shares = {}
        if len(size):
            surest = np.argmax(held / size)
            shares = {
                "doubt": float(((size - held) * total / (size * (total - all_held))).min()),
                "confidence": float(held[surest] / size[surest]),
                "base_rate": float(all_held[surest] / total[surest]),
            }
        patterns[name] = PatternDoubt(**shares, left_out=int(skipped.sum()))
    return Certificate(
        doubt=min((p.doubt for p in patterns.values() if p.doubt is not None), default=None),
        unit="window" if policy.tumbling_window else "key",
        units=len(peers),
        left_out=int(left_out.sum()),
        stray_rows=seen.stray_rows,
        patterns=patterns,
    )


def _match_ends(stream: Stream, policy: TickPolicy) -> dict[str, Ints]:
    """Return, for each hard pattern, the rows at which its matches end."""
    found = {}
    for batch in batches(stream, policy.hard, policy.window):
        ends = match_counter(batch.stream, batch.pattern, policy.window, ties=True).ends
        for number, pattern in enumerate(batch.patterns):
            found[pattern.name] = batch.source(ends[batch.number(ends) == number])
    return {pattern.name: found[pattern.name] for pattern in policy.hard}
