"""Convert between a stream's times, its ticks, and the milliseconds of Spark's watermark."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction
from typing import Literal, Self

from pac.io.times.numbers import UNITS
from pac.model.duration import Clock
from pac.model.errors import InputError
from pac.model.policy import Policy

TimeKind = Literal["timestamp", "timestamp_ntz", "number"]

_EPOCH = datetime(1970, 1, 1)
_MILLISECOND = timedelta(milliseconds=1)
WATERMARKS = range(
    (datetime(1, 1, 2) - _EPOCH) // _MILLISECOND, (datetime(9000, 1, 1) - _EPOCH) // _MILLISECOND
)
"""The milliseconds that a row's time may stand for."""
NO_WATERMARK = 0
"""Spark's watermark until a time after 0 has set it."""


def timestamp_text(kind: TimeKind, microseconds: int) -> str:
    """Spell a timestamp as the JSON of every row does."""
    text = (_EPOCH + timedelta(microseconds=microseconds)).isoformat(timespec="microseconds")
    return f"{text}Z" if kind == "timestamp" else text


@dataclass(frozen=True)
class Timeline:
    """The meaning of a time column, which is taken as whole *units*.

    A timestamp's unit is a microsecond. A plain number counts as that many milliseconds.
    """

    kind: TimeKind
    unit: Fraction
    """One unit, in milliseconds."""
    tick: Fraction
    """One tick, in milliseconds."""

    @classmethod
    def of(cls, kind: TimeKind, policy: Policy, clock: Clock) -> Self:
        if kind != "number":
            unit = Fraction(1, 1000)
        else:
            unit = 1000 * UNITS[policy.epoch] if policy.epoch else Fraction(1)
        tick = clock.tick * (1000 if clock.dates else 1)
        if tick % unit:
            raise InputError("the policy's tick is finer than the column of times can be")
        return cls(kind, unit, tick)

    def milliseconds(self, ticks: int | Fraction) -> int:
        """Return a span of ticks in milliseconds, rounded up."""
        return math.ceil(ticks * self.tick)

    def first_unit(self, watermark: int) -> int:
        """Return the earliest time that is not before a watermark."""
        return math.ceil(watermark / self.unit)

    def cell(self, units: int) -> int | str:
        """Return a time as a row's JSON has it."""
        return units if self.kind == "number" else timestamp_text(self.kind, units)
