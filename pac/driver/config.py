"""Hold the settings that all keys of one run share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Self, get_args

from pac.gate import OnlineMatcher
from pac.model.choices import DEFAULT_DELAY, Unresolved
from pac.model.duration import Clock
from pac.model.errors import InputError, unknown
from pac.model.pattern import blocking_types
from pac.model.plugin import Decide, Mechanism
from pac.model.stream import Event, Stream
from pac.model.tick_policy import TickPolicy
from pac.model.window import Window
from pac.model.work import metered


def check_unresolved(value: object) -> None:
    if value not in get_args(Unresolved):
        raise unknown("value of unresolved", str(value), get_args(Unresolved))


@dataclass(frozen=True, kw_only=True)
class DriverConfig:
    """A policy, a mechanism that has been built for it, and the options of the run."""

    policy: TickPolicy
    mechanism: Mechanism
    decide: Decide
    delay: int | None
    """The look-ahead, which is the paper's forwarding delay, in ticks or, for count windows, in
    events. None stands for `all`."""
    gate: bool = True
    """Whether the release passes through the gate."""
    seed: int = 0
    gate_is_last: bool = False
    """Whether the gate stands after the driver even if it never waits, as it does once a live
    stream has had a trailing negation."""

    @classmethod
    def build(
        cls,
        policy: TickPolicy,
        mechanism: Mechanism,
        history: Stream,
        *,
        clock: Clock | None = None,
        delay: object = DEFAULT_DELAY,
        unresolved: str = "drop",
        seed: int = 0,
        params: Mapping[str, object] | None = None,
    ) -> Self:
        """Check the options as a user gives them, and build the mechanism."""
        check_unresolved(unresolved)
        if mechanism.whole_log and policy.counts_events:
            raise InputError(
                "this mechanism compares keys or windows of time, and count windows move with "
                "every drop; use `window: {time: ...}` or WITHIN"
            )
        decide = mechanism(policy, history, **(params or {}))
        return cls(
            policy=policy,
            mechanism=mechanism,
            delay=policy.look_ahead(delay, clock or Clock()),
            decide=decide if mechanism.whole_log else metered(decide),
            gate=unresolved != "reveal",
            seed=seed,
        )

    @cached_property
    def cadence(self) -> Window | None:
        """The windows that the driver closes in turn, or None if each key is one step."""
        cadence = self.policy.cadence
        by_count = self.policy.counts_events
        if self.mechanism.tumbling and cadence:
            return None if by_count else replace(cadence, hop=cadence.size)
        if self.mechanism.proves and self.delay is None and not by_count:
            return None
        return cadence

    @cached_property
    def max_move(self) -> int:
        """How far one step can move an event: from one end of its epsilon to the other."""
        return 2 * self.policy.max_epsilon if self.mechanism.shifts else 0

    @property
    def may_retype(self) -> bool:
        """Whether the release can hold retyped events."""
        return self.mechanism.retypes and bool(self.policy.generalise)

    @cached_property
    def skips_windows(self) -> bool:
        """Whether the driver may skip the windows that hold no private match."""
        # Count windows cannot be skipped, since one drop moves all the later ones.
        timed = self.cadence is not None and self.cadence.by == "time"
        # Nor can the events around a conflict, if they might block it or a later match.
        timed = timed and not any(map(blocking_types, self.policy.sensitive))
        return timed and self.mechanism.trigger == "conflict" and self.delay is not None

    @cached_property
    def longest_wait(self) -> int | None:
        """For how many ticks the gate may hold an event, or None if it decides each at once."""
        waiting = (p for p in self.policy.hard if any(each.trailing for each in p.alternatives))
        least = 0 if self.gate_is_last else None
        return max((p.within or 0 for p in waiting), default=least) if self.gate else None

    @cached_property
    def conflict_matcher(self) -> OnlineMatcher:
        """A matcher of the patterns that need the mechanism. Each key takes an `empty_copy`."""
        return OnlineMatcher(self.policy.sensitive, self.policy.window)

    @cached_property
    def key_gate(self) -> OnlineMatcher:
        """The same for the gate. One that has to wait for later events stands after the driver."""
        has_gate = self.gate and self.longest_wait is None
        return OnlineMatcher(self.policy.hard if has_gate else (), self.policy.window)

    @cached_property
    def look_back(self) -> int:
        """How many ticks before its conflict an event can lie and still affect a step.

        This is for time windows. A step sees its window, the events that may be moved into it, and
        one more window of the past.
        """
        return 2 * (self.cadence.length if self.cadence else 0) + self.max_move + 1

    sway = property(attrgetter("max_move"))
    lead = property(attrgetter("look_back"))

    @cached_property
    def ignores_other_types(self) -> bool:
        """Whether the events whose type the policy does not name can be left out of every step."""
        mechanism, policy = self.mechanism, self.policy
        # With windows, any event can take a place in one, stop a shift, or cause a step.
        windows_matter = policy.counts_events or mechanism.shifts or mechanism.trigger == "window"
        others_matter = policy.negates_any_type or (self.cadence and windows_matter)
        return mechanism.policy_types_only and not others_matter

    def concerns_mechanism(self, event: Event) -> bool:
        """Return whether an event is a reason to call a `window` or `event` mechanism."""
        if self.mechanism.private_types_only and event.type not in self.policy.sensitive_types:
            return False
        return event.id >= 0
