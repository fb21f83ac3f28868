"""Learn how a column spells its dates, and spell any other date in the same way."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from itertools import groupby
from operator import itemgetter
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pac.io.times.dates import FIELDS, SECOND, Dates, DateShape, by_table, first_days
from pac.io.times.grammar import MINUS_SIGNS, MONTHS, WEEKDAYS
from pac.io.times.shapes import choose, digits, joined
from pac.io.times.votes import votes
from pac.model.stream import Ints
from pac.model.zone import DAY


@dataclass(frozen=True)
class Field:
    """A part of a date: a number with at least `width` digits, or one of some `words`."""

    name: str
    width: int = 2
    words: tuple[str, ...] = ()
    padding: str = "0"


Parts = list[Field | str]


@dataclass(frozen=True)
class OffsetStyle:
    """A way to write UTC offsets."""

    model: re.Match[str] | None = None
    """The shape whose offset shows how to write those in digits."""
    minus: str = "-"
    words: dict[int, str] = field(default_factory=dict)
    """The whole text of each offset that is not just digits, such as Z or `+0100 CET`."""
    only_words: bool = False
    """Whether the offsets have names, so that one which is not in `words` cannot be written."""

    @classmethod
    def learn(cls, dates: Dates) -> Self:
        if dates.offsets is None:
            return cls()
        matches = [shaped.parts for shaped in dates.shapes]
        model = next((parts for parts in matches if parts["sign"]), None)
        minus = next((parts["sign"] for parts in matches if parts["sign"] in MINUS_SIGNS), "-")
        named = any(parts["label"] or parts["abbreviation"] for parts in matches)
        words: dict[int, str] = {}
        for shaped in dates.shapes:
            if named or not shaped.parts["sign"]:
                distinct, firsts = np.unique(dates.offsets[shaped.shape.rows], return_index=True)
                for ahead, first in zip(distinct.tolist(), firsts.tolist(), strict=True):
                    words.setdefault(ahead, shaped.text("zone", first))
        return cls(model, minus, words, named)

    def spell(self, ahead: int) -> str:
        """Write one offset, which is given in seconds."""
        if ahead in self.words:
            return self.words[ahead]
        model = self.model.groupdict() if self.model else {"lead": "", "zone_colon": ":"}
        hours, minutes = divmod(abs(ahead) // 60, 60)
        width = len(model.get("zone_hour", "00"))
        colon = model["zone_colon"]
        text = f"{model['lead']}{self.minus if ahead < 0 else '+'}{hours:0{width}}"
        if colon is None and not minutes:
            return text
        return f"{text}{':' if colon is None else colon}{minutes:02}"


_OFFSET = Field("offset")
_CLOCK_FIELDS = "hour", "hour of half", "half", "minute", "second"
_SOURCES = {"offset": "", "fraction": "", **dict.fromkeys(_CLOCK_FIELDS, "clock")}
# For this many times, it pays to write each second of the day once.
_MANY_TIMES = 20_000


@dataclass(frozen=True)
class Layout:
    """A way to write dates, as a sequence of fields and of the text between them."""

    parts: Parts
    offsets: OffsetStyle = field(default_factory=OffsetStyle)

    @classmethod
    def learn(cls, dates: Dates, tick: int) -> Self:
        """Return the column's commonest layout, extended by what other cells or the tick need.

        `tick` is in nanoseconds.
        """
        timed = [shaped for shaped in dates.shapes if shaped.parts["hour"]]
        parts = _date_parts(timed or dates.shapes, FIELDS[dates.orders[0]])
        if timed or tick % (DAY * SECOND):
            parts += _clock_parts(timed, tick)
        # Unless the offsets follow the zone in brackets, its name could contradict them.
        zone: Parts = [_OFFSET, timed[0].text("tags")] if dates.zone else [_OFFSET]
        if timed and "late_year" in (model := timed[0].parts).re.groupindex:
            year: Parts = [" ", Field("year", 4)]
            parts += zone + year if model.start("zone") < model.start("year") else year + zone
        else:
            parts += zone
        return cls(parts, OffsetStyle.learn(dates))

    @classmethod
    def iso(cls, tick: int) -> Self:
        """Return the layout of ISO 8601, as XML Schema has it."""
        date: Parts = [Field("year", 4), "-", Field("month"), "-", Field("day")]
        clock: Parts = [Field("hour"), ":", Field("minute"), ":", Field("second")]
        return cls([*date, "T", *clock, ".", Field("fraction", max(3, _decimals(tick))), _OFFSET])

    def spell(self, seconds: Ints, nanos: Ints, offsets: Ints | None) -> "pd.Series[str]":
        """Write times in this layout, each at its UTC offset if there are `offsets`."""
        days, clock = np.divmod(seconds + (0 if offsets is None else offsets), DAY)
        zones: pa.Array | str = ""
        if offsets is not None:
            distinct, codes = np.unique(offsets, return_inverse=True)
            zones = choose(list(map(self.offsets.spell, distinct.tolist())), codes)
        pieces: list[pa.Array | str] = []
        for source, parts in self._runs:
            if source == "day":
                pieces.append(by_table(partial(_spell_fields, parts, DAY), days))
            elif source == "clock" and len(clock) >= _MANY_TIMES:
                pieces.append(_spell_all_day(parts).take(clock))
            elif source == "clock":
                pieces.append(_spell_fields(parts, 1, clock))
            else:
                pieces += [zones if part == _OFFSET else _spell(part, {}, nanos) for part in parts]
        return joined(pieces)

    @cached_property
    def _runs(self) -> list[tuple[str, tuple[Field | str, ...]]]:
        """The parts in runs that depend only on the "day", only on the "clock", or on neither."""
        sources = [""]
        for part in self.parts:
            sources.append(sources[-1] if isinstance(part, str) else _SOURCES.get(part.name, "day"))
        runs = groupby(zip(sources[1:], self.parts, strict=True), key=itemgetter(0))
        return [(source, tuple(part for _, part in run)) for source, run in runs]


def calendar_fields(seconds: Ints) -> dict[str, Ints]:
    """Return each field's value. `name` is the month's name, and like all words counts from 0."""
    days, clock = np.divmod(seconds, DAY)
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    years, month = np.divmod(months, 12)
    hour = clock // 3600
    return {
        "year": years + 1970,
        "short year": (years + 70) % 100,
        "month": month + 1,
        "name": month,
        "day": days - first_days(months) + 1,
        "weekday": (days + 3) % 7,
        "hour": hour,
        "hour of half": (hour + 11) % 12 + 1,
        "half": hour // 12,
        "minute": clock // 60 % 60,
        "second": clock % 60,
    }


def _spell_fields(parts: tuple[Field | str, ...], unit: int, counts: Ints) -> pa.Array:
    """Write some parts of times that lie so many units of seconds after the epoch."""
    values = calendar_fields(counts * unit)
    return pc.binary_join_element_wise(*(_spell(p, values, counts[:0]) for p in parts), "")


@lru_cache(maxsize=4)
def _spell_all_day(parts: tuple[Field | str, ...]) -> pa.Array:
    return _spell_fields(parts, 1, np.arange(DAY))


def _spell(part: Field | str, values: dict[str, Ints], nanos: Ints) -> pa.Array | str:
    if isinstance(part, str):
        return part
    if part.name == "fraction":
        shown = min(part.width, 9)
        return pc.ascii_rpad(digits(nanos // 10 ** (9 - shown), shown), part.width, "0")
    numbers = values[part.name]
    if part.words:
        return choose(list(part.words), numbers)
    return digits(numbers, part.width, part.padding)


def _date_parts(shapes: list[DateShape], names: dict[str, str]) -> Parts:
    model = shapes[0].parts
    alike = [shaped for shaped in shapes if shaped.parts.re is model.re]
    known = ("weekday", "year", "month", "name", "day", *names)
    present = (group for group in known if model.groupdict().get(group))
    groups = sorted((g for g in present if model.end(g) <= model.end("date")), key=model.start)
    numbers = [group for group in groups if names.get(group, group) in ("month", "day")]
    parts: Parts = []
    position = 0
    for group in groups:
        name, text = names.get(group, group), model[group]
        before = model.string[position : model.start(group)]
        position = model.end(group)
        if group == "day" and any(_pads_day_with_space(shaped.parts) for shaped in alike):
            parts += [before.rstrip() + " ", Field("day", padding=" ")]
            continue
        parts.append(before)
        if name == "year":
            parts.append(Field("year", 4) if len(text) == 4 else Field("short year"))
        elif group in numbers:
            parts.append(Field(name, _width(alike, [group]) or _width(alike, numbers) or 2))
        else:
            seen = [shaped.parts[group] for shaped in alike if shaped.parts[group]]
            parts.append(Field(name, words=_words(MONTHS if name == "name" else WEEKDAYS, seen)))
    return parts


def _pads_day_with_space(parts: re.Match[str]) -> bool:
    return len(parts["day"]) == 1 and parts.string[: parts.start("day")].endswith("  ")


def _clock_parts(timed: list[DateShape], tick: int) -> Parts:
    gap, colon, half = timed[0].parts.group("gap", "colon", "half") if timed else (" ", ":", None)
    width = _width(timed, ["hour"]) or (1 if half else 2)
    parts: Parts = [gap, Field("hour of half" if half else "hour", width)]
    parts += [colon, Field("minute")]
    if tick % (60 * SECOND) or any(shaped.parts["second"] for shaped in timed):
        parts += [colon, Field("second")]
    fractions = [shaped.parts for shaped in timed if shaped.parts["fraction"]]
    if places := max([_decimals(tick), *(len(parts["fraction"]) for parts in fractions)]):
        parts += [fractions[0]["mark"] if fractions else ".", Field("fraction", places)]
    if half:
        both = (half.translate(str.maketrans(*swap)) for swap in (("Pp", "Aa"), ("Aa", "Pp")))
        parts.append(Field("half", words=tuple(both)))
    return parts


def _width(shapes: list[DateShape], groups: list[str]) -> int | None:
    """Return whether most numbers below 10 have 1 digit or 2, or None if there are none."""
    widths = Counter[int]()
    for shaped in shapes:
        for group in groups:
            widths[len(shaped.parts[group])] += votes(
                shaped.number(group) < 10, shaped.shape.weights
            )
    return max(sorted(+widths, reverse=True), key=widths.__getitem__, default=None)


def _words(names: tuple[str, ...], seen: list[str]) -> tuple[str, ...]:
    """Return the names in the length and the letter case of those seen."""
    length = None if any(len(word) > 3 and word.title() in names for word in seen) else 3
    words = tuple(name[:length] for name in names)
    if seen[0].isupper():
        return tuple(map(str.upper, words))
    return tuple(map(str.lower, words)) if seen[0].islower() else words


def _decimals(tick: int) -> int:
    """Return the decimal places of a second that a tick in ns needs: 0, 3, 6, 7 or 9."""
    return next(places for places in (0, 3, 6, 7, 9) if tick % 10 ** (9 - places) == 0)
