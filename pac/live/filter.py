"""Hide a policy's private patterns in events as they arrive: `Filter`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from pac.api.checking import SpanLike
from pac.api.mechanism_setup import fresh_seed, history_notices, run_notices
from pac.api.sharing import Sharing
from pac.checks.operators import misread_operators
from pac.consumers.routing import with_consumers
from pac.driver.saved_state import SavedState
from pac.io.cells import Record
from pac.io.columns import kept_names
from pac.io.log import Log
from pac.live.counts import Counts
from pac.live.hand_over import HandOver
from pac.live.joint import split
from pac.live.run import LiveRun
from pac.live.settings import FilterSettings, choose_live
from pac.model.choices import DEFAULT_DELAY, Unresolved
from pac.model.duration import Duration
from pac.model.errors import RejectedError, error_context
from pac.model.plugin import Mechanism
from pac.model.policy import Policy, PolicyLike, as_policy


class Filter:
    """Releases the same events, at the same times, as `protect` does with the same options.

    Args:
        mechanism: by default `stealth` if there is a history, else `optimal`; and without an
            epsilon, `suppress-window`.
        history: past events, which a mechanism that learns needs.
        lateness: how far an event may lie before the latest one.

    The other arguments are those of `protect`. `skip_bad_rows` is for the history.
    """

    def __init__(
        self,
        policy: PolicyLike,
        *,
        mechanism: str | Mechanism | None = None,
        params: Mapping[str, object] | None = None,
        epsilon: SpanLike | None = None,
        delay: SpanLike = DEFAULT_DELAY,
        seed: int | None = None,
        history: pd.DataFrame | None = None,
        unresolved: Unresolved = "drop",
        keep: Iterable[str] = (),
        keep_all: bool = False,
        skip_bad_rows: bool = False,
        lateness: SpanLike = 0,
        consumers: Iterable[str] | None = None,
        pseudonym_key: str | None = None,
    ) -> None:
        self._epsilon = epsilon
        for_all = as_policy(policy, Policy).with_epsilon(epsilon)
        policy = with_consumers(for_all, consumers)

        def read_history(policy: Policy) -> Log | None:
            return (
                None if history is None else Log.read(history, policy, skip_bad_rows=skip_bad_rows)
            )

        past = read_history(policy)
        self.mechanism, method, notices = choose_live(mechanism, policy, past)
        with error_context("lateness"):
            late = Duration.parse(lateness)
        settings = FilterSettings(
            policy=policy,
            name=self.mechanism,
            mechanism=method,
            params=dict(params or {}),
            delay=str(delay),
            seed=seed,
            history=past,
            read_history=read_history,
            unresolved=unresolved,
            keep=tuple(kept_names(keep)),
            keep_all=keep_all,
            lateness=late,
            pseudonym_key=pseudonym_key,
        )
        sharing = Sharing.of(
            policy, for_all, pseudonym_key, seed, keeps_columns=bool(settings.keep or keep_all)
        )
        self._sharing_warnings = sharing.warnings
        notices += [*sharing.notices, *sharing.warnings]
        if past:
            specific = past.policy.sensitive_types.difference(past.policy.generalise.values())
            notices += history_notices(past, specific)
        # A stream may never end, so these warnings also come as notices at the start.
        self._misread = list(misread_operators(policy, past.stream.type_names if past else ()))
        notices += map(str, self._misread)
        self._run = LiveRun(settings, fresh_seed() if seed is None else seed, notices)
        if settings.keep or keep_all:
            self._run.notify(
                "kept fields are released unchecked; try them on a sample with `pac check`"
            )

    def push(self, event: Mapping[str, Any]) -> list[Record]:
        """Take an event, and return those that are now stable, in the order of their new times.

        An event that is late or cannot be read raises a `RejectedError`, and the filter goes on.
        """
        if rejected := self._run.take([event]):
            raise RejectedError(rejected[0])
        return self._run.release()

    def push_all(self, events: Iterable[Mapping[str, Any]]) -> tuple[list[Record], dict[int, str]]:
        """Push each event in turn. This is faster than calling `push` for each.

        Return the events that are now stable, and the reason for each rejected one, by its index.
        """
        rest, released, rejected, done = list(events), list[Record](), dict[int, str](), 0
        # A hand-over has to be completed after the same event, however the events are batched.
        while self._run.transition and done < len(rest):
            rejected |= self._run.take(rest[done : done + 1], done)
            released += self._run.release()
            done += 1
        rejected |= self._run.take(rest[done:], done)
        return released + self._run.release(), rejected

    def advance(self, time: object) -> list[Record]:
        """Move the stream's time on as an event with this time would, and return what is stable."""
        if stream := self._run.stream:
            stream.advance(time)
        return self._run.release()

    def flush(self) -> list[Record]:
        """Decide and return all events that are still held.

        Further events may follow, from the last released time on, and the guarantee still holds.
        """
        stream = self._run.stream
        return stream.flush() if stream else []

    def split(self, records: Iterable[Record]) -> dict[str, list[Record]]:
        """Return each consumer's part of the records that one or more calls have returned.

        If the policy has `consumers`, those records are the joint release. The parts have their
        pseudonyms, and are not encrypted.
        """
        return split(records, self._run.running.policy.consumers)

    def hand_over(self, policy: PolicyLike, *, consumers: Iterable[str] | None = None) -> HandOver:
        """Go on under a policy with other patterns, weights or consumers, and lose no event.

        Return the times from which the new patterns, and up to which the old ones, are guaranteed.
        Save the state before you pass on any further record.
        """
        policy = as_policy(policy, Policy).with_epsilon(self._epsilon)
        return self._run.hand_over(with_consumers(policy, consumers))

    @property
    def counts(self) -> Counts:
        """The counts of events so far. They are confidential: they show that events were hidden."""
        return replace(self._run.counts)

    @property
    def other_transitions(self) -> int:
        """The number of records that were left out because `lifecycle` names another transition."""
        stream = self._run.stream
        return stream.other_transitions if stream else 0

    @property
    def notices(self) -> tuple[str, ...]:
        return tuple(self._run.notices)

    @property
    def warnings(self) -> tuple[str, ...]:
        """The problems so far. Further events may resolve some of them."""
        stream, settings = self._run.stream, self._run.settings
        if not stream:
            return ()
        absent, steps = stream.absent_types, stream.driver.edits.steps
        return (
            *stream.missing_warnings(),
            *(str(each) for each in self._misread if settings.policy.spell(each.type) in absent),
            *self._run.key_warnings,
            *self._sharing_warnings,
            *run_notices(self.mechanism, settings.mechanism, steps, self._run.counts.withheld),
        )

    def save(self) -> SavedState:
        """Return the state as plain data. It is confidential: it has the seed and held events."""
        return self._run.save()

    def restore(self, state: Mapping[str, Any]) -> None:
        """Go on where a filter with the same policy and options was saved."""
        self._run.restore(state)


def run_of(filter: Filter) -> LiveRun:
    """Return a filter's state, which `pac stream` needs to resume another version's output.

    This is no method, since the methods of `Filter` are a promise to users.
    """
    return filter._run
