"""Read all parts once, and gather what the mechanism and the checks need to know of the whole."""

from collections import Counter
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from pac.io.cells import text_of, written_text
from pac.io.log import Log, Reading
from pac.io.release_table import CaseEvidence
from pac.model.errors import InputError
from pac.model.stream import Ints
from pac.spark.batch.cells import to_pandas
from pac.spark.batch.columns import Columns
from pac.spark.batch.kinds import combined
from pac.spark.batch.ranges import Ranges, SortedRows
from pac.spark.batch.reading import Examples, Reader, by_row, distinct_types, without_places

if TYPE_CHECKING:
    from pac.spark.batch.parts import SparkParts

SAMPLE_EVENTS = 1_000_000
"""The driver takes a log of up to so many events whole, and about so many of a larger one."""
_MOST_VALUES = 1_000
"""A part shows so many of the values in a column that a rule tests."""
_MOST_SKIPS = 5


class _Findings(NamedTuple):
    """What one part shows."""

    events: int
    first: int | None
    last: int | None
    type_names: tuple[str, ...]
    representatives: pa.Table
    """A row of each type and transition, and of each value that a rule tests."""
    case_evidence: list[CaseEvidence]
    """One for each kept column."""
    skips: tuple[tuple[int, str], ...]
    other_transitions: Counter[str]
    place_sample: pa.Table


@dataclass(frozen=True, kw_only=True)
class Survey:
    reader: Reader
    reading: Reading
    sizes: dict[int, int]
    """The number of events in each part."""
    period: tuple[int, int]
    """The first and the last tick."""
    sample: Log
    """All events of some keys. Which keys those are does not depend on the split into parts."""
    overview: Log
    """The sample, and further rows, so that each type of the log occurs."""
    spread_columns: list[str]
    """The kept columns that are case attributes."""
    ids: "SparkParts[Ints]"
    """The id that each event has in the whole log, in the order of its id in its part."""

    @classmethod
    def of(
        cls, tables: "SparkParts[pa.Table]", columns: Columns, rows: int, *, skip_bad_rows: bool
    ) -> Self:
        examples = tables.map(lambda table: Examples.of(table, columns)).collect()
        reader = Reader(columns, Examples.merged(examples, columns), skip_bad_rows)
        blank, range_rows = reader.read_examples(), max(1, rows // tables.count)
        way = _way_of_reading(blank)
        read = tables.map(lambda table: _read(table, reader, way, range_rows)).cached()
        by_number = read.map(itemgetter(0)).by_number()
        found = list(by_number.values())

        events = sum(part.events for part in found)
        sample_rows, share = _sample(tables, columns, events)
        sample = overview = reader.read(sample_rows)
        if share < 1:
            further = pa.concat_tables(part.representatives for part in found)
            further = further.filter(_key_draws(further, columns) >= share)
            overview = reader.read(pa.concat_tables([sample_rows, further]), whole_keys=False)
        names = [*sample.stream.type_names, *sorted(n for part in found for n in part.type_names)]
        evidence = zip(columns.kept, *(part.case_evidence for part in found), strict=True)
        ticks = [tick for part in found for tick in (part.first, part.last) if tick is not None]
        ranges = Ranges.of((part.place_sample for part in found), range_rows)
        return cls(
            reader=replace(reader, type_names=distinct_types(names, sample)),
            reading=_whole_reading(blank, found, columns),
            sizes={number: part.events for number, part in by_number.items()},
            period=(min(ticks, default=0), max(ticks, default=0)),
            sample=sample,
            overview=overview,
            spread_columns=[
                name
                for name, *parts in evidence
                if CaseEvidence(*np.sum(parts, axis=0)).calls_for_spreading(name)
            ],
            ids=ranges.rank(read.map(itemgetter(1))),
        )

    @property
    def is_sampled(self) -> bool:
        return len(self.sample.stream) < self.reading.rows


def _way_of_reading(log: Log) -> object:
    return log.times.clock, dict(log.settings), log.ends and log.ends.times.clock


def _read(
    table: pa.Table, reader: Reader, way: object, range_rows: int
) -> tuple[_Findings, SortedRows]:
    log = reader.read(table)
    if _way_of_reading(log) != way:
        raise InputError(
            "the parts of this log would be read with different ticks, zones or decimal marks; "
            "leave out its bad rows first, or set `tick`, `timezone` and `decimal`"
        )
    stream, places = log.stream, SortedRows(reader.places(table, log))
    first, last = (int(f(stream.time)) if len(stream) else None for f in (np.min, np.max))
    findings = _Findings(
        events=len(stream),
        first=first,
        last=last,
        type_names=stream.type_names,
        representatives=table.take(log.table.index.to_numpy()[_representatives(log, reader)]),
        case_evidence=[CaseEvidence.of(log, log.table[name]) for name in reader.columns.kept],
        skips=log.skips,
        other_transitions=Counter(log.other_transitions),
        place_sample=places.sample(range_rows),
    )
    return findings, places


def _representatives(log: Log, reader: Reader) -> Ints:
    columns = reader.columns

    def first_rows(names: list[str]) -> Ints:
        cells = (pd.factorize(written_text(log.table[name]))[0] for name in names)
        return np.unique(combined(by_row(log, log.stream.type), *cells), return_index=True)[1]

    types = first_rows([*log.roles.type, *filter(None, [columns.transition])])
    values = (first_rows([name])[:_MOST_VALUES] for name in columns.tested)
    return np.unique(np.concatenate([types, *values]))


def _key_draws(table: pa.Table, columns: Columns) -> np.ndarray:
    """Return a number from 0 to below 1 for each row, which follows from its key alone."""
    if not (names := columns.roles.key):
        return np.zeros(len(table))
    codes, keys = pd.factorize(text_of(to_pandas(table.select(names)), names))
    return np.asarray((pd.util.hash_array(keys.to_numpy(object)) >> 11)[codes] / 2**53)


def _sample(
    tables: "SparkParts[pa.Table]", columns: Columns, events: int
) -> tuple[pa.Table, float]:
    """Return the rows of some share of the keys, and that share."""

    def rows_below(share: float) -> pa.Table:
        parts = tables.map(lambda table: table.filter(_key_draws(table, columns) < share))
        return pa.concat_tables(parts.collect())

    share = SAMPLE_EVENTS / max(1, events)
    while not len(rows := rows_below(share)) and share < 1:
        share *= 2
    return rows, share


def _whole_reading(blank: Log, found: list[_Findings], columns: Columns) -> Reading:
    """Add up the parts' counts. Each part has skipped the examples' bad rows too."""
    of_examples = sum(count for count, _ in blank.skips)
    skipped = sum(sum(count for count, _ in part.skips) - of_examples for part in found)
    faults = sorted({without_places(fault) for part in found for _, fault in part.skips})
    reading = replace(
        blank,
        roles=columns.roles,
        skips=tuple((0, fault) for fault in faults[:_MOST_SKIPS]),
        other_transitions=sum((part.other_transitions for part in found), Counter()),
    ).reading
    return replace(reading, rows=sum(part.events for part in found), skipped=skipped)
