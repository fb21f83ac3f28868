"""Turn a table's times into ticks, and ticks back into cells.

All released times are written in one layout, the fullest that the input uses. A shifted time
that was spelt in a way of its own would show the consumer where the secret was.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from pac.io.table import refuse_rows, table_error, text_of
from pac.model.duration import MAX_TICKS, NUMBER, Clock, Duration
from pac.model.stream import Ints

Cells = dict[str, Any]
"""The values of the time columns, by name."""

_MICROSECOND = Fraction(1, 10**6)
# A day, minute, second, ms and µs in µs, each with the length of a time of day that shows it.
_DATE_TICKS = {86_400 * 10**6: 0, 60 * 10**6: 5, 10**6: 8, 10**3: 12, 1: 15}
_ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?:(?P<separator>[T ])(?P<clock>\d\d:\d\d(?::\d\d(?:\.\d{1,6}0{0,3})?)?)"
    r"(?P<zone> ?(?:Z|[+-]\d\d(?::?\d\d)?))?)?"
)
_FORMS = "write ISO 8601, such as 2024-03-15 09:00, or plain numbers throughout"


@dataclass(frozen=True)
class Times:
    """A table's times in ticks, and the way to write other ticks like them."""

    ticks: Ints
    clock: Clock
    spell: Callable[[Ints], Cells]


def read_times(table: pd.DataFrame, columns: list[str], tick: Duration | None) -> Times:
    """Read numbers, ISO 8601 text or pandas timestamps. `tick` is the policy's, if it has one."""
    if table.empty:
        return Times(np.empty(0, dtype=np.int64), Clock(dates=None), lambda ticks: {})
    if len(columns) == 1 and pd.api.types.is_datetime64_any_dtype(table[columns[0]]):
        return _timestamps(table, columns, tick)
    text = text_of(table, columns)
    refuse_rows(table, (text == "").to_numpy(), columns, "is empty")
    if len(columns) == 1 and re.fullmatch(rf"[+-]?{NUMBER}", text.iloc[0]):
        return _numbers(table, columns, text, tick)
    return _dates(table, columns, text, tick)


def _numbers(
    table: pd.DataFrame, columns: list[str], text: "pd.Series[str]", tick: Duration | None
) -> Times:
    fits = text.str.fullmatch(rf"[+-]?{NUMBER}").to_numpy(dtype=bool)
    refuse_rows(table, ~fits, columns, f"is not a number, as the first time is; {_FORMS}")
    codes, distinct = pd.factorize(text)
    values = [Fraction(Decimal(value)) for value in distinct]
    if tick is None:
        places = max(map(_decimals, {value.denominator for value in values}), default=0)
        clock = Clock(Fraction(1, 10**places))
    else:
        clock = Clock(Clock().exact(tick))
    exact = values if clock.tick == 1 else [value / clock.tick for value in values]
    for bad, problem in (
        ([value.denominator != 1 for value in exact], "is not a multiple of the policy's tick"),
        ([abs(value) > MAX_TICKS for value in exact], "has too many digits; round the times"),
    ):
        refuse_rows(table, np.array(bad, dtype=bool)[codes], columns, problem)
    typed = max((len(value.partition(".")[2]) for value in distinct if "e" not in value), default=0)
    shown, dtype = max(typed, _decimals(clock.tick.denominator)), table[columns[0]].dtype

    def spell(ticks: Ints) -> Cells:
        unit = Decimal(clock.tick.numerator) / clock.tick.denominator
        cells = pd.Series([f"{count * unit:.{shown}f}" for count in ticks.tolist()], dtype=str)
        if not pd.api.types.is_numeric_dtype(dtype):
            return {columns[0]: cells}
        if not shown and pd.api.types.is_integer_dtype(dtype):
            return {columns[0]: cells.astype(np.int64)}
        floats = [float(cell) for cell in cells]
        # Rounding after the gate could tie two times, and so put a private match back.
        if any(Decimal(repr(x)) != Decimal(cell) for x, cell in zip(floats, cells, strict=True)):
            problem = "has more digits than a float can shift exactly; round it, or pass it as text"
            raise table_error(table, f"the column {columns[0]!r} {problem}")
        return {columns[0]: np.array(floats, dtype=np.float64)}

    return Times(np.array(list(map(int, exact)), dtype=np.int64)[codes], clock, spell)


