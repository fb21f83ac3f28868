"""The library's entry points, on pandas DataFrames."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from os import PathLike

import pandas as pd

from pac import registry
from pac.driver.bulk import drive
from pac.driver.changes import Changes
from pac.driver.setup import DEFAULT_DELAY, Setup, Unresolved
from pac.io.log import Log, find_columns
from pac.model.errors import InputError
from pac.model.plugin import Mechanism
from pac.model.policy import Policy
from pac.notices import about_release
from pac.score import Evaluator, Score, count_matches

PolicyLike = Policy | Mapping[str, object] | str | PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Release:
    """A protected table. Only `events` is fit to share: the rest tells what was hidden."""

    events: pd.DataFrame
    mechanism: str
    changes: Changes
    score: Score
    notices: tuple[str, ...]


def match(events: pd.DataFrame, policy: PolicyLike) -> dict[str, int]:
    """Count the matches of each of the policy's patterns, public ones first."""
    log = Log.read(events, _as_policy(policy))
    return count_matches(log.stream, log.policy)


def protect(
    events: pd.DataFrame,
    policy: PolicyLike,
    *,
    mechanism: str | Mechanism | None = None,
    params: Mapping[str, object] | None = None,
    epsilon: str | float | timedelta | None = None,
    delay: str | float | timedelta = DEFAULT_DELAY,
    seed: int | None = None,
    history: pd.DataFrame | None = None,
    unresolved: Unresolved = "drop",
    keep: Iterable[str] = (),
    keep_all: bool = False,
) -> Release:
    """Hide the policy's private patterns.

    Args:
        mechanism: a name, or `module:object`. By default `reorder-graph` if there is an epsilon,
            else `suppress-window`.
        params: the mechanism's own parameters, such as `{"solver": "glpk"}`.
        epsilon: the largest shift of any event, in place of the policy's.
        delay: the look-ahead past a closing window: a percentage, a span, or "all".
        seed: makes a random mechanism repeatable. By default it comes from the system.
        history: the events that a mechanism learns from. By default, the input.
        unresolved: "reveal" turns the release gate off, so that private matches can get out.
        keep: columns to release beside those that the policy uses.
        keep_all: release every column.
    """
    policy = _as_policy(policy)
    log = Log.read(events, policy, epsilon=epsilon)
    asked = find_columns(events, [keep] if isinstance(keep, str) else keep or (), "keep")
    kept = events.columns.isin([*log.used_columns, *asked]) | keep_all
    name, method = _choose(mechanism, may_shift=epsilon is not None or bool(policy.epsilon))
    clock = log.times.clock
    setup = Setup.build(
        log.policy,
        method,
        log.stream if history is None else Log.read(history, policy).stream_in(clock),
        clock=clock,
        delay=delay,
        unresolved=unresolved,
        seed=secrets.randbits(128) if seed is None else seed,
        params=params,
    )
    outcome = drive(log.stream, setup)
    score = Evaluator(log.stream, log.policy).score(outcome.release)
    changes = Changes.of(log.stream, outcome, log.policy)
    left_out = list(map(str, events.columns[~kept]))
    return Release(
        events=log.released_table(outcome.release, kept),
        mechanism=name,
        changes=changes,
        score=score,
        notices=tuple(about_release(log, method, changes, score, left_out)),
    )


def _as_policy(policy: PolicyLike) -> Policy:
    return Policy.load(policy) if isinstance(policy, str | PathLike) else Policy.from_dict(policy)


def _choose(mechanism: object, *, may_shift: bool) -> tuple[str, Mechanism]:
    if mechanism is None:
        mechanism = "reorder-graph" if may_shift else "suppress-window"
    if isinstance(mechanism, str):
        name, method = mechanism, registry.mechanisms.load(mechanism)
    else:
        method = registry.mechanisms.checked(mechanism, repr(mechanism))
        name = getattr(method.build, "__name__", "the mechanism")
    if method.shifts and not may_shift:
        raise InputError(
            f"{name} shifts events, so it needs an epsilon, in the policy or as an option"
        )
    return name, method
