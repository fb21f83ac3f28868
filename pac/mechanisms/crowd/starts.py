"""Choose the tick at which each unit's face starts."""

from typing import Literal

import numpy as np

from pac.mechanisms.crowd.census import Census
from pac.mechanisms.crowd.graph import Rules
from pac.model.stream import Ints
from pac.model.tick_policy import TickPolicy
from pac.model.zone import DAY

Start = Literal["rounded", "common", "exact"]

_MAX_DAYS_LATER = 400


def start_times(units: Census, start: Start) -> Ints:
    """Return a tick for each unit. A window's face always starts with the window."""
    policy, ticks = units.policy, units.start
    if policy.tumbling_window:
        return ticks
    if start != "exact":
        ticks = _midnights(ticks, policy) if policy.calendar else ticks - ticks % _round_span(units)
    if start == "common":
        ticks = np.full_like(ticks, ticks.min())
    # Where windows overlap, a face has the same matches only if it starts when one of them does.
    window = policy.time_window
    return window.start(window.last(ticks)) if window else ticks


def unambiguous_start(start: int, offsets: Ints, rules: Rules) -> int:
    """Put a start off by whole days, until no event lands on a local time that occurs twice."""
    day = _ticks_per_day(rules.policy)
    later = range(start, start + _MAX_DAYS_LATER * day, day)
    return next((tick for tick in later if rules.is_unambiguous(tick, offsets)), start)


def _ticks_per_day(policy: TickPolicy) -> int:
    return max(1, DAY // policy.calendar.tick) if policy.calendar else 1


def _midnights(ticks: Ints, policy: TickPolicy) -> Ints:
    assert policy.calendar
    local = policy.calendar.local(ticks)
    since = local % _ticks_per_day(policy)
    # The clock may have been changed since midnight.
    guess = ticks - since
    midnights: Ints = guess - (policy.calendar.local(guess) - (local - since))
    return midnights


def _round_span(units: Census) -> int:
    """Return the least power of ten that is longer than half of the keys, in ticks."""
    return int(10 ** min(18, len(str(int(np.median(units.last - units.start))))))
