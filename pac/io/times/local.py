"""Read dates under the policy's `timezone`, and turn other times back into local ones."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from pac.io.table import refuse_rows
from pac.model.calendar import Calendar
from pac.model.policy import PartialPolicy
from pac.model.stream import Ints, Mask, Stream
from pac.model.zone import DAY, DAYS, YEARS, Zone, zone_named


class Keys(NamedTuple):
    """What settles a local time that occurs twice."""

    numbers: Callable[[], Ints]
    """Returns a number for each row's key, or -1 for a row that need not be settled. It is called
    only if there is such a time."""
    may_run_backwards: bool = True
    """Whether the rows may run from the newest to the oldest."""


UNKNOWN_YEAR = f"lies outside the years {YEARS.start} to {YEARS[-1]}, for which zones are known"


def _unchanged(seconds: Ints) -> Ints:
    return seconds


@dataclass(frozen=True)
class Timeline:
    """A column's times as the seconds that ticks count, and the way back."""

    seconds: Ints
    zone: str
    """The zone in which the seconds are read as local days and hours."""
    to_shown: Callable[[Ints], Ints] = _unchanged
    """Turns seconds on this timeline into the seconds that the column would show."""
    is_local: bool = False
    """Whether the column shows local times, some of which occur twice."""

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        columns: list[str],
        shown: tuple[Ints, Ints],
        policy: PartialPolicy,
        *,
        own_zone: str | None,
        keys: Keys | None,
    ) -> Self:
        """Place the seconds and nanoseconds that a column shows on the policy's timeline.

        `own_zone` is the zone of the column's UTC offsets, if it has any. Without `keys`, a local
        time that occurs twice is taken for its first occurrence.
        """
        seconds, nanos = shown
        if not policy.timezone:
            return cls(seconds, own_zone or "UTC")
        zone = zone_named(policy.timezone)
        refuse_unknown_years(table, columns, seconds // DAY)
        local = zone.local(seconds) if own_zone else seconds
        if counts_days(policy) or not (policy.tick or (local % DAY).any() or nanos.any()):
            # Whole days are those of the local calendar, however long each is.
            return cls(local, "UTC", (lambda s: zone.instants(s)[0]) if own_zone else _unchanged)
        if own_zone:
            return cls(seconds, policy.timezone)
        instants, last = zone.instants(local)
        problem = f"does not exist in {policy.timezone}, whose clocks skip it"
        refuse_rows(table, instants > last, columns, problem)
        if keys and (instants < last).any():
            numbers = keys.numbers()
            instants, unsettled = _settle(zone, local, nanos, numbers, keys.may_run_backwards)
            problem = (
                f"occurs twice in {policy.timezone}, and the order of its key's rows does not "
                "show which is meant; export the times with UTC offsets"
            )
            refuse_rows(table, unsettled & (numbers >= 0), columns, problem)
        return cls(instants, policy.timezone, zone.local, is_local=True)


def counts_days(policy: PartialPolicy) -> bool:
    """Return whether the policy's tick is a whole number of days."""
    return policy.tick is not None and not policy.tick.amount % DAY


def refuse_unknown_years(table: pd.DataFrame, columns: list[str], days: Ints) -> None:
    refuse_rows(table, (days <= DAYS.start) | (days >= DAYS.stop - 2), columns, UNKNOWN_YEAR)


def unsettled_rows(stream: Stream, calendar: Calendar) -> Mask:
    """Mark the rows whose local time occurs twice, if the key's rows do not show which it is."""
    zone = zone_named(calendar.zone)
    seconds, rest = np.divmod(stream.time * calendar.tick.numerator, calendar.tick.denominator)
    return _settle(zone, zone.local(seconds), rest, stream.key)[1]


def _settle(
    zone: Zone, local: Ints, fraction: Ints, keys: Ints, may_run_backwards: bool = True
) -> tuple[Ints, Mask]:
    """Return the instants of local times, and mark those that stay ambiguous.

    A key's rows settle a repeated hour if their clock goes back just once within it, and they are
    then all in order.
    """
    first, last = zone.instants(local)
    order = np.argsort(keys, kind="stable")
    unambiguous = order[(first == last)[order]]
    if may_run_backwards and _directions(local, fraction, keys, unambiguous).sum() < 0:
        order = order[::-1]
    twice = order[(first < last)[order]]
    hour = np.searchsorted(zone.changes, last[twice], side="right")
    group = pd.factorize(keys[twice] * len(zone.offsets) + hour)[0]
    back = pd.Series(
        (_directions(local, fraction, keys, twice) < 0) & (np.diff(group, prepend=-1) == 0)
    )
    instants, unsettled = first.copy(), np.zeros(len(local), dtype=bool)
    instants[twice] = np.where(back.groupby(group).cumsum(), last[twice], first[twice])
    unsettled[twice] = back.groupby(group).transform("sum") != 1
    settled = order[~unsettled[order]]
    disordered = keys[settled[_directions(instants, fraction, keys, settled) < 0]]
    unsettled[twice] |= np.isin(keys[twice], disordered)
    return instants, unsettled


def _directions(seconds: Ints, fraction: Ints, keys: Ints, rows: Ints) -> Ints:
    """Compare each of some rows with the one before it: 1 if later, -1 if earlier.

    The result is 0 for a tie, and for the first row of a key.
    """
    whole, part, key = (
        np.diff(each[rows], prepend=each[rows[:1]]) for each in (seconds, fraction, keys)
    )
    return np.where(key == 0, np.sign(np.where(whole, whole, part)), 0)
