"""`suppress-hybrid`: refine the type plan for each event as it arrives, with no look-ahead."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pac import Decide, Edit, Event, Pattern, Step, Stream, TickPolicy, mechanism
from pac.gate import Progress, Start, in_reach
from pac.model.window import Window

from .type_plan import CITATION, plan_types


@mechanism(citation=CITATION, shifts=False, trigger="event", private_types_only=True)
def build(policy: TickPolicy, history: Stream, *, solver: str = "highs") -> Decide:
    plan = plan_types(policy, history, solver)
    arrivals = Arrivals.learn(history, plan.dropped, policy.window)
    worth = {pattern: pattern.weight for pattern in policy.public}
    worth |= {p: -plan.price[p.name] for p in policy.sensitive if not p.hard}
    soft = {type for pattern in policy.sensitive if not pattern.hard for type in pattern.types}

    def decide(step: Step) -> Edit:
        (event,) = step.open
        seen = list(enumerate((*step.past, event), step.position - len(step.past)))
        hard = (pattern for pattern in policy.hard if event.type in pattern.types)
        if any(_may_complete(pattern, seen, arrivals) for pattern in hard):
            return Edit(at={event.id: None})
        if event.type in soft:
            stakes = (each * _completions(p, seen, arrivals) for p, each in worth.items())
            if sum(stakes) < 0:
                return Edit(at={event.id: None})
        return Edit()

    return decide


@dataclass(frozen=True)
class Arrivals:
    """How the types that the plan keeps arrive in the history."""

    share: dict[str, float]
    events_per_tick: float
    key_duration: float
    window: Window | None

    @classmethod
    def learn(cls, history: Stream, dropped: frozenset[str], window: Window | None) -> "Arrivals":
        counts = np.bincount(history.type, minlength=len(history.type_names))
        share = {
            type: count / len(history)
            for type, count in zip(history.type_names, counts.tolist(), strict=True)
            if count and type not in dropped
        }
        bounds = np.unique(history.key_bounds)
        ticks = float((history.time[bounds[1:] - 1] - history.time[bounds[:-1]] + 1.0).sum())
        return cls(share, len(history) / max(ticks, 1), ticks / max(len(bounds) - 1, 1), window)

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


def _may_complete(pattern: Pattern, seen: Sequence[tuple[int, Event]], arrivals: Arrivals) -> bool:
    """Whether any partial match expects to complete once the last event is kept."""
    progress = Progress()
    for position, event in seen:
        if event.type in pattern.types:
            progress = progress.after(pattern, event.type, event.time, position)
    now = seen[-1][1].time, seen[-1][0]
    return any(arrivals.expected(pattern, n, start, now) for n, start in progress.starts.items())


def _completions(pattern: Pattern, seen: Sequence[tuple[int, Event]], arrivals: Arrivals) -> float:
    """The expected completions of all the partial matches that the last event extends."""
    *past, (last_position, last) = seen
    now, total = (last.time, last_position), 0.0
    for done in (index + 1 for index, type in enumerate(pattern.types) if type == last.type):
        if done == 1:
            total += arrivals.expected(pattern, done, now, now)
            continue
        # Going back in time, ways[i] counts the matches of types i up to `done` that end in `last`.
        ways = [0] * (done - 1) + [1]
        for position, event in reversed(past):
            if event.type == pattern.types[0] and ways[1]:
                total += ways[1] * arrivals.expected(pattern, done, (event.time, position), now)
            for index in range(1, done - 1):
                if event.type == pattern.types[index]:
                    ways[index] += ways[index + 1]
    return total
