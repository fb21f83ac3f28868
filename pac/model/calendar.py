"""The local clock and calendar, in ticks."""

from bisect import bisect_right
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from pac.model.stream import Ints
from pac.model.zone import DAY, DAYS, zone_named

WEEK = 7 * DAY
"""In seconds."""

_FAR = 2**62


@dataclass(frozen=True)
class Calendar:
    """How ticks of `tick` seconds since the Unix epoch read on the clock of a zone."""

    zone: str
    tick: Fraction
    declared: bool = False
    """Whether the policy names the zone. Otherwise it is a guess, fit only for learning habits."""

    @cached_property
    def changes(self) -> Ints:
        """The ticks at which the clock is changed."""
        return self._ticks(zone_named(self.zone).changes)

    @cached_property
    def offsets(self) -> Ints:
        """The ticks ahead of UTC before each change, and after the last."""
        return self._ticks(zone_named(self.zone).offsets)

    def local(self, ticks: Ints) -> Ints:
        """The same times, counted by the local clock."""
        return ticks + self.offsets[np.searchsorted(self.changes, ticks, side="right")]

    def second_of_week(self, local: Ints) -> Ints:
        """The seconds since Thursday began, as it did at the Unix epoch."""
        return local * self.tick.numerator // self.tick.denominator % WEEK

    @cached_property
    def midnights(self) -> Ints:
        """The first tick of each of `DAYS`."""
        return self._ticks(zone_named(self.zone).instants(np.array(DAYS) * DAY)[0])

    @cached_property
    def span(self) -> range:
        """The ticks whose local day is known."""
        return range(int(self.midnights[0]), int(self.midnights[-1]))

    def is_repeated(self, tick: int) -> bool:
        """Whether the local time of a tick occurs twice."""
        return bisect_right(self._repeats, tick) % 2 == 1

    def unrepeated_around(self, tick: int) -> tuple[int, int]:
        """The first and last tick that one can reach without passing a time that occurs twice."""
        after = bisect_right(self._repeats, tick)
        if after % 2:
            return tick, tick
        first = self._repeats[after - 1] if after else -_FAR
        return first, self._repeats[after] - 1 if after < len(self._repeats) else _FAR

    @cached_property
    def _repeats(self) -> list[int]:
        """Each start of a repeated span, followed by its stop."""
        edges: list[int] = self._ticks(np.ravel(zone_named(self.zone).repeats, "F")).tolist()
        return edges

    def _ticks(self, seconds: Ints) -> Ints:
        """The first tick from each second on."""
        most = _FAR // self.tick.denominator
        ticks: Ints = -(-seconds.clip(-most, most) * self.tick.denominator // self.tick.numerator)
        return ticks