def _decimals(denominator: int) -> int:
    places = 0
    while 10**places % denominator:
        places += 1
    return places


def _timestamps(table: pd.DataFrame, columns: list[str], tick: Duration | None) -> Times:
    moments = pd.DatetimeIndex(table[columns[0]])
    refuse_rows(table, np.asarray(moments.isna()), columns, "is empty")
    refuse_rows(table, np.asarray(moments.nanosecond != 0), columns, "is finer than a microsecond")
    ticks, clock, size = _date_ticks(table, columns, moments, tick)

    def spell(ticks: Ints) -> Cells:
        new = pd.DatetimeIndex((ticks * size).astype("datetime64[us]"))
        new = new.tz_localize("UTC").tz_convert(moments.tz) if moments.tz else new
        coarse_enough = size % 10**6 == 0 or moments.unit == "ns"
        return {columns[0]: new.as_unit(moments.unit) if coarse_enough else new}

    return Times(ticks, clock, spell)


def _dates(
    table: pd.DataFrame, columns: list[str], text: "pd.Series[str]", tick: Duration | None
) -> Times:
    if len(columns) > 2:
        raise table_error(table, "a time has at most two columns: the date and the time of day")
    codes, distinct = pd.factorize(text)
    parts = pd.Series(distinct).str.extract(rf"\A{_ISO.pattern}\Z")
    moments = pd.to_datetime(distinct, format="ISO8601", utc=True, errors="coerce")
    iso = np.asarray(distinct.str.fullmatch(_ISO.pattern))
    refuse_rows(table, ~iso[codes], columns, f"is not a time that can be read; {_FORMS}")
    refuse_rows(table, np.asarray(moments.isna())[codes], columns, "is not a date that exists")
    zoned = parts["zone"].notna().to_numpy()[codes]
    problem = "and the first time cannot be compared: only one of them has a UTC offset"
    refuse_rows(table, zoned != zoned[0], columns, problem)
    ticks, clock, size = _date_ticks(table, columns, moments[codes], tick)

    # With mixed offsets, the one that a shifted event brought along would give it away.
    zones = parts["zone"].dropna().unique()
    zone = "Z" if len(zones) > 1 else "".join(zones)
    ahead = -pd.Timestamp(f"1970-01-01T00:00{zone}").value // 1000
    needed = next(length for unit, length in _DATE_TICKS.items() if size % unit == 0)
    width = max(needed, int(parts["clock"].fillna("").str.len().max()))
    separator = " " if len(columns) == 2 else next(iter(parts["separator"].dropna()), " ")

    def spell(ticks: Ints) -> Cells:
        local = (ticks * size + ahead).astype("datetime64[us]")
        full = pd.Series(np.datetime_as_string(local, unit="us"), dtype=str) + "000"
        date, time = full.str[:10], full.str[11 : 11 + width] + zone
        if len(columns) == 2:
            return dict(zip(columns, (date, time), strict=True))
        return {columns[0]: date + separator + time if width else date}

    return Times(ticks, clock, spell)


def _date_ticks(
    table: pd.DataFrame, columns: list[str], moments: pd.DatetimeIndex, tick: Duration | None
) -> tuple[Ints, Clock, int]:
    """Ticks since the Unix epoch, their clock, and the microseconds in one."""
    naive = moments.tz_convert(None) if moments.tz else moments
    micro = naive.as_unit("us").to_numpy().astype(np.int64)
    if tick is None:
        size = next(size for size in _DATE_TICKS if not (micro % size).any())
    else:
        exact = Clock(_MICROSECOND, dates=True).exact(tick)
        if exact.denominator != 1:
            raise table_error(table, "the policy's tick must be a whole number of microseconds")
        size = int(exact)
        refuse_rows(table, micro % size != 0, columns, "is not a multiple of the policy's tick")
    return micro // size, Clock(size * _MICROSECOND, dates=True), size
