"""Protect a log that is held in parts: settle what all parts share, edit each, and add up."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from pac.api.mechanism_setup import choose_mechanism
from pac.api.run import configure
from pac.api.whole_log import (
    refuse_unfixable_columns,
)
from pac.checks.refusals import refuse_mistakes
from pac.checks.rereading import with_readable_edits
from pac.io.activities import Activities
from pac.io.log import Log
from pac.model.errors import InputError
from pac.model.whole_log import DecidesInParts
from pac.proof import Proof, needs_second_run
from pac.spark.batch.cells import common_schema
from pac.spark.batch.editing import JOINT, Editor, PartRelease, PartSummary
from pac.spark.batch.findings import findings
from pac.spark.batch.ranges import Ranges, SortedRows
from pac.spark.batch.release import ConsumerRelease, Release
from pac.spark.batch.request import Request
from pac.spark.batch.survey import Survey
from pac.spark.batch.totals import Totals
from pac.spark.batch.whole_log import certified, edit_in_parts

if TYPE_CHECKING:
    from pac.spark.batch.parts import SparkParts

FILE_ROWS = 500_000
"""About so many released rows make a partition, and so a file."""
_MICROSECOND = Fraction(1, 10**6)


def protect_parts(
    tables: "SparkParts[pa.Table]",
    rows: int,
    request: Request,
    history: Log | None,
    as_frame: "Callable[[SparkParts[pa.Table], pa.Schema], Any]",
) -> Release:
    """Protect tables that have so many `rows` in all. `as_frame` joins the released ones."""
    policy, options, columns = request.policy, request.options, request.columns
    name, mechanism = choose_mechanism(options.mechanism, policy)
    survey = Survey.of(tables, columns, rows, skip_bad_rows=options.skip_bad_rows)
    log = survey.overview
    refuse_mistakes(log, policy)
    _refuse_fine_ticks(log)
    if mechanism.whole_log:
        refuse_unfixable_columns(name, log)
    activities = Activities.of(log, policy, among=[*log.used_columns, *columns.kept])
    config = configure(mechanism, log, history or survey.sample, activities, options)
    if mechanism.whole_log and not isinstance(config.decide, DecidesInParts):
        raise InputError(f"{name} needs the whole log in one process; use pac.protect")
    editor = Editor(
        reader=survey.reader,
        policy=policy,
        config=with_readable_edits(config, policy, log.roles),
        pseudonyms=request.sharing.pseudonyms,
        spread_columns=survey.spread_columns,
        period=survey.period,
        shows_activities=bool(activities),
        range_rows=FILE_ROWS,
    )

    def edit(editor: Editor) -> "SparkParts[PartRelease]":
        if mechanism.whole_log and survey.reading.rows:
            with_events = tables.only(number for number, size in survey.sizes.items() if size)
            return edit_in_parts(with_events, editor, options.jobs)
        return tables.zip(survey.ids).map(lambda part: editor.by_steps(*part))

    def later_proof() -> Proof | None:
        again = edit(replace(editor, proves_twice=True))
        return Totals.of(again.map(attrgetter("summary.totals")).collect()).proof

    released = edit(editor).cached()
    summaries: list[PartSummary] = released.map(attrgetter("summary")).collect()
    totals, log_edit = Totals.of([part.totals for part in summaries]), summaries[0].log_edit
    if log_edit:
        totals = replace(totals, changes=replace(totals.changes, steps={"done": 1}))
    seen = [part.observation for part in summaries if part.observation]
    certificate = certified(seen, config.policy, log_edit.doubt) if seen and log_edit else None
    warnings, notices = findings(
        name, request, survey, history, config, totals, certificate, log_edit
    )

    def events_of(consumer: str | None) -> Any:
        outputs = [part.outputs[consumer] for part in summaries]
        schema = common_schema(
            [each.schema for each in outputs], survey.reader.examples.rows.schema
        )
        ranges = Ranges.of((each.sample for each in outputs), FILE_ROWS)

        def rows_of(part: PartRelease) -> SortedRows:
            by, cells = part.outputs[consumer]
            return SortedRows(by, cells.cast(schema))

        return as_frame(ranges.sort(released.map(rows_of)), schema)

    return Release(
        events=events_of(JOINT),
        policy=policy,
        mechanism=name,
        options=options.reported(),
        reading=survey.reading,
        changes=totals.changes,
        by_type=totals.by_type,
        score=totals.score,
        proof=later_proof if needs_second_run(config) else totals.proof,
        warnings=tuple(warnings),
        notices=tuple(notices),
        certificate=certificate,
        qos_bound=log_edit.qos_bound if log_edit else None,
        consumers={
            consumer: ConsumerRelease(
                events=events_of(consumer),
                released=sum(part.outputs[consumer].rows for part in summaries),
                score=score,
            )
            for consumer, score in totals.consumer_scores.items()
        },
    )


def _refuse_fine_ticks(log: Log) -> None:
    times = [*log.roles.time, *filter(None, [log.roles.end])]
    has_timestamps = any(log.table[name].dtype.kind == "M" for name in times)
    if has_timestamps and len(log.stream) and log.times.clock.tick % _MICROSECOND:
        raise InputError("Spark's timestamps count microseconds, so the `tick` has to as well")
