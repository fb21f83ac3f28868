"""Read dates from text. The whole column settles whether the day or the month comes first."""

import re
from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd

from pac.io.table import about_row, place_of, refuse_rows
from pac.io.times.grammar import BETWEEN_COLUMNS, MONTHS, is_clock, match_date
from pac.io.times.shapes import Shape, shapes_of
from pac.model.errors import InputError
from pac.model.policy import DateOrder
from pac.model.stream import Ints, Mask
from pac.model.zone import DAY

FIELDS: dict[DateOrder, dict[str, str]] = {
    "day-first": {"first": "day", "middle": "month", "last": "year"},
    "month-first": {"first": "month", "middle": "day", "last": "year"},
    "year-first": {"first": "year", "middle": "month", "last": "day"},
}
SETTING = "say which with `date_order` in the policy, or with --date-order"
_NO_DAY = np.iinfo(np.int32).min

Form = tuple[Shape, re.Match[str]]
"""A shape that is a date, with its parts."""


@dataclass(frozen=True)
class Dates:
    seconds: Ints
    """Since the Unix epoch."""
    nanos: Ints
    offsets: Ints | None
    """Each time's seconds ahead of UTC, if the times say so."""
    forms: list[Form]
    orders: list[DateOrder]
    """Those in which the column can be read. They all give the same dates."""


def read_dates(
    table: pd.DataFrame, columns: list[str], text: "pd.Series[str]", order: DateOrder | None
) -> Dates:
    forms, unread = [], np.ones(len(text), dtype=bool)
    for shape in shapes_of(text):
        if parts := match_date(shape.text):
            forms.append((shape, parts))
            unread[shape.rows] = False
    if unread.any():
        refuse_rows(table, unread, columns, _why_unread(text.iloc[int(unread.argmax())]))

    days = {each: np.empty(len(text), dtype=np.int64) for each in get_args(DateOrder)}
    seconds, nanos, offsets = np.zeros((3, len(text)), dtype=np.int64)
    real, zoned = np.zeros((2, len(text)), dtype=bool)
    for form in forms:
        rows = form[0].rows
        readings = _readings(form)
        for each, known in days.items():
            known[rows] = readings.get(each, _NO_DAY)
        seconds[rows], nanos[rows], real[rows] = _time_of_day(form)
        offsets[rows], zoned[rows] = _offset(form), form[1]["zone"] is not None
    real &= np.any([known != _NO_DAY for known in days.values()], axis=0) & (abs(offsets) < DAY)
    refuse_rows(table, ~real, columns, "is not a date and time that exists")
    refuse_rows(table, nanos < 0, columns, "is finer than a nanosecond")
    problem = "cannot be compared with the other times: all need a UTC offset, or none"
    refuse_rows(table, zoned != (2 * zoned.sum() > len(zoned)), columns, problem)

    if order:
        refuse_rows(table, days[order] == _NO_DAY, columns, f"is no date if read {order}")
    orders = [order] if order else _settle(table, columns, days)
    seconds += days[orders[0]] * DAY - offsets
    return Dates(seconds, nanos, offsets if zoned.any() else None, forms, orders)


def _why_unread(cell: str) -> str:
    if is_clock(cell):
        return "has no date; name both columns, as in `columns: {time: [date, time]}`"
    if BETWEEN_COLUMNS in cell:
        return "is not a date and a time of day such as 09:00; `columns.time` names the columns"
    return "is not a time that can be read, such as 2024-03-15 09:00 or 3/15/2024 9:00 AM"


def _settle(
    table: pd.DataFrame, columns: list[str], days: dict[DateOrder, Ints]
) -> list[DateOrder]:
    """The orders that fit every row, if they agree."""
    misfits = {order: known == _NO_DAY for order, known in days.items()}
    orders = [order for order, bad in misfits.items() if not bad.any()]
    if not orders:
        best = min(misfits, key=lambda order: misfits[order].sum())
        row = int(misfits[best].argmax())
        other = next(order for order, bad in misfits.items() if not bad[row])
        against = place_of(table, int(misfits[other].argmax()))
        problem = f"has to be read {other}, but {against} cannot be; {SETTING}"
        raise InputError(about_row(table, row, columns, problem))
    differs = np.any([days[order] != days[orders[0]] for order in orders], axis=0)
    if differs.any():
        problem = f"could be {' or '.join(orders)}, and no row settles it; {SETTING}"
        raise InputError(about_row(table, int(differs.argmax()), columns, problem))
    return orders


def field(form: Form, name: str) -> Ints:
    """A numeric part of each of a form's cells; 0 if the form lacks it."""
    return form[0].number(*form[1].span(name))


def _readings(form: Form) -> dict[DateOrder, Ints]:
    """The days since the epoch, for each order in which the form can be read."""
    parts = form[1]
    if "first" not in parts.re.groupindex:
        return dict.fromkeys(FIELDS, _days(form, "year", "month", "day"))
    readings = {}
    for order, names in FIELDS.items():
        group = {name: place for place, name in names.items()}
        # Nobody writes a year of one digit, or a short year first with dots after it.
        if order != "year-first" or re.fullmatch("00[-/]00?[-/]00", parts["date"]):
            readings[order] = _days(form, group["year"], group["month"], group["day"])
    return readings


def _days(form: Form, year: str, month: str, day: str) -> Ints:
    years, days, parts = field(form, year), field(form, day), form[1]
    if len(parts[year]) == 2:
        years += np.where(years < 69, 2000, 1900)  # As POSIX has it.
    if name := parts.groupdict().get("name"):
        months = np.full(len(days), [each[:3] for each in MONTHS].index(name[:3].title()) + 1)
    else:
        months = field(form, month)
    since_epoch = (years - 1970) * 12 + months - 1
    start, stop = (
        (since_epoch + step).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
        for step in (0, 1)
    )
    real = (years >= 1) & (months >= 1) & (months <= 12) & (days >= 1) & (days <= stop - start)
    return np.where(real, start + days - 1, _NO_DAY)


def _time_of_day(form: Form) -> tuple[Ints, Ints, Mask]:
    """Seconds, nanoseconds (-1 for a finer time), and whether the time exists."""
    shape, parts = form
    hour, minute, second = (field(form, name) for name in ("hour", "minute", "second"))
    real = (minute < 60) & (second < 60)
    if half := parts["half"]:
        real &= hour <= 12
        hour = hour % 12 + 12 * ("p" in half.lower())
    start, stop = parts.span("fraction")
    cut = min(stop, start + 9)
    nanos = shape.number(start, cut) * 10 ** (start + 9 - cut)
    seconds = hour * 3600 + minute * 60 + second
    real &= seconds + (nanos > 0) <= DAY  # 24:00 is the end of a day.
    return seconds, np.where(shape.number(cut, stop), -1, nanos), real


def _offset(form: Form) -> Ints:
    ahead = field(form, "zone_hour") * 3600 + field(form, "zone_minute") * 60
    return -ahead if form[1]["sign"] == "-" else ahead
