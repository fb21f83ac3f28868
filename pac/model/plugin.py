"""What a mechanism is, what it is shown, and what it may answer."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Literal, get_args

from pac.model.errors import unknown
from pac.model.parameters import Parameters
from pac.model.stream import Event, Stream, stream_order
from pac.model.tick_policy import TickPolicy

Pair = tuple[int, int]
"""The ids of two events, the earlier one first."""

Status = Literal["done", "optimal", "budget", "gave-up"]
SUCCESS: tuple[Status, ...] = ("done", "optimal")
"""These promise that no hard private match ends in or before the closing window."""

Trigger = Literal["conflict", "window", "event"]


@dataclass(frozen=True, kw_only=True, slots=True)
class Step:
    """One closing window of one key. `past` and `open` are in stream order."""

    past: tuple[Event, ...]
    """Final events that could still share a match with an open one."""
    open: tuple[Event, ...]
    """Editable events: the carried suffix, the window and the look-ahead."""
    window: range
    """The closing window, in ticks or, for count windows, in positions."""
    floor: int
    """The earliest tick to which an event may be moved."""
    horizon: int | None = None
    """The earliest tick of an event not yet seen; None if the key has no more."""
    position: int = 0
    """For count windows, the position of the first open event in the release."""
    order: frozenset[Pair] = frozenset()
    """Orders that earlier steps fixed: the carried N and R."""
    seed: int = 0

    def leeway(self, event: Event, policy: TickPolicy) -> tuple[int, int]:
        """The earliest and the latest tick that an open event may be given."""
        epsilon = policy.epsilon_of(event.type)
        earliest = max(event.input_time - epsilon, min(self.floor, event.time))
        latest = event.input_time + epsilon
        if calendar := policy.declared_calendar:
            first, last = calendar.unrepeated_around(event.input_time)
            earliest, latest = max(earliest, first), min(latest, last)
        if self.horizon is not None and event.type in policy.causes:
            # Its effect may be the very next event to arrive.
            latest = min(latest, max(self.horizon, event.time))
        return earliest, latest


@dataclass(frozen=True, kw_only=True, slots=True)
class Edit:
    """A mechanism's answer to a step."""

    at: Mapping[int, int | None] = field(default_factory=dict)
    """New times by id; None drops the event."""
    add: tuple[tuple[str, int], ...] = ()
    """The types and times of new events."""
    order: frozenset[Pair] = frozenset()
    """Orders that later steps must keep."""
    status: Status = "done"
    bound: float | None = None
    """An upper bound on a whole key's utility, less its public weight: -3 if 3 must be lost."""
    conflicts: int = 0
    """How many independent conflicts the step held."""
    proved: int = 0
    """For how many of them no edit is better."""
    work: int = 0
    """What the step cost, in the units of `pac.model.work`. Listing and solving add theirs."""
    fallbacks: int = 0
    """How often the mechanism's main method failed, and its stated fallback did the work."""


Decide = Callable[[Step], Edit]


@dataclass(frozen=True, kw_only=True)
class Mechanism:
    """A way to hide private matches. `build(policy, history, **params)` returns a `Decide`."""

    build: Callable[..., Decide]
    citation: str = ""
    shifts: bool = True
    adds: bool = False
    learns: bool = False
    """Whether it needs the history, which on a live stream has to be given."""
    trigger: Trigger = "conflict"
    """What it is called for: a window with a new private match, any window, or any event."""
    private_types_only: bool = False
    """Whether it can be spared the steps in which no open event has a private pattern's type."""
    policy_types_only: bool = False
    """Whether it decides the same without the events whose type the policy does not name."""
    proves: bool = False
    """Whether, with the delay `all`, it takes each key as one step and gives a `bound`."""
    tumbling: bool = False
    """Whether it has to decide each event just once: in time windows that do not overlap, or else
    with its whole key."""
    deniable: bool = False
    """Whether it leaves matches on purpose, so that a benchmark runs it with the gate off."""

    def __post_init__(self) -> None:
        if self.trigger not in get_args(Trigger):
            raise unknown("trigger", self.trigger, get_args(Trigger))

    @cached_property
    def parameters(self) -> Parameters:
        return Parameters(self.build, after=2)

    def __call__(self, policy: TickPolicy, history: Stream, /, **params: object) -> Decide:
        """Build the mechanism, once each parameter has been checked against `build`'s signature."""
        return self.build(policy, history, **self.parameters.checked(params))


def mechanism(
    *,
    citation: str = "",
    shifts: bool = True,
    adds: bool = False,
    learns: bool = False,
    trigger: Trigger = "conflict",
    private_types_only: bool = False,
    policy_types_only: bool = False,
    proves: bool = False,
    tumbling: bool = False,
    deniable: bool = False,
) -> Callable[[Callable[..., Decide]], Mechanism]:
    """Declare a `build` function as a `Mechanism`."""
    return lambda build: Mechanism(
        build=build,
        citation=citation,
        shifts=shifts,
        adds=adds,
        learns=learns,
        trigger=trigger,
        private_types_only=private_types_only,
        policy_types_only=policy_types_only,
        proves=proves,
        tumbling=tumbling,
        deniable=deniable,
    )


def edited(events: Sequence[Event], at: Mapping[int, int | None]) -> list[Event]:
    """Events after shifts and drops, in their new order."""
    kept = [event for event in events if event.id not in at]
    for event in events:
        if (time := at.get(event.id)) is not None:
            kept.append(Event(event.id, event.type, event.input_time, int(time)))
    return sorted(kept, key=stream_order)


def count_before(place: int, events: Sequence[Event], position: int, policy: TickPolicy) -> int:
    """How many events lie before a place of the windows, if the first is at `position`."""
    if policy.counts_events:
        return max(0, min(len(events), place - position))
    return bisect_left(events, place, key=attrgetter("time"))
