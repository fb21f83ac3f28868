"""Collect the warnings and the notices of a run over parts."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from pac.api import notices as wording
from pac.api.mechanism_setup import history_notices, run_notices
from pac.api.whole_log import (
    window_advice,
)
from pac.checks.certificate import Certificate
from pac.checks.doubt_words import OUTSIDE_THE_DOUBT, gaps
from pac.checks.keys import guessed_key_warnings
from pac.checks.review import Review
from pac.driver.config import DriverConfig
from pac.io.log import Log
from pac.io.release_table import spread_case_attributes
from pac.model.whole_log import LogEdit
from pac.proof import why_no_proof
from pac.score import count_matches
from pac.spark.batch.cells import to_pandas
from pac.spark.batch.request import Request
from pac.spark.batch.survey import Survey
from pac.spark.batch.totals import Totals

_ONCE = "release these rows only once, or again with the same seed: two releases show the edits"
_JOINT = "`events` is the joint release of all consumers; give each only its own, from `consumers`"


def findings(
    name: str,
    request: Request,
    survey: Survey,
    history: Log | None,
    config: DriverConfig,
    totals: Totals,
    certificate: Certificate | None,
    log_edit: LogEdit | None,
) -> tuple[list[str], list[str]]:
    """Return the warnings and the notices."""
    policy, columns, log, changes = request.policy, request.columns, survey.overview, totals.changes
    log, _ = spread_case_attributes(log, survey.spread_columns, are_known=True)
    matches = count_matches(log.stream, log.policy)
    review = Review.of(log, columns.policy, columns.kept, matches, within_epsilon=not log_edit)
    # Only the first rows have the columns that could have been the key.
    warnings = [*guessed_key_warnings(replace(log, table=to_pandas(request.head)), policy)]
    warnings += [*review.warnings, *request.sharing.warnings, *_order_warnings(request)]
    notices = [*_sample_notices(survey, config, history), *review.notices, *request.sharing.notices]
    if certificate:
        warnings += gaps(certificate)
        notices.append(OUTSIDE_THE_DOUBT[certificate.unit])
        notices += window_advice(changes.events, certificate, totals.score.qos)
    else:
        warnings += wording.visible_edit_warnings(
            policy,
            columns.kept,
            left_alone=totals.left_alone,
            added=totals.released_additions,
            retyped=changes.retyped,
        )
        notices += [_ONCE] if totals.by_type or changes.added else []
        notices += wording.outside_period_notices(changes.events, totals.outside_period)
    warnings += wording.exposure_warnings(totals.score)
    notices += [_JOINT] if policy.consumers else []
    if reason := why_no_proof(config):
        notices.append(f"{name} gives no proof, since {reason}")
    is_optimal = totals.proof and totals.proof.optimal
    steps = {**changes.steps, "fallback": 0} if is_optimal else changes.steps
    notices += run_notices(name, config.mechanism, steps, changes.withheld)
    if log_edit:
        notices += [*log_edit.notices, *wording.fixed_value_notices(log)]
    elif request.options.jobs > 1:
        notices.append(f"jobs has no effect on {name}, since the executors share the keys")
    if history or (survey.is_sampled and config.mechanism.learns):
        occurring = log.policy.sensitive_types & {*survey.reader.type_names}
        notices += history_notices(history or survey.sample, occurring)
    notices += wording.ambiguous_time_notices(totals.ambiguous_times)
    notices += wording.respelling_notices(totals.respelt)
    released = [*log.used_columns, *columns.kept]
    notices += wording.column_notices(request.head.column_names, released, survey.spread_columns)
    return warnings, notices


def _order_warnings(request: Request) -> Iterator[str]:
    if (order := request.columns.order) and pa.types.is_string(request.head[order].type):
        numbers = pd.to_numeric(request.head[order].to_pandas(), errors="coerce")
        if len(numbers) and numbers.notna().all():
            yield f"order: {order!r} holds text, in which 10 comes before 9; cast it to a number"


def _sample_notices(survey: Survey, config: DriverConfig, history: Log | None) -> Iterator[str]:
    if survey.is_sampled:
        learnt = config.mechanism.learns and not history
        yield (
            f"the checks of the policy {'and what the mechanism learns ' if learnt else ''}rest on "
            f"a sample of whole keys, with {len(survey.sample.stream):,} of the events"
        )
