"""Read a table's time columns of whatever kind, and write other times as cells of that kind."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from decimal import Decimal
from fractions import Fraction
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from pac.io.cells import has_decimals, plain_text
from pac.io.table import about_row, refuse_rows, table_error
from pac.io.time_column import full_time_hint
from pac.io.times.date_and_clock import DateAndClock
from pac.io.times.dates import ORDER_ADVICE, SECOND, read_dates
from pac.io.times.grammar import DOTNET_DATE, is_number
from pac.io.times.layout import Layout, calendar_fields
from pac.io.times.local import Keys, Timeline, refuse_unknown_years
from pac.io.times.numbers import OFF_TICK, read_numbers
from pac.io.times.shapes import BATCH
from pac.io.times.votes import Weights, lead
from pac.io.times.zones import Offsets, offsets_among, offsets_in, offsets_like, zone_like
from pac.model.choices import DateOrder
from pac.model.duration import DATE_TICKS, MAX_TICKS, Clock
from pac.model.errors import InputError
from pac.model.long_arrays import slices
from pac.model.policy import PartialPolicy
from pac.model.stream import Ints, Mask
from pac.model.zone import DAY

Cells = dict[str, "pd.Series[Any]"]
"""The values of the time columns, by name."""

FROM_ISO: dict[str, Callable[[str], object]] = {
    "datetime": datetime.fromisoformat,
    "date": lambda cell: (date if len(cell) <= 10 else datetime).fromisoformat(cell),
    "time": time.fromisoformat,
}
"""Turns a written time back into each of Python's own kinds."""

_COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d{4}|\d{6})?")
# A float can hold any number of this many digits.
_SAFE_DIGITS = 15


@dataclass(frozen=True)
class Times:
    """A table's times in ticks, and the way to write other ticks like them."""

    ticks: Ints
    clock: Clock
    spell: Callable[[Ints], Cells]
    offsets: Offsets | None = None
    settings: Mapping[str, str] = field(default_factory=dict)
    """The `date_order`, `epoch` or `decimal` of the times, where there was a choice."""
    to_shown: Callable[[Ints], Ints] | None = None
    """See `Timeline.to_shown`."""
    is_local: bool = False
    """Whether the times are written as local times, some of which occur twice."""

    def iso(self, ticks: Ints) -> "pd.Series[str]":
        """Write ticks as dates in ISO 8601, whatever the table's own layout."""
        size = int(self.clock.tick * SECOND)
        return _in_batches(Layout.iso(size).spell, ticks, size, self.offsets, self.to_shown)


def read_times(
    table: pd.DataFrame,
    columns: list[str],
    policy: PartialPolicy,
    keys: Keys | None = None,
    weights: Weights = None,
) -> Times:
    """Read the times in one column, or in two that hold the date and the time of day.

    With `keys`, the order of each key's rows settles a local time that occurs twice.
    """
    if table.empty:
        return Times(np.empty(0, dtype=np.int64), Clock(dates=None), lambda ticks: {})
    if len(columns) > 2:
        raise table_error(table, "a time has at most two columns: the date and the time of day")
    if len(columns) == 1 and pd.api.types.is_datetime64_any_dtype(table[columns[0]]):
        return _read_timestamps(table, columns, policy, keys)
    if len(columns) == 1 and (ticks := plain_ticks(table[columns[0]], policy)) is not None:
        return Times(ticks, Clock(), lambda new: {columns[0]: pd.Series(new)}, np.zeros_like)
    texts = [plain_text(table[column]) for column in columns]
    for column, text in zip(columns, texts, strict=True):
        _refuse_gaps(table, column, (text == "").to_numpy())
    if len(columns) == 2:
        fillers, text = DateAndClock.join(table, columns)
        return _read_date_text(table, columns, text, policy, keys, weights, fillers.split)
    (text,) = texts
    if _are_mostly_numbers(text, policy, weights):
        return _read_number_text(table, columns, text, policy, weights)
    if first := re.fullmatch(DOTNET_DATE, text.iloc[0]):
        return _read_dotnet_dates(table, columns, text, policy, first)
    return _read_date_text(table, columns, text, policy, keys, weights, lambda cells: [cells])


