"""Protect one part, with the mechanism and the gate that `pac.protect` uses."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from pac.api.notices import count_outside
from pac.api.run import without_ambiguous_times
from pac.api.whole_log import read_back
from pac.checks.certificate import Observation
from pac.checks.faces import observe_tables
from pac.checks.rereading import same_types_check
from pac.consumers.pseudonyms import Pseudonyms
from pac.consumers.tables import prepare_parts
from pac.driver.bulk import Outcome, drive
from pac.driver.changes import Changes, changes_by_type
from pac.driver.config import DriverConfig
from pac.io.activities import Activities
from pac.io.fixed_table import fixed_table
from pac.io.log import Log
from pac.io.release_table import release_table, spread_case_attributes
from pac.model.policy import Policy
from pac.model.stream import Ints, Stream
from pac.model.whole_log import LogEdit
from pac.proof import needs_second_run, prove
from pac.score import Evaluator
from pac.spark.batch.cells import to_arrow
from pac.spark.batch.ranges import SortedRows
from pac.spark.batch.reading import Reader
from pac.spark.batch.totals import Totals

JOINT = None
"""Stands for the joint release, among the names of the consumers."""
_TIME, _KEY = "\0time", "\0key"


class OutputSummary(NamedTuple):
    """What the driver needs to know of some released rows."""

    schema: pa.Schema
    rows: int
    sample: pa.Table


class PartSummary(NamedTuple):
    totals: Totals
    outputs: dict[str | None, OutputSummary]
    observation: Observation | None
    log_edit: LogEdit | None
    """The answer of a mechanism that decides the whole log, without its events."""


class PartRelease(NamedTuple):
    summary: PartSummary
    outputs: dict[str | None, SortedRows]
    """The joint release, and each consumer's rows."""


@dataclass(frozen=True, kw_only=True)
class Editor:
    """All that is settled once. Each task gets a copy, with the mechanism already built."""

    reader: Reader
    policy: Policy
    config: DriverConfig
    pseudonyms: Pseudonyms
    spread_columns: list[str]
    period: tuple[int, int]
    shows_activities: bool
    range_rows: int
    proves_twice: bool = False
    """Whether to make a proof even if that takes a second run of the mechanism."""

    def by_steps(self, rows: pa.Table, ids: Ints) -> PartRelease:
        """Protect a part whose events have these ids in the whole log."""
        log = self.reader.read(rows)
        log, _ = spread_case_attributes(log, self.spread_columns, are_known=True)
        # A step's random choices follow from the ids. But scoring makes a table with a place for
        # each id up to the largest, so it gets the part's own.
        driven = drive(replace(log.stream, id=ids[log.stream.id]), self.config)
        return self._finish(log, _with_own_ids(driven, ids), rows.schema)

    def by_edit(self, rows: pa.Table, edit: LogEdit, models: pa.Table) -> PartRelease:
        """Check and apply a part's share of an edit of the whole log.

        `models` has the row that is written for each type.
        """
        log = self.reader.read(rows)
        driven = drive(log.stream, replace(self.config, decide=lambda _: edit))  # type: ignore[arg-type, return-value]
        return self._finish(log, driven, rows.schema, self.reader.read_by_type(models))

    def _finish(
        self, log: Log, driven: Outcome, like: pa.Schema, models: Log | None = None
    ) -> PartRelease:
        config, columns, stream = self.config, self.reader.columns, log.stream
        outcome = without_ambiguous_times(driven, config) if log.times.is_local else driven
        release, observation, respelt = outcome.release, None, 0
        if models:
            table = fixed_table(log, release, models)
            observation = observe_tables(log, read_back(table, log, self.policy), is_part=True)
        else:
            table, respelt = release_table(log, release, [*log.used_columns, *columns.kept])
            if check := same_types_check(release, log):
                check(table)

        evaluator = Evaluator(stream, config.policy)
        score = evaluator.score(release)
        proves = self.proves_twice or not needs_second_run(config)
        activities = Activities.of(log, columns.policy) if self.shows_activities else None
        table = _with_sort_columns(table, release)
        builders = prepare_parts(log, release, columns.policy, self.pseudonyms)
        consumers = {name: build(table) for name, build in builders.items()}
        totals = Totals(
            score=score,
            consumer_scores={name: part.score for name, part in consumers.items()},
            changes=Changes.of(
                stream, outcome, log.policy, activities.links if activities else None
            ),
            by_type=changes_by_type(stream, outcome, log.times.clock),
            proof=prove(stream, config, outcome, evaluator, score) if proves else None,
            ambiguous_times=len(driven.release) - len(release),
            respelt=respelt,
            left_alone=activities.left_alone(release) if activities else 0,
            released_additions=int((release.id < 0).sum()),
            outside_period=count_outside(release, *self.period),
        )
        tables = [(JOINT, table), *((name, part.events) for name, part in consumers.items())]
        outputs = dict(self._outputs(tables, like))
        summaries = {
            name: OutputSummary(rows.cells.schema, len(rows.by), rows.sample(self.range_rows))
            for name, rows in outputs.items()
        }
        empty = np.empty(0, dtype=np.int64)
        log_edit = outcome.log_edit and replace(
            outcome.log_edit, row=empty, key=empty, type=empty, time=empty
        )
        return PartRelease(PartSummary(totals, summaries, observation, log_edit), outputs)

    def _outputs(
        self, tables: list[tuple[str | None, pd.DataFrame]], like: pa.Schema
    ) -> Iterator[tuple[str | None, SortedRows]]:
        columns = self.reader.columns
        for name, table in tables:
            # The order and the ranges go by the keys that the consumer sees.
            has_pseudonyms = name is not None and columns.policy.consumers[name].pseudonyms
            keys = table[columns.roles.key[0] if has_pseudonyms else _KEY]
            by = pa.table({"time": table[_TIME], "key": pa.array(keys).cast(pa.string())})
            yield name, SortedRows(by, to_arrow(table.drop(columns=[_TIME, _KEY]), like))


def _with_own_ids(outcome: Outcome, ids: Ints) -> Outcome:
    """Replace each id by its place among `ids`. An added event keeps its own."""

    def own(some: object) -> Ints:
        whole = np.asarray(some, dtype=np.int64)
        return np.where(whole < 0, whole, ids.searchsorted(whole))

    release, edits = outcome.release, outcome.edits
    withheld, dropped, retyped = (
        own(list(each)).tolist() for each in (edits.withheld, edits.dropped, edits.retyped)
    )
    edits = replace(edits, withheld=withheld, dropped=dropped, retyped=set(retyped))
    return replace(outcome, release=replace(release, id=own(release.id)), edits=edits)


def _with_sort_columns(table: pd.DataFrame, release: Stream) -> pd.DataFrame:
    order = release.released_order()
    keys = pd.Series(release.key_names, dtype=str).array.take(release.key[order])
    columns: dict[str, Any] = {_TIME: release.time[order], _KEY: keys}
    return table.assign(**columns)
