"""Read dates from text. The whole column settles whether the day or the month comes first."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pac.io.table import about_row, place_of, refuse_rows
from pac.io.times.grammar import BETWEEN_COLUMNS, MINUS_SIGNS, MONTHS, is_clock, is_date, match_date
from pac.io.times.shapes import Shape, shapes_of
from pac.io.times.votes import Weights, lead, votes
from pac.io.times.zone_names import abbreviation_offset, bracketed_zone
from pac.model.choices import DateOrder
from pac.model.errors import InputError
from pac.model.long_arrays import slices
from pac.model.stream import Ints, Mask
from pac.model.zone import DAY

SECOND = 10**9
"""In nanoseconds."""
FIELDS: dict[DateOrder, dict[str, str]] = {
    "day-first": {"first": "day", "middle": "month", "last": "year"},
    "month-first": {"first": "month", "middle": "day", "last": "year"},
    "year-first": {"first": "year", "middle": "month", "last": "day"},
}
ORDER_ADVICE = "say which with `date_order` in the policy, or with --date-order"
_TIMEZONE_ADVICE = "set `timezone` in the policy, or --timezone"
_Array = TypeVar("_Array", bound=Any)
"""An array of NumPy or of Arrow."""
_NO_DAY = np.iinfo(np.int32).min


class DateShape(NamedTuple):
    """A shape that is a date, and the match that shows where its parts lie."""

    shape: Shape
    parts: re.Match[str]

    def number(self, name: str) -> Ints:
        """Return a numeric part of each cell, or 0 if the shape lacks that part."""
        return self.shape.number(*self.parts.span(name))

    def text(self, name: str, index: int = 0) -> str:
        """Return a part of one cell as it was written, or nothing if the shape lacks that part."""
        return self.shape.text_at(index, *self.parts.span(name))

    @property
    def needs_order(self) -> bool:
        """Whether the date is three numbers, as in 03/04/05, that only a date order explains."""
        return "first" in self.parts.re.groupindex


@dataclass(frozen=True)
class Dates:
    """A column of dates, as it was read."""

    seconds: Ints
    """Since the Unix epoch."""
    nanos: Ints
    offsets: Ints | None
    """Each time's seconds ahead of UTC, if the times say so."""
    shapes: list[DateShape]
    """The commonest comes first. A shape is here once for each batch of rows that has it."""
    orders: list[DateOrder]
    """The orders in which the column can be read. They all give the same dates."""
    zone: str | None
    """The zone that the commonest shape names in brackets, if it explains all the offsets."""

    @property
    def need_order(self) -> bool:
        return any(shaped.needs_order for shaped in self.shapes)


