"""Read times that are numbers, exactly: plain ones, and those that count from the Unix epoch."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd

from pac.io.decimals import with_points
from pac.io.table import about_row, refuse_rows
from pac.io.times.shapes import choose, digits, joined, shapes_of
from pac.io.times.votes import Weights, lead, votes
from pac.model.choices import EpochUnit
from pac.model.duration import DATE_TICKS, MAX_TICKS, NUMBER, Clock
from pac.model.errors import InputError
from pac.model.policy import PartialPolicy
from pac.model.stream import Ints

UNITS: dict[EpochUnit, Fraction] = {
    "s": Fraction(1),
    "ms": Fraction(1, 10**3),
    "us": Fraction(1, 10**6),
    "ns": Fraction(1, 10**9),
}
# The years 1980 to 2100 in seconds. No number lies in this range in two of the units.
EPOCH_RANGE = 315_532_800, 4_102_444_800
OFF_TICK = "is not a multiple of the policy's tick; set a finer `tick`"
_EPOCH_ADVICE = "set `epoch` in the policy, or --epoch, to s, ms, us or ns"
_TOO_LONG = "has too many digits; round the times"
_MOST_PLACES = 18


@dataclass(frozen=True)
class Numbers:
    """A column of numeric times, as it was read, and the way to write other ticks like them."""

    ticks: Ints
    clock: Clock
    spell: Callable[[Ints], "pd.Series[str]"]
    epoch: EpochUnit | None
    comma: bool


def read_numbers(
    table: pd.DataFrame,
    columns: list[str],
    text: "pd.Series[str]",
    policy: PartialPolicy,
    weights: Weights = None,
) -> Numbers:
    """Read each cell of `text` as a number, and choose the tick unless the policy sets it."""
    text, mark = with_points(table, columns, text, policy.decimal)
    whole, fraction, written_places, width = _parse(table, columns, text)
    epoch = policy.epoch or _epoch(table, columns, whole, policy.wants_dates, weights)
    unit = UNITS[epoch] if epoch else Fraction(1)
    if epoch:
        _refuse_rounded(table, columns, text, whole, unit)
    if epoch and table[columns[0]].dtype.kind == "f":
        # A float's digits below a microsecond are noise, and a reader would round a shift away.
        written_places = min(written_places, max(0, round(math.log10(unit * 10**6))))
        last = 10 ** (_MOST_PLACES - written_places)
        fraction = (fraction + last // 2) // last * last

    places = 0
    while (fraction % 10 ** (_MOST_PLACES - places)).any():
        places += 1
    step = Clock(unit, dates=bool(epoch)).exact(policy.tick) if policy.tick else None
    while step and (step * 10**places).denominator != 1:
        places += 1
    if places > _MOST_PLACES or max(abs(whole).max(), step or 0) > MAX_TICKS // 10**places:
        raise InputError(about_row(table, int(text.str.len().argmax()), columns, _TOO_LONG))
    # From here on, times count in their last decimal place.
    scaled = whole * 10**places + fraction // 10 ** (_MOST_PLACES - places)
    last_place = unit / 10**places
    if step:
        size = int(step * 10**places)
        refuse_rows(table, scaled % size != 0, columns, OFF_TICK, may_skip=False)
    else:
        sizes = [int(Fraction(ns, 10**9) / last_place) for ns in DATE_TICKS] if epoch else []
        size = next((n for n in sizes if 0 < n <= MAX_TICKS and not (scaled % n).any()), 1)

    def spell(ticks: Ints) -> "pd.Series[str]":
        before, after = np.divmod(abs(ticks) * size, 10**places)
        parts = [choose(["", "-"], (ticks < 0).astype(np.int64)), digits(before, width)]
        if places or written_places:
            parts += [
                mark,
                digits(after, places) if places else "",
                "0" * (written_places - places),
            ]
        return joined(parts)

    clock = Clock(size * last_place, dates=bool(epoch))
    return Numbers(scaled // size, clock, spell, epoch, comma=mark == ",")


def _parse(
    table: pd.DataFrame, columns: list[str], text: "pd.Series[str]"
) -> tuple[Ints, Ints, int, int]:
    """Split each number into its whole part and its fraction, which counts in 10^-18.

    Also return the most decimal places that a cell has, and the width to which zeros pad a number.
    """
    fits = text.str.fullmatch(rf"[+-]?{NUMBER}".replace(r"\d", "[0-9]")).to_numpy(dtype=bool)
    refuse_rows(table, ~fits, columns, "is not a number, as most of the times are")
    powers = text.str.contains("e", case=False, regex=False).to_numpy(dtype=bool)
    if powers.any():
        text = text.copy()
        text[powers] = np.array([f"{Decimal(cell):f}" for cell in text[powers]])
    whole, fraction = np.zeros((2, len(text)), dtype=np.int64)
    too_long = np.zeros(len(text), dtype=bool)
    written_places, width = 0, 1
    for shape in shapes_of(text):
        start = 1 if shape.text[0] in "+-" else 0
        point, stop = f"{shape.text}.".find("."), len(shape.text)
        first = max(start, point - _MOST_PLACES)
        places = max(0, stop - point - 1)
        if first - start > 1 or places > _MOST_PLACES:
            too_long[shape.rows] = True
            continue
        # Nanoseconds since the epoch have a 19th digit.
        high = shape.number(start, first)
        sign = -1 if shape.text[0] == "-" else 1
        too_long[shape.rows] = high > MAX_TICKS // 10**_MOST_PLACES
        whole[shape.rows] = sign * (high * 10**_MOST_PLACES + shape.number(first, point))
        decimals = shape.number(stop - places, stop)
        fraction[shape.rows] = sign * decimals * 10 ** (_MOST_PLACES - places)
        written_places = max(written_places, places)
        if point - start > 1 and not shape.number(start, start + 1).all():
            width = max(width, point - start)
    refuse_rows(table, too_long, columns, _TOO_LONG)
    return whole, fraction, written_places, width


def _refuse_rounded(
    table: pd.DataFrame, columns: list[str], text: "pd.Series[str]", whole: Ints, unit: Fraction
) -> None:
    """Refuse epochs that were saved as a spreadsheet shows them, such as 1.71049E+12."""
    if len(text) < 2 or "e" not in text.iloc[0].lower() or whole[0] * unit < EPOCH_RANGE[0]:
        return
    if not (whole % int(1000 / unit)).any() and text.str.contains("e", case=False).all():
        problem = (
            "has lost its last digits, as all the times have; export them again with every digit "
            "(in a spreadsheet, format the column as a number)"
        )
        raise InputError(about_row(table, 0, columns, problem))


def _epoch(
    table: pd.DataFrame, columns: list[str], whole: Ints, wants_dates: bool | None, weights: Weights
) -> EpochUnit | None:
    """Return the unit in which the numbers are dates from 1980 to 2100, or None for plain ones.

    They are plain numbers if the policy's durations have no units.
    """
    if wants_dates is False:
        return None
    early, late = EPOCH_RANGE
    fits = {name: (whole >= int(early / u)) & (whole < int(late / u)) for name, u in UNITS.items()}
    best = max(fits, key=lambda name: votes(fits[name], weights))
    if not wants_dates:
        return best if fits[best].all() else None
    if lead(fits[best], weights) < 0:
        problem = (
            "is a plain number, but the policy's durations have units. Leave those out; or format "
            f"a spreadsheet's day numbers as dates; or, if the times count seconds, {_EPOCH_ADVICE}"
        )
        raise InputError(about_row(table, int(fits[best].argmin()), columns, problem))
    problem = (
        f"is far from the other times, which count {best} since 1970; "
        f"if it is right, {_EPOCH_ADVICE}"
    )
    refuse_rows(table, ~fits[best], columns, problem)
    return best
