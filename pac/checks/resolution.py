"""Find where a policy's durations do not suit the resolution of the times."""

from collections.abc import Iterator

import numpy as np

from pac.io.log import Log
from pac.model.policy import Draft
from pac.model.zone import DAY


def short_epsilons(log: Log, policy: Draft) -> Iterator[str]:
    clock = log.times.clock
    for name, span in (policy.epsilon or {}).items() if len(log.stream) else ():
        if span.amount and not clock.ticks(span):
            whose = "" if name == "default" else f" for {name!r}"
            yield (
                f"the epsilon{whose} of {span} is below one tick of {clock.duration(1)}, "
                "so it allows no shift; raise it, or set a finer `tick`"
            )


def short_bounds(log: Log, policy: Draft) -> Iterator[str]:
    clock = log.times.clock
    for name, entry in policy.private.items() if len(log.stream) else ():
        span = entry.pattern.within
        if span and span.amount and not clock.ticks(span) and len(entry.pattern.types) > 1:
            yield (
                f"the WITHIN of {name!r} is below one tick of {clock.duration(1)}, so only tied "
                "events match; if a column has finer times, name it in `columns.time`"
            )


def coarse_grid(log: Log, policy: Draft) -> Iterator[str]:
    """Times that all lie on the quarter hour, say, among which a shifted one would not."""
    ticks = log.times.ticks
    step = int(np.gcd.reduce(ticks)) if log.policy.max_epsilon else 0
    # A handful of times can share a divisor by chance.
    if step > 1 and len(np.unique(ticks[:1000])) >= 20:
        grid, calendar = log.times.clock.duration(step), log.policy.calendar
        if calendar and not (calendar.second_of_week(calendar.local(ticks)) % DAY).any():
            setting = "`tick: 1d`" if calendar.zone == "UTC" or policy.timezone else "`timezone`"
            yield f"all times lie on local midnight, so a shift may show; set {setting}"
        else:
            yield f"all times are multiples of {grid}, so a shift may show; set `tick: {grid}`"
