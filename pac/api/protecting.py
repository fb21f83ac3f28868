"""Hide a policy's private patterns in a table: `protect`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from importlib import metadata
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from pac.api.checking import SpanLike
from pac.api.deferred import Deferred
from pac.api.notices import (
    column_notices,
    count_outside,
    exposure_warnings,
    outside_period_notices,
    respelling_notices,
    visible_edit_warnings,
)
from pac.api.report import CONFIDENTIAL, REPORT_FORMAT
from pac.api.run import Run, RunOptions
from pac.api.sharing import Sharing
from pac.api.whole_log import certified, window_advice
from pac.checks.certificate import Certificate
from pac.checks.doubt_words import OUTSIDE_THE_DOUBT, gaps
from pac.checks.rereading import same_types_check
from pac.checks.review import Review
from pac.consumers.routing import with_consumers
from pac.consumers.tables import ConsumerRelease, prepare_parts
from pac.driver.changes import Changes, TypeChanges, changes_by_type, plain_counts
from pac.io.fixed_table import fixed_table
from pac.io.log import Reading
from pac.io.release_table import ReleasedRows
from pac.model.choices import DEFAULT_DELAY, Unresolved
from pac.model.plugin import Mechanism
from pac.model.policy import Policy, PolicyLike, as_policy
from pac.proof import Proof, needs_second_run, prove, why_no_proof
from pac.score import Evaluator, Score

if TYPE_CHECKING:
    from pac.ledger.open_ledger import OpenLedger

_LEDGER_ADVICE = (
    "if you may release these rows again, use --ledger from the start: two releases show the edits"
)
_TableBuilder = Callable[[], tuple[pd.DataFrame, int]]
"""Returns the released table, and how many of its unshifted times were respelt."""


@dataclass(frozen=True, kw_only=True)
class Release:
    """A protected table. Only `events` is fit to share: the rest tells what was hidden."""

    events: pd.DataFrame
    policy: Policy
    """The policy, with the epsilon that was used."""
    mechanism: str
    options: Mapping[str, object]
    reading: Reading
    changes: Changes
    by_type: Mapping[str, TypeChanges]
    """The changes to each type that was edited."""
    score: Score
    proof: Deferred[Proof | None] = Deferred()  # noqa: RUF009
    """How far the release is from the best possible, if the mechanism proves that. If it takes a
    second run, it is computed when it is first read."""
    warnings: tuple[str, ...]
    notices: tuple[str, ...]
    certificate: Certificate | None = None
    """For `crowd`: the doubt that the checker of `verify` finds in `events`."""
    qos_bound: float | None = None
    """For `crowd`: the QoS of its linear program, before that is rounded to whole units."""
    consumers: Mapping[str, ConsumerRelease] = field(default_factory=dict)
    """Each consumer's part, if the policy has `consumers`. `events` is then the joint release."""

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"proof": self.proof}

    def report(self) -> dict[str, Any]:
        """Return everything except the events, as plain values for JSON."""
        doubt = self.certificate and {"certificate": asdict(self.certificate)}
        parts = {
            name: {"released": self._released_to(name), "score": _plain_score(part.score)}
            for name, part in self.consumers.items()
        }
        return {
            "confidential": CONFIDENTIAL,
            "format": REPORT_FORMAT,
            "version": metadata.version("cep-pac"),
            "mechanism": self.mechanism,
            "options": dict(self.options),
            "policy": self.policy.to_dict(),
            "reading": asdict(self.reading),
            "columns": list(map(str, self.events.columns)),
            "changes": plain_counts(self.changes, self.policy),
            "by_type": {type: plain_counts(n, self.policy) for type, n in self.by_type.items()},
            "score": _plain_score(self.score),
            **({"consumers": parts} if parts else {}),
            "proof": self.proof and {"optimal": self.proof.optimal, **asdict(self.proof)},
            **(doubt | {"qos_bound": self.qos_bound} if doubt else {}),
            "warnings": list(self.warnings),
            "notices": list(self.notices),
        }

    def _released_to(self, consumer: str) -> int:
        return len(self.consumers[consumer].events)


def _plain_score(score: Score) -> dict[str, Any]:
    totals = ("qos", "exposed", "utility", "tp", "fp", "fn")
    return {name: getattr(score, name) for name in totals} | asdict(score)


def protect(
    events: pd.DataFrame,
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
    jobs: int = 1,
    ledger: str | PathLike[str] | None = None,
    consumers: Iterable[str] | None = None,
    pseudonym_key: str | None = None,
) -> Release:
    """Hide the policy's private patterns.

    Args:
        mechanism: a name, or `module:object`. By default `stealth` if there is an epsilon,
            else `suppress-window`.
        params: the mechanism's own parameters, such as `{"doubt": 0.8}` for `crowd`.
        epsilon: the largest shift of any event, in place of the policy's.
        delay: the look-ahead past a closing window: a percentage, a span, or "all".
        seed: makes a random mechanism repeatable. By default it comes from the system.
        history: the events that a mechanism learns from. By default, the input.
        unresolved: "reveal" turns the release gate off, so that private matches can get out.
        keep: columns to release beside those that the policy uses.
        keep_all: release every column.
        skip_bad_rows: leave out the rows that cannot be read, and count them.
        jobs: how many processes share the keys. The release is the same for any number.
        ledger: a confidential file that records what was released of this log, so that no later
            release contradicts it. The first run creates it, and every run updates it.
        consumers: those of the policy's `consumers` whose parts are wanted. By default, all.
        pseudonym_key: a secret key from `keygen`, which keeps the pseudonyms the same from run to
            run. By default they come from the seed.
    """
    options = RunOptions.from_arguments(locals())
    for_all = as_policy(policy, Policy).with_epsilon(epsilon)
    policy = with_consumers(for_all, consumers)
    sharing = Sharing.of(
        policy,
        for_all,
        pseudonym_key,
        seed,
        keeps_columns=bool(keep or keep_all),
        has_ledger=bool(ledger),
    )
    prepare = partial(_prepare_release, policy=policy, options=options, sharing=sharing)
    if ledger is None:
        return prepare(Run.of(events, policy, options), ledger=None)()
    from pac.ledger.file import locked
    from pac.ledger.open_ledger import OpenLedger

    with locked(Path(ledger)):
        open_ledger = OpenLedger(Path(ledger), policy)
        run = Run.of(events, policy, options, open_ledger)
        release = prepare(run, ledger=open_ledger)()
        open_ledger.save(run.log, run.outcome)
    return release


