"""Measure what a release of a table would still give away: `audit`."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from importlib import metadata
from typing import Any

import pandas as pd

from pac.api.checking import SpanLike
from pac.api.method import choose, notices_of, set_up
from pac.api.protecting import CONFIDENTIAL
from pac.attacks.informed import Examination, installed
from pac.attacks.plain_words import Leak, describe
from pac.checks.refusals import refuse_mistakes
from pac.checks.review import reading_warnings
from pac.driver.bulk import drive
from pac.driver.parallel import check_jobs
from pac.driver.setup import DEFAULT_DELAY, Unresolved
from pac.io.log import Log, Reading
from pac.model.plugin import Mechanism
from pac.model.policy import Policy, PolicyLike, as_policy
from pac.score import Evaluator, Score

REPORT_FORMAT = 1
# With fewer windows of either kind, an interval would mean nothing.
_FEWEST = 20


@dataclass(frozen=True, kw_only=True)
class Audit:
    """What attackers who know the mechanism learn from its release."""

    mechanism: str
    reading: Reading
    score: Score
    leaks: Mapping[str, Leak]
    """For each private pattern, a `verdict` and its `reasons` in words."""
    table: pd.DataFrame
    """For each pattern with enough matches, a row for each attack and for the context baseline."""
    warnings: tuple[str, ...]
    notices: tuple[str, ...]

    def report(self) -> dict[str, Any]:
        """As plain values for JSON."""
        return {
            "confidential": CONFIDENTIAL,
            "format": REPORT_FORMAT,
            "version": metadata.version("cep-pac"),
            "mechanism": self.mechanism,
            "qos": self.score.qos,
            "exposed": self.score.exposed,
            "leaks": {name: asdict(leak) for name, leak in self.leaks.items()},
            "table": json.loads(self.table.to_json(orient="records")),
            "warnings": list(self.warnings),
            "notices": list(self.notices),
        }


def audit(
    events: pd.DataFrame,
    policy: PolicyLike,
    *,
    attacks: str | Iterable[str] | None = None,
    mechanism: str | Mechanism | None = None,
    params: Mapping[str, object] | None = None,
    epsilon: SpanLike | None = None,
    delay: SpanLike = DEFAULT_DELAY,
    seed: int | None = None,
    history: pd.DataFrame | None = None,
    unresolved: Unresolved = "drop",
    skip_bad_rows: bool = False,
    jobs: int = 1,
) -> Audit:
    """Protect the events as `protect` would with these options, and attack the release.

    Args:
        attacks: names, or `module:object`. By default, all that are installed.
    """
    check_jobs(jobs)
    policy = as_policy(policy, Policy).with_epsilon(epsilon)
    name, method = choose(mechanism, policy)
    attackers = installed([attacks] if isinstance(attacks, str) else attacks)
    log = Log.read(events, policy, skip_bad_rows=skip_bad_rows)
    refuse_mistakes(log, policy)
    past = log if history is None else Log.read(history, policy, skip_bad_rows=skip_bad_rows)
    examination = Examination(log.stream, log.policy, fewest=_FEWEST)
    setup = set_up(log, method, past, params=params, delay=delay, seed=seed, unresolved=unresolved)
    outcome = drive(log.stream, setup, jobs=jobs)
    table = examination.attack(outcome.release, attackers).table
    score = Evaluator(log.stream, log.policy).score(outcome.release)
    return Audit(
        mechanism=name,
        reading=log.reading,
        score=score,
        leaks={
            pattern: describe(
                secret,
                score.private[pattern].exposed,
                table[table["pattern"] == pattern],
                attackers,
            )
            for pattern, secret in examination.secrets.items()
        },
        table=table,
        warnings=tuple(reading_warnings(log, policy)),
        notices=tuple(notices_of(name, method, log, past, outcome.ledger)),
    )
