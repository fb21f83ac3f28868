"""Run `crowd` on parts: each groups its own units, and the driver chooses all faces at once."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
import pyarrow as pa

from pac.api.whole_log import with_required_doubt
from pac.checks.certificate import Certificate, Observation, certificate_of
from pac.driver.parallel import in_parallel
from pac.io.fixed_table import fixed_cells, row_of_each_type
from pac.model.stream import Ints
from pac.model.tick_policy import TickPolicy
from pac.model.whole_log import DecidesInParts, LogEdit, LogPart
from pac.spark.batch.editing import Editor, PartRelease
from pac.spark.batch.kinds import combined
from pac.spark.batch.ranges import sorted_order
from pac.spark.batch.reading import Reader

if TYPE_CHECKING:
    from pac.spark.batch.parts import SparkParts


class _Contents(NamedTuple):
    """What the driver needs of a part, to number the keys and to choose each type's row."""

    first_rows: pa.Table
    """What sorts the first row of each key."""
    distinct_rows: pa.Table
    """A row for each combination of a type, its fixed cells and a duration."""
    counts: Ints
    """How many rows have each of those."""


def edit_in_parts(
    tables: "SparkParts[pa.Table]", editor: Editor, jobs: int
) -> "SparkParts[PartRelease]":
    """Protect parts that all have events, with a mechanism that `DecidesInParts`."""
    reader, config = editor.reader, editor.config
    contents = tables.map(partial(_contents, reader)).by_number()
    key_numbers, models = _key_numbers(contents), _models(reader, list(contents.values()))
    streams = tables.map_numbered(
        lambda number, rows: LogPart(reader.read(rows).stream, key_numbers[number])
    )
    decide = cast(DecidesInParts, config.decide)
    edits = decide.in_parts(streams.cached(), config.seed, partial(in_parallel, jobs=jobs))

    def release(number: int, part: tuple[pa.Table, LogEdit]) -> PartRelease:
        done = editor.by_edit(*part, models)
        seen = done.summary.observation
        assert seen is not None
        seen = seen._replace(key=key_numbers[number][seen.key])
        return done._replace(summary=done.summary._replace(observation=seen))

    return tables.zip(cast("SparkParts[LogEdit]", edits)).map_numbered(release)


def certified(parts: list[Observation], policy: TickPolicy, doubt: float) -> Certificate:
    """Compute the doubt over all parts, and fail unless it is the one that was meant."""
    key, faces = np.concatenate([p.key for p in parts]), [face for p in parts for face in p.faces]
    order = np.argsort(key, kind="stable")
    holds = {name: np.concatenate([p.holds[name] for p in parts])[order] for name in parts[0].holds}
    stray_rows = sum(part.stray_rows for part in parts)
    seen = Observation(key[order], [faces[unit] for unit in order.tolist()], holds, stray_rows)
    return with_required_doubt(certificate_of(seen, policy), doubt)


def _contents(reader: Reader, rows: pa.Table) -> _Contents:
    log = reader.read(rows)
    stream, labels = log.stream, log.table.index.to_numpy()
    of_event, same, durations = fixed_cells(log)
    first_rows = np.minimum.reduceat(of_event, stream.key_bounds[:-1])
    places = reader.places(rows, log).take(np.argsort(log.row_of_id)[first_rows])
    by = [name for name in ("order", "time", "key") if name in places.column_names]
    kinds = combined(same, np.nan_to_num(durations, nan=np.inf))
    _, firsts, counts = np.unique(kinds, return_index=True, return_counts=True)
    return _Contents(places.select(by), rows.take(labels[of_event[firsts]]), counts)


def _key_numbers(contents: dict[int, _Contents]) -> dict[int, Ints]:
    """Number the keys as one process does: by their first rows."""
    firsts = [part.first_rows for part in contents.values()]
    numbers = np.argsort(sorted_order(pa.concat_tables(firsts)))
    each = np.split(numbers, np.cumsum(list(map(len, firsts)))[:-1])
    return dict(zip(contents, each, strict=True))


def _models(reader: Reader, contents: list[_Contents]) -> pa.Table:
    rows = pa.concat_tables(part.distinct_rows for part in contents)
    log = reader.read(rows, whole_keys=False)
    labels = log.table.index.to_numpy()
    counts = np.concatenate([part.counts for part in contents])[labels]
    return rows.take(labels[row_of_each_type(log, counts)])