def _refuse_gaps(table: pd.DataFrame, column: str, gaps: Mask) -> None:
    if gaps.any():
        hint = full_time_hint(table, column)
        refuse_rows(table, gaps, [column], f"is empty{hint}", may_skip=not hint)


def _are_mostly_numbers(text: "pd.Series[str]", policy: PartialPolicy, weights: Weights) -> bool:
    """Judge by a sample of the cells. The first cell breaks a tie."""
    rows = (
        np.arange(0, len(text), 1 + len(text) // 200) if weights is None else weights.nonzero()[0]
    )
    sample = text.iloc[rows].tolist()
    compact = not policy.epoch and policy.wants_dates is not False
    plain = [is_number(cell) and not (compact and _COMPACT_DATE.fullmatch(cell)) for cell in sample]
    ahead = lead(np.array(plain, dtype=bool), None if weights is None else weights[rows])
    return ahead > 0 or (ahead == 0 and any(plain[:1]))


def _read_number_text(
    table: pd.DataFrame,
    columns: list[str],
    text: "pd.Series[str]",
    policy: PartialPolicy,
    weights: Weights = None,
) -> Times:
    numbers = read_numbers(table, columns, text, policy, weights)

    def spell(ticks: Ints) -> Cells:
        return {columns[0]: _as_kind_of(table, columns[0], numbers.spell(ticks))}

    settings: dict[str, str] = {"epoch": numbers.epoch} if numbers.epoch else {}
    if numbers.comma:
        settings["decimal"] = "comma"
    clock = numbers.clock
    if policy.timezone and clock.dates:
        refuse_unknown_years(table, columns, (numbers.ticks * float(clock.tick)).astype(int) // DAY)
        clock = replace(clock, zone=policy.timezone)
    return Times(numbers.ticks, clock, spell, np.zeros_like, settings)


def _read_dotnet_dates(
    table: pd.DataFrame,
    columns: list[str],
    text: "pd.Series[str]",
    policy: PartialPolicy,
    first: re.Match[str],
) -> Times:
    fits = text.str.fullmatch(DOTNET_DATE).to_numpy(dtype=bool)
    refuse_rows(table, ~fits, columns, "is not written as Date(...), as the first time is")
    if policy.tick and _clock(10**6).exact(policy.tick).denominator != 1:
        raise table_error(
            table, "Date(...) counts whole milliseconds, so the `tick` has to as well"
        )
    numbers = text.str.replace(DOTNET_DATE, r"\2", regex=True)
    times = _read_number_text(table, columns, numbers, policy.model_copy(update={"epoch": "ms"}))

    def spell(ticks: Ints) -> Cells:
        return {columns[0]: first[1] + times.spell(ticks)[columns[0]] + first[3]}

    return replace(times, spell=spell)


def plain_ticks(cells: "pd.Series[Any]", policy: PartialPolicy) -> Ints | None:
    """Return the cells if they are integers that are their own ticks, and need no parsing."""
    if cells.dtype != np.int64 or policy.epoch or policy.wants_dates is not False:
        return None
    ticks: Ints = cells.to_numpy()
    whole = not policy.tick or Clock().exact(policy.tick) == 1
    return ticks if whole and -MAX_TICKS <= ticks.min() <= ticks.max() <= MAX_TICKS else None


def _read_timestamps(
    table: pd.DataFrame, columns: list[str], policy: PartialPolicy, keys: Keys | None
) -> Times:
    moments = pd.DatetimeIndex(table[columns[0]])
    _refuse_gaps(table, columns[0], np.asarray(moments.isna()))
    zone, unit = moments.tz, moments.unit
    counts = (moments.tz_convert(None) if zone else moments).to_numpy().astype(np.int64)
    per_count = int(np.timedelta64(1, unit) / np.timedelta64(1, "ns"))
    seconds, nanos = _seconds_and_nanos(counts, per_count)
    own_zone = zone.key if isinstance(zone, ZoneInfo) else None
    if zone and not own_zone:
        own_zone = zone_like(seconds, offsets_in(zone, seconds))
    timeline = Timeline.of(table, columns, (seconds, nanos), policy, own_zone=own_zone, keys=keys)
    ticks, size = _to_ticks(table, columns, timeline, nanos, policy)
    if size % per_count:
        unit, per_count = ("ns", 1) if size % 1000 else ("us", 1000)

    def spell(ticks: Ints) -> Cells:
        seconds, nanos = _seconds_and_nanos(ticks, size)
        counts = timeline.to_shown(seconds) * (SECOND // per_count) + nanos // per_count
        new = pd.Series(counts.astype(f"datetime64[{unit}]"))
        return {columns[0]: new.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else new}

    offsets = (lambda seconds: offsets_in(zone, seconds)) if zone else None
    return Times(
        ticks, _clock(size, timeline.zone), spell, offsets, {}, timeline.to_shown, timeline.is_local
    )


def _read_date_text(
    table: pd.DataFrame,
    columns: list[str],
    text: "pd.Series[str]",
    policy: PartialPolicy,
    keys: Keys | None,
    weights: Weights,
    split: Callable[["pd.Series[str]"], list["pd.Series[str]"]],
) -> Times:
    dates = read_dates(table, columns, text, policy.date_order, policy.timezone, weights)
    own_zone = offsets = None
    if dates.offsets is not None:
        own_zone = policy.timezone or dates.zone or zone_like(dates.seconds, dates.offsets)
        offsets = offsets_like(dates.seconds, dates.offsets, dates.zone or policy.timezone)
    shown = dates.seconds, dates.nanos
    timeline = Timeline.of(table, columns, shown, policy, own_zone=own_zone, keys=keys)
    ticks, size = _to_ticks(table, columns, timeline, dates.nanos, policy)
    layout = Layout.learn(dates, size)
    if offsets and layout.offsets.only_words and not dates.zone:
        offsets = offsets_among(offsets, list(layout.offsets.words))
    # The functions below outlive this call, and must not keep its arrays in memory.
    orders, need_order, to_shown = dates.orders, dates.need_order, timeline.to_shown

    def checked(seconds: Ints, nanos: Ints, ahead: Ints | None) -> "pd.Series[str]":
        if need_order and len(orders) > 1:
            day = calendar_fields(seconds + (0 if ahead is None else ahead))
            if (day["day"] != day["month"]).any():
                problem = f"a shift changes a date that could be {' or '.join(orders)}"
                raise table_error(table, f"{problem}; {ORDER_ADVICE}")
        cells = layout.spell(seconds, nanos, ahead)
        if len(cells) and not _reads_as(cells, orders[0], policy.timezone, seconds, nanos):
            raise table_error(table, "a shifted time lies outside the years that its layout shows")
        return cells

    def spell(ticks: Ints) -> Cells:
        parts = split(_in_batches(checked, ticks, size, offsets, to_shown))
        return {
            name: _as_kind_of(table, name, part) for name, part in zip(columns, parts, strict=True)
        }

    settings = {"date_order": orders[0]} if need_order and len(orders) == 1 else {}
    return Times(
        ticks,
        _clock(size, timeline.zone),
        spell,
        offsets,
        settings,
        timeline.to_shown,
        timeline.is_local,
    )


def _in_batches(
    spell: Callable[[Ints, Ints, Ints | None], "pd.Series[str]"],
    ticks: Ints,
    size: int,
    offsets: Offsets | None,
    to_shown: Callable[[Ints], Ints] | None,
) -> "pd.Series[str]":
    """Write ticks a batch at a time."""

    def shown(some: Ints) -> tuple[Ints, Ints]:
        seconds, nanos = _seconds_and_nanos(some, size)
        return to_shown(seconds) if to_shown else seconds, nanos

    # The rule for the offsets is chosen for all times together.
    ahead = offsets(shown(ticks)[0]) if offsets else None
    batches = (slice(start, start + BATCH) for start in range(0, len(ticks) or 1, BATCH))
    cells = (spell(*shown(ticks[at]), None if ahead is None else ahead[at]) for at in batches)
    return pd.concat(cells, ignore_index=True)


def _reads_as(
    cells: "pd.Series[str]", order: DateOrder, timezone: str | None, seconds: Ints, nanos: Ints
) -> bool:
    """Return whether written cells read back as the times that the gate passed."""
    try:
        again = read_dates(cells.to_frame("time"), ["time"], cells, order, timezone)
    except InputError:
        return False
    return bool((again.seconds == seconds).all() and (again.nanos == nanos).all())


def _to_ticks(
    table: pd.DataFrame, columns: list[str], timeline: Timeline, nanos: Ints, policy: PartialPolicy
) -> tuple[Ints, int]:
    """Return the ticks since the Unix epoch, and the tick's size in nanoseconds."""
    if policy.tick:
        exact = _clock(1).exact(policy.tick)
        if exact.denominator != 1:
            raise table_error(table, "the policy's tick must be a whole number of nanoseconds")
        sizes = [int(exact)]
    else:
        # Under a `timezone`, a tick of a day means a local day, which midnights in UTC are not.
        sizes = list(DATE_TICKS[1:] if policy.timezone and timeline.zone != "UTC" else DATE_TICKS)
    seconds = timeline.seconds
    ticks, misfits = np.empty_like(seconds), np.empty(len(seconds), dtype=bool)
    for size in sizes:
        # Nanoseconds since the epoch overflow for most years, so count in the coarsest common unit.
        unit = math.gcd(size, SECOND)
        most = MAX_TICKS // (SECOND // unit)
        too_far = (seconds > most) | (seconds < -most)
        if too_far.any():
            problem = "is too far from 1970 for times as fine as these; round the times"
            raise InputError(about_row(table, int(too_far.argmax()), columns, problem))
        for rows in slices(len(seconds)):
            units, finer = np.divmod(nanos[rows], unit)
            ticks[rows], rest = np.divmod(seconds[rows] * (SECOND // unit) + units, size // unit)
            misfits[rows] = (rest != 0) | (finer != 0)
        if not misfits.any():
            break
    refuse_rows(table, misfits, columns, OFF_TICK, may_skip=False)
    return ticks, size


def _seconds_and_nanos(ticks: Ints, size: int) -> tuple[Ints, Ints]:
    """Split ticks of `size` nanoseconds into seconds and nanoseconds."""
    unit = math.gcd(size, SECOND)
    seconds, rest = np.divmod(ticks * (size // unit), SECOND // unit)
    return seconds, rest * unit


def _clock(size: int, zone: str = "UTC") -> Clock:
    return Clock(Fraction(size, SECOND), dates=True, zone=zone)


def _as_kind_of(table: pd.DataFrame, column: str, text: "pd.Series[str]") -> "pd.Series[Any]":
    """Convert written times to the kind of value that a column has. Mixed kinds stay text."""
    cells = table[column]
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.astype(object)
    kind = "decimal" if has_decimals(cells) else pd.api.types.infer_dtype(cells)
    if kind == "integer" and not text.str.contains("[^0-9-]").any():
        return text.astype(np.int64)
    if kind in ("integer", "floating", "mixed-integer-float") and all(map(is_number, text[:1])):
        # Rounding after the gate could tie two times, and so put a private match back.
        long = text[text.str.len() > _SAFE_DIGITS]
        if any(Decimal(repr(float(cell))) != Decimal(cell) for cell in long):
            problem = "has more digits than a float can shift exactly; round it, or pass it as text"
            raise table_error(table, f"the column {column!r} {problem}")
        return text.astype(np.float64)
    if kind == "datetime64":
        return text.astype(cells.dtype)
    if kind == "decimal":
        return pd.Series(list(map(Decimal, text)), dtype=object)
    # Python's own times end at the microsecond.
    if kind in FROM_ISO and not text.str.contains(r"\.\d{7}").any():
        return pd.Series(list(map(FROM_ISO[kind], text)), dtype=object)
    return text
