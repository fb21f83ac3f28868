"""Count a mechanism's work, so that no window takes long. Seconds would not repeat.

A unit is about what it takes to look at one event.
"""

from contextvars import ContextVar
from dataclasses import replace

from pac.model.plugin import Decide, Edit, Step

WINDOW_WORK = 1_000_000
OUT_OF_WORK = Edit(status="budget")

_meter: ContextVar["Meter | None"] = ContextVar("meter", default=None)


class TooMuchWorkError(Exception):
    """A step is too large to decide. The driver leaves its window to the gate."""


class Meter:
    """Counts and limits the work of a `with` block.

    If `charged`, it adds to the `total` of the meter around it, but is not under that one's limit.
    """

    def __init__(self, limit: float, *, charged: bool = True) -> None:
        self.limit, self.spent, self._within, self._charged = limit, 0, 0, charged

    def __enter__(self) -> "Meter":
        self._token = _meter.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _meter.reset(self._token)
        if self._charged and (outer := _meter.get()):
            outer._within += self.total

    @property
    def total(self) -> int:
        return self.spent + self._within


def spend(units: int) -> None:
    """Count work that is about to be done, and end the meter's block if it is too much."""
    if meter := _meter.get():
        meter.spent += units
        if meter.spent > meter.limit:
            raise TooMuchWorkError


def count(units: int) -> None:
    """Count work that has been done."""
    if meter := _meter.get():
        meter.spent += units


def metered(decide: Decide) -> Decide:
    """The same decisions with their `work`, or `OUT_OF_WORK`."""

    def decide_within_budget(step: Step) -> Edit:
        try:
            with Meter(WINDOW_WORK) as meter:
                count(len(step.past) + len(step.open))
                edit = decide(step)
        except TooMuchWorkError:
            return OUT_OF_WORK
        # What is no edit goes on to the driver's check.
        return replace(edit, work=edit.work + meter.total) if isinstance(edit, Edit) else edit

    return decide_within_budget
