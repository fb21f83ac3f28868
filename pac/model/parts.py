"""Define a value that is held in parts, in this process or on other machines."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol, TypeVar

_Value = TypeVar("_Value", covariant=True)
_New = TypeVar("_New")


class Parts(Protocol[_Value]):
    """Some values. A function that is applied to one may run elsewhere, and more than once."""

    def map(self, function: Callable[[_Value], _New]) -> "Parts[_New]":
        """Return the function's result for each value."""

    def cached(self) -> "Parts[_Value]":
        """Return the same values, kept so that a second use need not compute them again."""

    def collect(self) -> Iterable[_Value]:
        """Bring the values into this process."""


@dataclass(frozen=True)
class InMemory(Parts[_Value]):
    """`Parts` that are all in this process."""

    values: list[_Value]

    def map(self, function: Callable[[_Value], _New]) -> "InMemory[_New]":
        return InMemory(list(map(function, self.values)))

    def cached(self) -> "InMemory[_Value]":
        return self

    def collect(self) -> list[_Value]:
        return self.values