def read_dates(
    table: pd.DataFrame,
    columns: list[str],
    text: "pd.Series[str]",
    order: DateOrder | None,
    timezone: str | None = None,
    weights: Weights = None,
) -> Dates:
    """Read each cell of `text` as a date. `table` and `columns` are for the error messages.

    The `timezone` only settles what an abbreviation such as CST means.
    """
    shapes = []
    unread = np.ones(len(text), dtype=bool)
    for shape in shapes_of(text):
        if parts := match_date(shape.text):
            own = None if weights is None else weights[shape.rows]
            shapes.append(DateShape(replace(shape, weights=own), parts))
            unread[shape.rows] = False
    if unread.any():
        refuse_rows(table, unread, columns, _why_unread(text.iloc[int(unread.argmax())]))

    # The orders share one array, unless they can differ.
    days = dict.fromkeys(get_args(DateOrder), np.empty(len(text), dtype=np.int32))
    if any(shaped.needs_order for shaped in shapes):
        days = {each: np.empty_like(shared) for each, shared in days.items()}
    seconds, nanos, offsets = (np.zeros(len(text), dtype=np.int64) for _ in range(3))
    exists, leap, zoned = np.zeros((3, len(text)), dtype=bool)
    for shaped in shapes:
        rows = shaped.shape.rows
        by_order = days_by_order(shaped)
        for each, known in days.items():
            known[rows] = by_order.get(each, _NO_DAY)
        seconds[rows], fractions, exists[rows], leap[rows] = time_of_day(shaped)
        # Zeros that are never written take no memory.
        if fractions.any():
            nanos[rows] = fractions
        if shaped.parts["zone"] is not None:
            offsets[rows], zoned[rows] = _offset(table, columns, shaped, timezone), True
    exists &= np.any([known != _NO_DAY for known in days.values()], axis=0)
    exists &= (offsets > -DAY) & (offsets < DAY)
    refuse_rows(table, ~exists, columns, "is not a date and time that exists")
    refuse_rows(table, nanos < 0, columns, "is finer than a nanosecond")
    problem = "cannot be compared with the other times: all need a UTC offset, or none"
    refuse_rows(table, zoned != (lead(zoned, weights) > 0), columns, problem)

    if order:
        refuse_rows(table, days[order] == _NO_DAY, columns, f"is no date if read {order}")
    orders = [order] if order else _fitting_orders(table, columns, days)
    for rows in slices(len(text)):
        seconds[rows] += days[orders[0]][rows] * np.int64(DAY) - offsets[rows]
    if leap.any():
        leap[leap] = ~follows_leap_second(seconds[leap], in_utc=bool(zoned.any()))
        problem = "has the second 60, but leap seconds come only as June or December ends in UTC"
        refuse_rows(table, leap, columns, problem)
    counts = Counter[str]()
    for shape, _ in shapes:
        counts[shape.text] += votes(np.ones(shape.size, dtype=bool), shape.weights)
    ranks = {shape: rank for rank, (shape, _) in enumerate(counts.most_common())}
    shapes.sort(key=lambda shaped: ranks[shaped.shape.text])
    zone = bracketed_zone(shapes[0].text("tags"), seconds, offsets) if zoned.any() else None
    return Dates(seconds, nanos, offsets if zoned.any() else None, shapes, orders, zone)


def follows_leap_second(seconds: Ints, *, in_utc: bool) -> Mask:
    """Mark the times at which a leap second can end. A local time may be that of any zone."""
    # Zones lie from 12 hours behind UTC to 14 ahead, in steps of a quarter of an hour.
    months = (seconds + DAY // 2).astype("datetime64[s]").astype("datetime64[M]")
    ahead = seconds - months.astype("datetime64[s]").astype(np.int64)
    fits: Mask = ahead == 0 if in_utc else (ahead <= 14 * 3600) & (ahead % 900 == 0)
    return np.where(months.astype(np.int64) % 6 == 0, fits, False)


def _why_unread(cell: str) -> str:
    if is_clock(cell):
        return "has no date; add its column, if any, as in `columns: {time: [date, time]}`"
    if BETWEEN_COLUMNS in cell:
        return "is not a date and a time of day such as 09:00; `columns.time` names the columns"
    if cell.startswith("{"):
        return "is an object; name the field in it by its dotted path in `columns.time`"
    named = re.fullmatch(r"(.*?) ?\[?([A-Za-z]+/[A-Za-z_/-]+)\]?", cell[:200])
    if named and is_date(named[1]):
        return f"ends in a zone's name; take that out, and {_TIMEZONE_ADVICE}, to {named[2]}"
    if is_date(f"{cell} 2000"):
        return "has no year; add the year to each time"
    return "is not a time that can be read, such as 2024-03-15 09:00 or 3/15/2024 9:00 AM"


def _fitting_orders(
    table: pd.DataFrame, columns: list[str], days: dict[DateOrder, NDArray[np.int32]]
) -> list[DateOrder]:
    """Return the orders that fit every row. Refuse the column if none does, or they disagree."""
    misfits = {order: known == _NO_DAY for order, known in days.items()}
    orders = [order for order, bad in misfits.items() if not bad.any()]
    if not orders:
        best = min(misfits, key=lambda order: misfits[order].sum())
        row = int(misfits[best].argmax())
        other = next(order for order, bad in misfits.items() if not bad[row])
        against = place_of(table, int(misfits[other].argmax()))
        problem = f"has to be read {other}, but {against} cannot be; {ORDER_ADVICE}"
        raise InputError(about_row(table, row, columns, problem))
    differs = np.any([days[order] != days[orders[0]] for order in orders], axis=0)
    if differs.any():
        problem = f"could be {' or '.join(orders)}, and no row settles it; {ORDER_ADVICE}"
        raise InputError(about_row(table, int(differs.argmax()), columns, problem))
    return orders


def days_by_order(shaped: DateShape) -> dict[DateOrder, Ints]:
    """Return the days since the epoch, for each order in which the shape can be read."""
    if not shaped.needs_order:
        return dict.fromkeys(FIELDS, _days(shaped, "year", "month", "day"))
    by_order = {}
    for order, names in FIELDS.items():
        groups = {name: group for group, name in names.items()}
        # Nobody writes a year of one digit, or a short year first with dots after it.
        if order != "year-first" or re.fullmatch("00[-/]00?[-/]00", shaped.parts["date"]):
            by_order[order] = _days(shaped, groups["year"], groups["month"], groups["day"])
    return by_order


def _days(shaped: DateShape, year: str, month: str, day: str) -> Ints:
    """Return the days since the epoch from three named parts, or `_NO_DAY` for no such date."""
    parts = shaped.parts
    years, days = shaped.number(year), shaped.number(day)
    if len(parts[year]) == 2:
        years += np.where(years < 69, 2000, 1900)  # As POSIX has it.
    if name := parts.groupdict().get("name"):
        months = np.full(len(days), [each[:3] for each in MONTHS].index(name[:3].title()) + 1)
    else:
        months = shaped.number(month)
    since_epoch = (years - 1970) * 12 + months - 1
    start, stop = (by_table(first_days, since_epoch + step) for step in (0, 1))
    exists = (years >= 1) & (months >= 1) & (months <= 12) & (days >= 1) & (days <= stop - start)
    return np.where(exists, start + days - 1, _NO_DAY)


def first_days(months: Ints) -> Ints:
    """Return the day on which each month begins. Both count from the epoch."""
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)


