"""Learn how a column spells its dates, and spell any other date in the same way."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pac.io.times.dates import FIELDS, Dates, Form, field
from pac.io.times.grammar import MONTHS, WEEKDAYS
from pac.io.times.shapes import choose, digits, joined
from pac.model.stream import Ints
from pac.model.zone import DAY


@dataclass(frozen=True)
class Field:
    """A part of a date: a number with at least `width` digits, or one of some `words`."""

    name: str
    width: int = 2
    words: tuple[str, ...] = ()


Parts = list[Field | str]


@dataclass(frozen=True)
class Layout:
    parts: Parts
    zone: re.Match[str] | None = None
    """A form whose UTC offset is the model for all."""
    zulu: str | None = None
    """What an offset of 0 is written as, if not in digits."""

    @classmethod
    def learn(cls, dates: Dates, tick: int) -> Self:
        """The column's commonest layout, with all that any cell or a tick of so many ns needs."""
        forms = sorted(dates.forms, key=lambda form: -len(form[0].rows))
        names = FIELDS[dates.orders[0]]
        timed = [form for form in forms if form[1]["hour"]]
        parts = _date(timed or forms, names)
        if timed or tick % (DAY * 10**9):
            parts += _clock(timed, tick)
        zone = next((parts for _, parts in forms if parts["sign"]), None)
        zulu = next(
            (parts["zone"] for _, parts in forms if parts["zone"] and not parts["sign"]), None
        )
        return cls(parts, zone, zulu)

    @classmethod
    def iso(cls, tick: int) -> Self:
        """As XML Schema has it."""
        date: Parts = [Field("year", 4), "-", Field("month"), "-", Field("day")]
        clock: Parts = [Field("hour"), ":", Field("minute"), ":", Field("second")]
        return cls([*date, "T", *clock, ".", Field("fraction", max(3, _decimals(tick)))])

    def spell(self, seconds: Ints, nanos: Ints, offsets: Ints | None) -> "pd.Series[str]":
        values = calendar(seconds + (0 if offsets is None else offsets))
        parts = [_spell(part, values, nanos) for part in self.parts]
        if offsets is not None:
            distinct, codes = np.unique(offsets, return_inverse=True)
            parts.append(choose(list(map(self._offset, distinct.tolist())), codes))
        return joined(parts)

    def _offset(self, ahead: int) -> str:
        if not ahead and self.zulu:
            return self.zulu
        model = self.zone.groupdict() if self.zone else {"lead": "", "zone_colon": ":"}
        hours, minutes = divmod(abs(ahead) // 60, 60)
        width, colon = len(model.get("zone_hour", "00")), model["zone_colon"]
        text = f"{model['lead']}{'-' if ahead < 0 else '+'}{hours:0{width}}"
        if colon is None and not minutes:
            return text
        return f"{text}{':' if colon is None else colon}{minutes:02}"


def calendar(seconds: Ints) -> dict[str, Ints]:
    """The numbers that fields show. `name` is the month's, and counts from 0 like all words."""
    days, clock = np.divmod(seconds, DAY)
    months = days.astype("datetime64[D]").astype("datetime64[M]")
    years, month = np.divmod(months.astype(np.int64), 12)
    hour = clock // 3600
    return {
        "year": years + 1970,
        "short year": (years + 70) % 100,
        "month": month + 1,
        "name": month,
        "day": days - months.astype("datetime64[D]").astype(np.int64) + 1,
        "weekday": (days + 3) % 7,
        "hour": hour,
        "hour of half": (hour + 11) % 12 + 1,
        "half": hour // 12,
        "minute": clock // 60 % 60,
        "second": clock % 60,
    }


def _spell(part: Field | str, values: dict[str, Ints], nanos: Ints) -> pa.Array | str:
    if isinstance(part, str):
        return part
    if part.name == "fraction":
        shown = min(part.width, 9)
        return pc.ascii_rpad(digits(nanos // 10 ** (9 - shown), shown), part.width, "0")
    numbers = values[part.name]
    return choose(list(part.words), numbers) if part.words else digits(numbers, part.width)


def _date(forms: list[Form], names: dict[str, str]) -> Parts:
    model = forms[0][1]
    alike = [form for form in forms if form[1].re is model.re]
    known = ("weekday", "year", "month", "name", "day", *names)
    groups = sorted((group for group in known if model.groupdict().get(group)), key=model.start)
    numbers = [group for group in groups if names.get(group, group) in ("month", "day")]
    parts: Parts = []
    place = 0
    for group in groups:
        name, text = names.get(group, group), model[group]
        parts.append(model.string[place : model.start(group)])
        place = model.end(group)
        if name == "year":
            parts.append(Field("year", 4) if len(text) == 4 else Field("short year"))
        elif group in numbers:
            parts.append(Field(name, _width(alike, [group]) or _width(alike, numbers) or 2))
        else:
            seen = [form[1][group] for form in alike if form[1][group]]
            parts.append(Field(name, words=_words(MONTHS if name == "name" else WEEKDAYS, seen)))
    return parts


def _clock(timed: list[Form], tick: int) -> Parts:
    gap, colon, half = timed[0][1].group("gap", "colon", "half") if timed else (" ", ":", None)
    width = _width(timed, ["hour"]) or (1 if half else 2)
    parts: Parts = [gap, Field("hour of half" if half else "hour", width)]
    parts += [colon, Field("minute")]
    if tick % (60 * 10**9) or any(form[1]["second"] for form in timed):
        parts += [colon, Field("second")]
    fractions = [form[1] for form in timed if form[1]["fraction"]]
    if places := max([_decimals(tick), *(len(form["fraction"]) for form in fractions)]):
        parts += [fractions[0]["mark"] if fractions else ".", Field("fraction", places)]
    if half:
        both = (half.translate(str.maketrans(*swap)) for swap in (("Pp", "Aa"), ("Aa", "Pp")))
        parts.append(Field("half", words=tuple(both)))
    return parts


def _width(forms: list[Form], groups: list[str]) -> int | None:
    """Whether most numbers below 10 have one digit or two, if there is any."""
    votes = Counter[int]()
    for form in forms:
        for group in groups:
            votes[len(form[1][group])] += int((field(form, group) < 10).sum())
    return max(sorted(+votes, reverse=True), key=votes.__getitem__, default=None)


def _words(names: tuple[str, ...], seen: list[str]) -> tuple[str, ...]:
    """The names in the length and the letter case of those seen."""
    length = None if any(len(word) > 3 and word.title() in names for word in seen) else 3
    case = str.upper if seen[0].isupper() else str.lower if seen[0].islower() else str.title
    return tuple(case(name[:length]) for name in names)


def _decimals(tick: int) -> int:
    """The places after the second that show a tick of so many ns, in steps of three up to µs."""
    return next(places for places in (0, 3, 6, 7, 9) if tick % 10 ** (9 - places) == 0)
