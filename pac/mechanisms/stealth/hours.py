"""Learn from a history at what times of the day and of the week each type arrives."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.special import xlogy

from pac.model.calendar import WEEK, Calendar
from pac.model.stream import Floats, Ints
from pac.model.zone import DAY

SLOT = 300
"""The seconds in the finest part of the week that has a rate of its own."""
SLOTS = WEEK // SLOT

NEVER = 1e-9
"""Stands for a rate of 0, whose logarithm would be infinite."""
EVIDENCE = 10.0
"""A habit has to make the history e^10 times as likely. Anything less may be chance."""

_HOUR = 3600


def weekly_rates(
    calendar: Calendar, keys: Ints, times: Ints, expected: Floats, prior: Floats
) -> Floats:
    """For each slot of the week, how busy it is against that of the median event.

    The events are in stream order, with local times. `expected` is how the events would fall into
    the slots with no such habit. The rates start from `prior`, and are corrected by the time of
    day, and then by the time of the week.
    """
    slots = calendar.second_of_week(times) // SLOT
    # The events of one key in one hour are no more evidence than one event.
    is_new = (np.diff(keys) != 0) | (np.diff(times // max(1, int(_HOUR / calendar.tick))) != 0)
    bursts = np.diff(np.flatnonzero(np.concatenate([[True], is_new, [True]])))
    seen, rates = np.bincount(slots, np.repeat(1 / bursts, bursts), SLOTS), prior
    for period in DAY // SLOT, SLOTS:
        counts, exposure = (
            each.reshape(-1, period).sum(axis=0) for each in (seen, expected * rates)
        )
        rates = rates * np.tile(_piecewise_ratio(counts, exposure), SLOTS // period)
    return np.maximum(rates / max(NEVER, float(np.median(rates[slots]))), NEVER)


def coverage(calendar: Calendar, first: int, last: int) -> Floats:
    """How often each slot of the week lies between two ticks."""
    start, end = (int(tick * calendar.tick // SLOT) for tick in (first, last))
    weeks, rest = divmod(end - start + 1, SLOTS)
    return np.asarray(weeks + np.roll(np.arange(SLOTS) < rest, start % SLOTS), dtype=float)


def _piecewise_ratio(counts: Floats, exposure: Floats) -> Floats:
    """Counts over exposure, constant between the places at which it clearly changes."""
    ratio = np.ones(len(counts))
    for start, stop in _pieces(counts, exposure, 0, len(counts)):
        ratio[start:stop] = counts[start:stop].sum() / max(NEVER, exposure[start:stop].sum())
    return ratio / max(NEVER, ratio.max())


def _pieces(counts: Floats, exposure: Floats, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """Circular binary segmentation: cut out the stretch that differs most, and go on."""
    seen, room = (np.append(0, each[start:stop].cumsum()) for each in (counts, exposure))
    places = _cuts(counts[start:stop])
    inside = seen[places] - seen[places, None], room[places] - room[places, None]
    gain = _fit(*inside) + _fit(seen[-1] - inside[0], room[-1] - inside[1])
    gain = np.triu(gain - _fit(seen[-1], room[-1]), 1)
    # The more cuts are tried, the better one of them is by chance.
    if gain.max() < EVIDENCE + np.log(len(places)):
        yield start, stop
        return
    best = places[list(np.unravel_index(gain.argmax(), gain.shape))]
    for low, high in pairwise(sorted({start, *(start + best).tolist(), stop})):
        yield from _pieces(counts, exposure, low, high)


def _cuts(counts: Floats) -> Ints:
    """Where a cut is worth trying: next to any event or, past a day, an hour's first and last."""
    filled = np.flatnonzero(counts)
    before, after = filled, filled + 1
    if len(counts) > DAY // SLOT and len(filled):
        turns = np.diff(filled // (_HOUR // SLOT)) > 0
        before, after = before[np.append(True, turns)], after[np.append(turns, True)]
    return np.unique([0, *before, *after, len(counts)])


def _fit(count: Floats, exposure: Floats) -> Floats:
    """The log likelihood of a Poisson count under its own rate, less a constant."""
    count = np.maximum(count, 0)
    return np.asarray(xlogy(count, count / np.maximum(exposure, NEVER)))
