"""The conditions under which a row of a table gets a derived type."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import Self, TypeGuard

from pac.model.comparison import (
    RANGE_ADVICE,
    Comparison,
    comparison_in,
    number_in,
    spelling_advice,
    starts_like_comparison,
)
from pac.model.errors import InputError
from pac.model.pattern import fold
from pac.model.schema import Unquoted

Option = str | int | float
"""A comparison or a code as text, or a number."""
Rules = Mapping[str, tuple["Condition", ...]]

_WHOLE = re.compile(r"-?(0|[1-9]\d{0,99})")


@dataclass(frozen=True)
class Condition:
    """Holds for a cell that fits any of `options`: a value, or a comparison such as `>180`.

    `column` is None for the type column. A number fits however the cell spells it. Text fits only
    its own spelling, except that "48" fits 48.0, which is how a column of floats writes that code.
    """

    column: str | None
    options: tuple[Option, ...]
    written: tuple[str, ...] = field(default=(), compare=False)
    """The options as the policy spells them."""
    codes: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    """All the text that the policy's rules list. See `with_codes`."""

    @classmethod
    def parse(cls, column: str | None, value: object) -> Self:
        values = list(value) if isinstance(value, list | tuple) else [value]
        if not values or not all(map(_is_value, values)):
            raise InputError(_why_no_value(column, values))
        written = tuple(map(str, values))
        for text in map(fold, written):
            if starts_like_comparison(text) and not comparison_in(text):
                raise InputError(f"{text!r} is not a comparison: {spelling_advice(text)}")
        condition = cls(column, tuple(map(_option, filter(_is_value, values))), written)
        lows = [each.bound for each in condition.comparisons if each.upward]
        highs = [each.bound for each in condition.comparisons if not each.upward]
        if lows and highs and min(lows) < max(highs):
            raise InputError(
                f"one item of a list is enough, so every number fits {written}; {RANGE_ADVICE}"
            )
        return condition

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return [found for option in self.options if (found := comparison_in(str(option)))]

    @property
    def compares(self) -> bool:
        return bool(self.comparisons)

    @cached_property
    def values(self) -> list[Option]:
        """The options that are no comparisons."""
        return [option for option in self.options if not comparison_in(str(option))]

    @property
    def has_codes(self) -> bool:
        """Whether some value is a number in quotes, whose spelling counts."""
        return any(isinstance(v, str) and number_in(v) is not None for v in self.values)

    def holds(self, cell: str) -> bool | None:
        """None if that cannot be told: a comparison meets text, or a path a list or an object.

        An empty cell fails a comparison.
        """
        cell = fold(cell)
        if any(self._is(value, cell) for value in self.values):
            return True
        if (number := number_in(cell)) is not None:
            return any(comparison.holds(number) for comparison in self.comparisons)
        nested = "." in (self.column or "") and cell[:1] + cell[-1:] in ("[]", "{}")
        return None if (cell and self.compares) or (nested and self.options != ("",)) else False

    def includes(self, other: "Condition") -> bool:
        """Whether it is certain to hold for every cell for which the other does."""
        return all(
            any(own.includes(comparison) for own in self.comparisons)
            for comparison in other.comparisons
        ) and all(map(self._includes_value, other.values))

    def _includes_value(self, value: Option) -> bool:
        if value in self.values:
            return True
        numbers = (own for own in self.values if not isinstance(own, str))
        # A comparison may read the point of 1.200 as a mark between thousands.
        return (isinstance(value, str) and any(self._is(own, value) for own in numbers)) or (
            bool(_WHOLE.fullmatch(str(value))) and self.holds(str(value)) is True and self.compares
        )

    def _is(self, value: Option, cell: str) -> bool:
        if isinstance(value, str):
            as_float = cell == f"{value}.0" and bool(_WHOLE.fullmatch(value))
            return cell == value or (as_float and cell not in self.codes)
        if "." not in f"{cell}{value}":
            return cell == str(value)
        return number_in(cell) == Decimal(str(value))


def parse_rule(rule: object) -> tuple[Condition, ...]:
    """The conditions of one rule, which must all hold."""
    if isinstance(rule, Mapping) and rule:
        return tuple(Condition.parse(str(column), value) for column, value in rule.items())
    return (Condition.parse(None, rule),)


def rule_settings(rule: tuple[Condition, ...]) -> object:
    """What `parse_rule` reads as this rule."""
    options = {condition.column: list(condition.options) for condition in rule}
    return options.get(None, options)


def with_codes(rules: Rules) -> Rules:
    """The rules, ready to be applied together: "7" leaves 7.0 to a rule that lists "7.0"."""
    conditions = (condition for rule in rules.values() for condition in rule)
    codes = frozenset(v for each in conditions for v in each.values if isinstance(v, str))
    return {name: tuple(replace(c, codes=codes) for c in rule) for name, rule in rules.items()}


def _is_value(item: object) -> TypeGuard[Option]:
    return isinstance(item, str | int) or (isinstance(item, float) and not math.isnan(item))


def _why_no_value(column: str | None, values: list[object]) -> str:
    if column and values and isinstance(values[0], Mapping) and values[0]:
        path = f"{column}.{next(iter(values[0]))}"
        return f'expected a value or a comparison such as ">180"; a nested field is named {path}'
    problem = 'expected a value, a comparison such as ">180", or a list of those'
    if None in values:
        problem += (
            f', but {column or "the rule"} has none; write "" for an empty cell, and put in '
            "quotes a value that has a comma or starts with #, & or !"
        )
    return problem


def _option(item: Option) -> Option:
    if isinstance(item, float) and math.isfinite(item):
        return float(item)
    text = fold(str(item))
    if isinstance(item, str) and not isinstance(item, Unquoted):
        return text
    if _WHOLE.fullmatch(text):
        return int(text)
    number = number_in(text)
    exact = number is not None and "." in text and Decimal(str(float(text))) == number
    return float(text) if exact else text
