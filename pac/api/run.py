"""Read a table and run a mechanism over it, for `protect` and `audit`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from pac.api.mechanism_setup import (
    choose_mechanism,
    fresh_seed,
    history_notices,
    run_notices,
    with_history_zone,
)
from pac.api.notices import ambiguous_time_notices, fixed_value_notices
from pac.api.whole_log import refuse_unfit_options, refuse_unfixable_columns
from pac.checks.refusals import refuse_mistakes
from pac.checks.rereading import with_readable_edits
from pac.driver.bulk import Outcome, drive
from pac.driver.config import DriverConfig
from pac.driver.parallel import check_jobs
from pac.gate import admitted
from pac.io.activities import Activities
from pac.io.columns import kept_names
from pac.io.log import Log
from pac.io.release_table import further_columns, spread_case_attributes
from pac.io.times.local import unsettled_rows
from pac.model.choices import Unresolved
from pac.model.errors import InputError
from pac.model.plugin import Mechanism
from pac.model.policy import Policy

if TYPE_CHECKING:
    from pac.ledger.open_ledger import OpenLedger


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The arguments that `protect` and `audit` share. `protect` documents them."""

    mechanism: object
    params: Mapping[str, object] | None
    delay: object
    seed: int | None
    history: pd.DataFrame | None
    unresolved: Unresolved
    keep: Iterable[str]
    keep_all: bool
    skip_bad_rows: bool
    jobs: int

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """Pick the options by name from all the arguments of a call."""
        return cls(**{field.name: arguments[field.name] for field in fields(cls)})

    def reported(self) -> dict[str, object]:
        """Return the options that a report lists."""
        return {
            "params": dict(self.params or {}),
            "delay": str(self.delay),
            "seed": self.seed,
            "unresolved": self.unresolved,
        }


@dataclass(frozen=True, kw_only=True)
class Run:
    """A finished run of a mechanism over a table."""

    mechanism: str
    log: Log
    history: Log
    kept_columns: list[str]
    """The columns to release that the policy does not use."""
    spread_columns: list[str]
    """Those of them that were put on all rows of each key."""
    activities: Activities | None
    """None unless the release shows starts and completions."""
    config: DriverConfig
    outcome: Outcome
    ambiguous_times: int
    """How many events were withheld because their local time would have been in doubt."""

    @classmethod
    def of(
        cls,
        events: pd.DataFrame,
        policy: Policy,
        options: RunOptions,
        ledger: "OpenLedger | None" = None,
    ) -> Self:
        """Read the events, check the policy against them, and run the mechanism and the gate."""
        check_jobs(options.jobs)
        # PuLP keeps an error of its import, and so every frame that led there. This one holds no
        # stream, so those can still be freed.
        name, mechanism = choose_mechanism(options.mechanism, policy)
        return cls._of(name, mechanism, events, policy, options, ledger)

    @classmethod
    def _of(
        cls,
        name: str,
        mechanism: Mechanism,
        events: pd.DataFrame,
        policy: Policy,
        options: RunOptions,
        ledger: "OpenLedger | None",
    ) -> Self:
        if mechanism.whole_log:
            keeps_columns = bool(kept_names(options.keep)) or options.keep_all
            refuse_unfit_options(name, keeps_columns=keeps_columns, has_ledger=bool(ledger))
        read = partial(Log.read, skip_bad_rows=options.skip_bad_rows)
        log = ledger.read(partial(read, events)) if ledger else read(events, policy)
        refuse_mistakes(log, policy)
        if mechanism.whole_log:
            refuse_unfixable_columns(name, log)
        kept_columns = further_columns(log, options.keep, options.keep_all)
        log, spread_columns = spread_case_attributes(log, kept_columns)
        history = log if options.history is None else read(options.history, policy)
        activities = Activities.of(log, policy, among=[*log.used_columns, *kept_columns])
        config = configure(mechanism, log, history, activities, options)
        config = with_readable_edits(config, policy, log.roles)
        if ledger:
            driven = ledger.drive(log, config, options.jobs)
        else:
            driven = drive(log.stream, config, jobs=options.jobs)
        if ledger and activities and activities.are_reversed_in(driven.release):
            raise InputError(
                "the ledger's earlier releases had no transitions, and put some completions before "
                "their starts, which would now show; go on leaving that column out"
            )
        outcome = without_ambiguous_times(driven, config) if log.times.is_local else driven
        return cls(
            mechanism=name,
            log=log,
            history=history,
            kept_columns=kept_columns,
            spread_columns=spread_columns,
            activities=activities,
            config=config,
            outcome=outcome,
            ambiguous_times=len(driven.release) - len(outcome.release),
        )

    @property
    def columns(self) -> list[str]:
        """The columns that are released."""
        return [*self.log.used_columns, *self.kept_columns]

    def notices(self, *, is_optimal: bool = False) -> Iterator[str]:
        """Yield the run's notices. A simpler plan needs none if it is proved the best."""
        edits, log = self.outcome.edits, self.log
        steps = {**edits.steps, "fallback": 0} if is_optimal else edits.steps
        yield from run_notices(self.mechanism, self.config.mechanism, steps, len(edits.withheld))
        if log_edit := self.outcome.log_edit:
            yield from log_edit.notices
            yield from fixed_value_notices(log)
        if self.history is not log:
            occurring = log.policy.sensitive_types & {*log.stream.type_names}
            yield from history_notices(self.history, occurring)
        yield from ambiguous_time_notices(self.ambiguous_times)


def configure(
    mechanism: Mechanism, log: Log, history: Log, activities: Activities | None, options: RunOptions
) -> DriverConfig:
    """Build the mechanism from its history, and draw a seed if the options have none."""
    policy = log.policy.keeping_order(activities.causal) if activities else log.policy
    return DriverConfig.build(
        with_history_zone(history, policy),
        mechanism,
        history.stream_in(log.times.clock),
        clock=log.times.clock,
        delay=options.delay,
        unresolved=options.unresolved,
        seed=fresh_seed() if options.seed is None else options.seed,
        params=options.params,
    )


def without_ambiguous_times(outcome: Outcome, config: DriverConfig) -> Outcome:
    """Withhold the events whose local time occurs twice, when the clocks go back.

    A reader could place such an event an hour off, and so complete a private match.
    """
    release, withheld = outcome.release, list(outcome.edits.withheld)
    while calendar := config.policy.declared_calendar:
        passed = ~unsettled_rows(release, calendar)
        if passed.all():
            break
        if config.gate:
            # Removing an event moves the later count windows, so the gate must look again.
            passed[passed] = admitted(release.take(passed), config.policy)
        withheld += release.id[~passed].tolist()
        release = release.take(passed)
    return replace(outcome, release=release, edits=replace(outcome.edits, withheld=withheld))
