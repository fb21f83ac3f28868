"""The arrival model with which `suppress-hybrid` expects partial matches to complete."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pac import Pattern, Stream
from pac.gate import Start, in_reach
from pac.model.window import Window


@dataclass(frozen=True)
class Arrivals:
    """How often each type arrived in the history."""

    share: dict[str, float]
    events_per_tick: float
    key_duration: float
    window: Window | None

    @classmethod
    def learn(cls, history: Stream, window: Window | None) -> Self:
        counts = np.bincount(history.type, minlength=len(history.type_names))
        share = {
            type: count / len(history)
            for type, count in zip(history.type_names, counts.tolist(), strict=True)
            if count
        }
        bounds = np.unique(history.key_bounds)
        ticks = float((history.time[bounds[1:] - 1] - history.time[bounds[:-1]] + 1.0).sum())
        return cls(share, len(history) / max(ticks, 1), ticks / max(len(bounds) - 1, 1), window)

    def without(self, types: frozenset[str]) -> Self:
        return replace(self, share={t: share for t, share in self.share.items() if t not in types})

    def expected(self, pattern: Pattern, done: int, start: Start, now: Start) -> float:
        """How often a partial match with `done` events is expected to complete."""
        if not in_reach(pattern, self.window, start, now):
            return 0.0
        missing = pattern.types[done:]
        shares = math.prod(self.share.get(type, 0.0) for type in missing)
        # A tie with the latest event still counts, so the present tick is among those left.
        ticks = [] if pattern.within is None else [start[0] + pattern.within - now[0] + 1]
        ways: list[float] = []
        if self.window and self.window.by == "events":
            ways.append(math.comb(self.window.reach(start[1]) - now[1] - 1, len(missing)))
        elif self.window:
            ticks.append(self.window.reach(start[0]) - now[0])
        if ticks or not ways:
            to_come = self.events_per_tick * min(ticks, default=self.key_duration)
            ways.append(to_come ** len(missing) / math.factorial(len(missing)))
        return shares * min(ways)
