"""Hold the settings of a live filter, and check what can be checked before the first event."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from pac.api.mechanism_setup import choose_mechanism
from pac.consumers.pseudonyms import Pseudonyms
from pac.driver.config import check_unresolved
from pac.io.log import Log
from pac.model.choices import Unresolved
from pac.model.duration import Clock, Duration
from pac.model.errors import InputError, error_context
from pac.model.forms import require_forms
from pac.model.plugin import Mechanism
from pac.model.policy import Policy, untimed_patterns
from pac.model.quoting import without_quoting
from pac.model.tick_policy import TickPolicy

WITHOUT_HISTORY = "optimal"


def choose_live(
    mechanism: object, policy: Policy, history: Log | None
) -> tuple[str, Mechanism, list[str]]:
    """Return the name of the mechanism to use, the mechanism, and any notice about the choice.

    If the default mechanism needs a history and there is none, choose another.
    """
    name, chosen = choose_mechanism(mechanism, policy)
    if chosen.whole_log:
        raise InputError(
            f"{name} has to see the whole log to find crowds, so it cannot run on a live stream; "
            "collect the events and use `pac protect`, or choose another mechanism"
        )
    if history is not None or not chosen.learns:
        return name, chosen, []
    if mechanism is not None:
        raise InputError(f"{name} learns from past events, so on a live stream it needs --history")
    notice = (
        f"{name} needs --history, so {WITHOUT_HISTORY} is used, whose shifts are easier to spot"
    )
    return *choose_mechanism(WITHOUT_HISTORY, policy), [notice]


@dataclass(frozen=True, kw_only=True)
class FilterSettings:
    """The arguments of a `Filter`, parsed and checked."""

    policy: Policy
    name: str
    mechanism: Mechanism
    params: Mapping[str, object]
    delay: str
    seed: int | None
    history: Log | None
    read_history: Callable[[Policy], Log | None]
    """Reads the same history under another policy."""
    unresolved: Unresolved
    keep: tuple[str, ...]
    keep_all: bool
    lateness: Duration
    pseudonym_key: str | None = field(repr=False)

    def __post_init__(self) -> None:
        self.mechanism.parameters.checked(self.params)
        check_unresolved(self.unresolved)
        clock = self._provisional_clock
        with error_context("lateness"):
            clock.exact(self.lateness)
        policy = self._provisional_policy
        if policy.cadence is None:
            name = next(p.name for p in policy.private + policy.public if p.within is None)
            raise InputError(
                f"the pattern {name!r} has no time bound, so a live stream would hold events "
                "for ever; add WITHIN to it, or a `window` to the policy"
            )
        if policy.look_ahead(self.delay, clock) is None:
            raise InputError(
                "with the delay `all`, a live stream would release nothing till its end"
            )
        if policy.counts_events and self.mechanism.tumbling:
            raise InputError(f"under count windows, {self.name} would release nothing till the end")
        self.check_key(self.policy.columns.key or ())

    def with_policy(self, policy: Policy) -> Self:
        """Return these settings with another policy, which is checked as the first one was."""
        require_forms(self.name, self.mechanism.forms, untimed_patterns(policy))
        return replace(self, policy=policy, history=self.read_history(policy))

    def check_key(self, fields: Sequence[str]) -> None:
        """Refuse key fields if the windows count events."""
        if fields and self._provisional_policy.counts_events:
            raise InputError(
                f"the windows count events and {' + '.join(fields)} is a key, so a quiet key "
                "would hold back all output; use a time window or WITHIN"
            )

    @cached_property
    def _provisional_clock(self) -> Clock:
        """A clock of the right kind. Only the first event shows the stream's own."""
        return Clock(dates=self.policy.wants_dates)

    @cached_property
    def _provisional_policy(self) -> TickPolicy:
        return self.policy.in_ticks(self._provisional_clock)

    @cached_property
    def _history_digest(self) -> str | None:
        return _digest(self.history) if self.history else None

    def fingerprint(self) -> dict[str, Any]:
        """Return every setting that the release depends on, as plain data."""
        key = self.pseudonym_key and Pseudonyms.of(self.pseudonym_key, 0).fingerprint
        return {
            # As text, since the order of its rules counts.
            "policy": json.dumps(self.policy.to_dict()),
            "mechanism": self.name,
            "parameters": {name: str(value) for name, value in self.params.items()},
            "delay": self.delay,
            "seed": self.seed,
            "history": self._history_digest,
            "unresolved": self.unresolved,
            "choice of fields to keep": self.keep_all or sorted(self.keep),
            "lateness": str(self.lateness),
            **({"pseudonym key": key} if key else {}),
        }

    def require_same(self, saved: Mapping[str, Any], *, in_command: bool = False) -> None:
        """Refuse the fingerprint of a saved state if any setting differs from ours.

        `in_command`, the error names the option of `pac stream` that changes a policy.
        """
        older = {"policy": json.dumps(without_quoting(self.policy))}
        for setting, value in (dict.fromkeys(saved) | self.fingerprint()).items():
            if saved.get(setting) not in (value, older.get(setting, value)):
                raise changed_setting(setting, may_hand_over=in_command and setting == "policy")


def changed_setting(setting: str, *, may_hand_over: bool = False) -> InputError:
    """Return the error for a state that was saved under another value of a setting."""
    hand_over = "change it with --hand-over, " if may_hand_over else ""
    return InputError(
        f"the state was saved under another {setting}; going on could release an event "
        f"twice, at different times. Go back to it, {hand_over}or start a new state "
        "and output with only the events that come later"
    )


def _digest(log: Log) -> str:
    stream = log.stream
    digest = hashlib.sha256(ascii((stream.type_names, str(log.times.clock.tick))).encode())
    for column in stream.key, stream.type, stream.time:
        digest.update(column.astype("<i8").tobytes())
    return digest.hexdigest()