def _prepare_release(
    run: Run, policy: Policy, options: RunOptions, sharing: Sharing, ledger: "OpenLedger | None"
) -> Callable[[], Release]:
    """Score a run and collect its warnings and notices. Return a function that adds its table.

    That function does not hold the run, whose streams take as much memory as the table.
    """
    log, outcome, stream = run.log, run.outcome, run.log.stream
    # The bound assumes that every row may be edited, and rows that were released before may not.
    score, proof = _score_and_prove(
        run, options.jobs, proving=not (ledger and ledger.has_earlier_rows)
    )
    links = run.activities.links if run.activities else None
    changes = Changes.of(stream, outcome, log.policy, links)
    by_type = changes_by_type(stream, outcome, log.times.clock)
    part_builders = prepare_parts(log, outcome.release, policy, sharing.pseudonyms)
    outcome.release.forget_indexes()
    matches = {name: part.found for name, part in score.private.items()}
    log_edit = outcome.log_edit
    review = Review.of(log, policy, run.kept_columns, matches, within_epsilon=not log_edit)
    stream.forget_indexes()
    build_table, certificate = _prepare_table(run, policy)

    leaks = gaps(certificate) if certificate else _visible_edit_warnings(run, policy, changes)
    warnings, notices = [*review.warnings, *leaks, *sharing.warnings], list(review.notices)
    if certificate:
        notices.append(OUTSIDE_THE_DOUBT[certificate.unit])
        notices += window_advice(len(stream), certificate, score.qos)
    elif ledger:
        warnings += ledger.warnings
        notices += ledger.notices
    elif (by_type or changes.added) and not run.config.may_retype:
        notices.append(_LEDGER_ADVICE)
    notices += sharing.notices
    if reason := why_no_proof(run.config):
        notices.append(f"{run.mechanism} gives no proof, since {reason}")
    notices += run.notices(is_optimal=isinstance(proof, Proof) and proof.optimal)
    if len(stream) and not log_edit:
        outside = count_outside(outcome.release, stream.time.min(), stream.time.max())
        notices += outside_period_notices(len(stream), outside)
    of_columns = list(column_notices(log.table.columns, run.columns, run.spread_columns))
    warnings += exposure_warnings(score)
    release = partial(
        Release,
        policy=policy,
        mechanism=run.mechanism,
        options=options.reported(),
        reading=log.reading,
        changes=changes,
        by_type=by_type,
        score=score,
        proof=proof,
        warnings=tuple(warnings),
        certificate=certificate,
        qos_bound=log_edit.qos_bound if log_edit else None,
    )

    def with_table() -> Release:
        table, respelt = build_table()
        parts = {name: build(table) for name, build in part_builders.items()}
        return release(
            events=table,
            consumers=parts,
            notices=(*notices, *respelling_notices(respelt), *of_columns),
        )

    return with_table


def _prepare_table(run: Run, policy: Policy) -> tuple[_TableBuilder, Certificate | None]:
    """Return a function that builds the released table, and that table's doubt if it has one."""
    log, release, columns = run.log, run.outcome.release, run.columns
    if log_edit := run.outcome.log_edit:
        fixed = fixed_table(log, release)
        return lambda: (fixed, 0), certified(fixed, log, policy, log_edit.doubt)
    rows, check = ReleasedRows.of(log, release), same_types_check(release, log)

    def build() -> tuple[pd.DataFrame, int]:
        table, respelt = rows.table(columns)
        if check:
            check(table)
        return table, respelt

    return build, None


def _score_and_prove(
    run: Run, jobs: int, *, proving: bool
) -> tuple[Score, Proof | Callable[[], Proof | None] | None]:
    """Return the score, and the proof or, if that would take long, a function that makes it."""
    stream, config, outcome = run.log.stream, run.config, run.outcome
    evaluator = Evaluator(stream, config.policy)
    score = evaluator.score(outcome.release)
    if not proving:
        return score, None
    if not needs_second_run(config):
        return score, prove(stream, config, outcome, evaluator, score)
    # The evaluator is large, so it is not kept for a proof that nobody may read.
    return score, lambda: prove(
        stream, config, outcome, Evaluator(stream, config.policy), score, jobs=jobs
    )


def _visible_edit_warnings(run: Run, policy: Policy, changes: Changes) -> Iterator[str]:
    release = run.outcome.release
    return visible_edit_warnings(
        policy,
        run.kept_columns,
        left_alone=run.activities.left_alone(release) if run.activities else 0,
        added=int((release.id < 0).sum()),
        retyped=changes.retyped,
    )
