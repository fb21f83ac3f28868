"""Sort cells into kinds, so that a few of each kind are read just as the whole column is.

The readers settle some things by the whole column: the order of dates, the tick, the layout, the
zone and the decimal mark. Cells are of one kind here if they are the same evidence for all that.
The examples of several tables' examples are the examples of those tables together.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from pac.io.cells import plain_text
from pac.io.times.column import plain_ticks
from pac.io.times.date_and_clock import DateAndClock
from pac.io.times.dates import SECOND, DateShape, days_by_order, time_of_day
from pac.io.times.grammar import DOTNET_DATE, is_number, match_date
from pac.io.times.numbers import EPOCH_RANGE, UNITS
from pac.io.times.shapes import Shape, shapes_of
from pac.model.policy import PartialPolicy
from pac.model.stream import Ints
from pac.model.zone import DAY

_NUMBER_LIKE = "[+-]?[0-9.,' \u00a0\u202f\u2019]+"
_ALL_TICKS = DAY * SECOND * 10**4
"""A multiple of every tick, in a number's last place. Ten times as much still has 64 bits."""
_EPOCH_EDGES = sorted(float(edge / unit) for edge in EPOCH_RANGE for unit in UNITS.values())
_COMPACT_DAYS = -25_567, 47_482
"""The days from 1900 to 2099, in which mere digits may be a date."""


class Kinds(NamedTuple):
    """Each row's kind, and a value by which the rows of one kind are ordered."""

    kind: Ints
    value: Ints


def example_rows(kinds: Kinds, weights: Ints) -> tuple[Ints, Ints]:
    """Return the first, least and greatest row of each kind, and for how many rows each stands."""
    by_kind = pd.Series(kinds.value).groupby(kinds.kind, sort=False)
    _, firsts, kind = np.unique(kinds.kind, return_index=True, return_inverse=True)
    rows = np.unique(np.concatenate([firsts, by_kind.idxmin(), by_kind.idxmax()])).astype(np.int64)
    counts = np.zeros(len(rows), dtype=np.int64)
    counts[rows.searchsorted(firsts)] = np.bincount(kind, weights)
    return rows, counts


def combined(*features: "np.typing.ArrayLike") -> Ints:
    """Number the rows, so that those which agree in all features have the same number."""
    numbers: Ints = np.zeros(1, dtype=np.int64)
    for feature in features:
        codes, distinct = pd.factorize(np.asarray(feature))
        numbers = pd.factorize(numbers * len(distinct) + codes)[0]
    return numbers


def kinds_of_times(table: pd.DataFrame, columns: list[str], policy: PartialPolicy) -> Kinds:
    """Sort the times in one column, or in two, into kinds."""
    cells = table[columns[0]]
    if len(columns) == 2:
        kind, value = _kinds_of_text(DateAndClock.join(table, columns)[1])
        return Kinds(
            combined(kind, *(_shape_numbers(plain_text(table[c])) for c in columns)), value
        )
    if pd.api.types.is_datetime64_any_dtype(cells):
        moments = pd.DatetimeIndex(cells)
        counts = (moments.tz_convert(None) if moments.tz else moments).to_numpy().astype(np.int64)
        per_day = int(np.timedelta64(1, "D") / np.timedelta64(1, moments.unit))
        return Kinds(combined(counts // per_day, _round_units(counts, per_day // DAY)), counts)
    if (ticks := plain_ticks(cells, policy)) is not None:
        return Kinds(np.zeros_like(ticks), ticks)
    return _kinds_of_text(plain_text(cells))


def kinds_of_numbers(text: "pd.Series[str]") -> Kinds:
    """Sort the cells that a condition compares into kinds, by what they show of the marks."""
    codes, cells = pd.factorize(text)
    distinct = pd.Series(cells, dtype=str)
    numbers = distinct.where(distinct.str.fullmatch(_NUMBER_LIKE), "")
    features = distinct.str.contains(",", regex=False), numbers.str.match("[+-]?0")
    return Kinds(combined(_shape_numbers(numbers), *features)[codes], np.zeros_like(codes))


def _shape_numbers(text: "pd.Series[str]") -> Ints:
    numbers, known = np.empty(len(text), dtype=np.int64), dict[str, int]()
    for shape in shapes_of(text):
        numbers[shape.rows] = known.setdefault(shape.text, len(known))
    return numbers


def _kinds_of_text(text: "pd.Series[str]") -> Kinds:
    shapes, hashes, values = np.zeros((3, len(text)), dtype=np.int64)
    known: dict[str, int] = {}
    for shape in shapes_of(text):
        parts = match_date(shape.text)
        features: list[Ints] = []
        if has_number := is_number(shape.text) or bool(
            re.fullmatch(f"{_NUMBER_LIKE}|{DOTNET_DATE}", shape.text)
        ):
            features, values[shape.rows] = _number_features(shape)
        if parts:
            more, clock = _date_features(DateShape(shape, parts), is_compact=has_number)
            features += more
            if not has_number:
                values[shape.rows] = clock
        # All the cells that no reader takes are of one kind.
        if features or not shape.text:
            shapes[shape.rows] = known.setdefault(shape.text, len(known) + 1)
        if features:
            table = pd.DataFrame(dict(enumerate(features)))
            hashes[shape.rows] = pd.util.hash_pandas_object(table, index=False).to_numpy(np.int64)
    return Kinds(combined(shapes, hashes), values)


def _date_features(shaped: DateShape, *, is_compact: bool) -> tuple[list[Ints], Ints]:
    """Return what matters of some dates, and their times of day."""
    days = list(days_by_order(shaped).values())[: 3 if shaped.needs_order else 1]
    seconds, nanos, exists, leap = time_of_day(shaped)
    clock = seconds * SECOND + nanos
    offset = shaped.number("zone_hour") * 100 + shaped.number("zone_minute")
    flags = exists + 2 * leap + 4 * (shaped.number("hour") < 10)
    if is_compact:
        first, last = _COMPACT_DAYS
        days = [day.clip(first - 1, last + 1) for day in days]
    return [*days, offset, flags, _round_units(clock, SECOND)], clock


def _round_units(counts: Ints, per_second: int) -> Ints:
    """Count how many of the day, the minute, the second and its powers of ten divide each time."""
    sizes = [DAY * per_second, 60 * per_second, *(10**n for n in range(1, len(str(per_second))))]
    found: Ints = np.sum([counts % size == 0 for size in sizes], axis=0)
    return found


def _number_features(shape: Shape) -> tuple[list[Ints], Ints]:
    """Return what matters of some numbers, and their first digits."""
    places = [at for at, char in enumerate(shape.text) if char == "0"]
    point = len(re.split("[.,eE]", shape.text)[0])
    rest, leading = np.zeros((2, shape.size), dtype=np.int64)
    whole = np.zeros(shape.size)
    for count, at in enumerate(places):
        digit = shape.number(at, at + 1)
        rest = (rest * 10 + digit) % _ALL_TICKS
        leading = leading * 10 + digit if count < 18 else leading
        whole = whole * 10 + digit if at < point else whole
    starts_with_zero = shape.number(places[0], places[0] + 1) == 0 if places else rest
    epochs = np.searchsorted(_EPOCH_EDGES, whole, side="right")
    return [np.gcd(rest, _ALL_TICKS), epochs, starts_with_zero.astype(np.int64)], leading