def by_table(function: Callable[[Ints], _Array], values: Ints) -> _Array:
    """Apply a slow function to each value, through a table of their range if that is shorter."""
    low, high = (int(values.min()), int(values.max())) if len(values) else (0, 0)
    if high - low >= len(values):
        return function(values)
    found: _Array = function(np.arange(low, high + 1)).take(values - low)
    return found


def time_of_day(shaped: DateShape) -> tuple[Ints, Ints, Mask, Mask]:
    """Return the seconds and the nanoseconds, and mark the times that exist and the leap seconds.

    The nanoseconds are -1 for a finer time. Ticks do not count leap seconds, so all of one becomes
    the moment at which it ends. That reverses no two events, and lengthens no span between them.
    """
    shape, parts = shaped
    hour, minute, second = (shaped.number(name) for name in ("hour", "minute", "second"))
    exists = (minute < 60) & (second <= 60) & (shaped.number("zone_minute") < 60)
    leap = second == 60
    if half := parts["half"]:
        exists &= hour <= 12
        hour = hour % 12 + start_of_half(half)
    start, stop = parts.span("fraction")
    cut = min(stop, start + 9)
    nanos = shape.number(start, cut) * 10 ** (start + 9 - cut)
    nanos[leap] = 0
    seconds = hour * 3600 + minute * 60 + second
    exists &= seconds + (nanos > 0) <= DAY  # 24:00 is the end of a day.
    return seconds, np.where(shape.number(cut, stop), -1, nanos), exists, leap


def start_of_half(am_or_pm: str) -> int:
    """Return the hour at which AM or PM starts, in any spelling."""
    return 12 if "p" in am_or_pm.lower() else 0


def _offset(
    table: pd.DataFrame, columns: list[str], shaped: DateShape, timezone: str | None
) -> Ints:
    """Return each cell's seconds ahead of UTC, or 0 if the shape has no offset."""
    ahead = shaped.number("zone_hour") * 3600 + shaped.number("zone_minute") * 60
    if abbreviation := shaped.parts["abbreviation"]:
        if (meaning := abbreviation_offset(abbreviation, timezone)) is None:
            problem = (
                f"has the abbreviation {abbreviation}, which does not name just one UTC offset; "
                f"{_TIMEZONE_ADVICE}, to a zone that uses it, or write offsets such as +01:00"
            )
            raise InputError(about_row(table, shaped.shape.first_row, columns, problem))
        return ahead + meaning
    return -ahead if shaped.parts["sign"] in MINUS_SIGNS else ahead
