"""Read a released table as `certify` needs it: in its input's ticks, with all that a row shows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from pac.checks.certificate import Certificate, Observation, certificate_of, observe
from pac.io.cells import as_text, plain_text, text_of, written_text
from pac.io.columns import XES_KEY, XES_TIME
from pac.io.log import Log
from pac.io.table import table_error
from pac.model.stream import Stream


def certify_tables(original: Log, release: Log) -> Certificate:
    """Compute the doubt of a released table. Both tables have to be read with the same tick."""
    return certificate_of(observe_tables(original, release), original.policy)


def observe_tables(original: Log, release: Log, *, is_part: bool = False) -> Observation:
    """Find the faces. If the log `is_part` of a larger one, they are written as in every part."""
    seen = observe(original.stream, _as_shown(release, original, is_part), original.policy)
    unread = release.reading.skipped + release.reading.other_transitions
    return seen._replace(stray_rows=seen.stray_rows + unread)


def irregularities(release: Log) -> Iterator[str]:
    """Warn of what a table shows beside its faces, and in which `protect` would not vary."""
    table, stream, found = release.table, release.stream, []
    if not len(stream):
        return
    spelt = release.times.spell(release.times.ticks)
    texts = (name for name in spelt if isinstance(table[name].dtype, pd.StringDtype))
    if any((table[name].to_numpy() != spelt[name].to_numpy()).any() for name in texts):
        found.append("times in several layouts")
    for cells in (table[name] for name in release.roles.key):
        if (as_text(cells) != written_text(cells)).any() or "mixed" in infer_dtype(cells):
            found.append("keys that are not all written alike")
    order = stream.released_order()
    first_rows = pd.Series(release.row_of_id[stream.id[order]]).groupby(
        stream.key[order], sort=False
    )
    if not first_rows.min().is_monotonic_increasing:
        found.append("keys that do not appear in the order of their first times and names")
    for what in dict.fromkeys(found):
        yield f"the release has {what}; the doubt does not cover what that may tell"


def _as_shown(release: Log, original: Log, is_part: bool) -> Stream:
    """Return the release with the input's keys, and with a type for all that a row shows.

    That is its cells as they are written, and its place among its unit's rows in the file.
    """
    stream, names = release.stream, original.stream.key_names
    keys = pd.Index(names, dtype=object).get_indexer(pd.Index(stream.key_names, dtype=object))
    if (keys < 0).any():
        raise table_error(
            release.table,
            f"the input has no key {stream.key_names[keys.argmin()][:60]!r}, so this is not its "
            "release; the doubt needs the whole input, read with the same key column",
        )
    rows, ends = release.row_of_id[stream.id], release.ends
    cells: list[NDArray[Any]] = [
        as_text(each).fillna("").to_numpy() for _, each in _other_columns(release).items()
    ]
    if ends:
        cells.append(ends.durations(release.times.ticks))
    window = original.policy.tumbling_window
    unit = [stream.key, window.last(stream.time)] if window else stream.key
    place_in_file = pd.Series(rows).groupby(unit).rank().to_numpy()
    columns = stream.type, place_in_file, *(each[rows] for each in cells)
    table = pd.DataFrame(dict(enumerate(columns)))
    shown = np.array(
        table.groupby(list(table.columns), sort=False, dropna=False).ngroup(), np.int64
    )
    if is_part:
        # Those numbers hold in this table alone, and a hash of 64 bits in every other too.
        table[0] = np.array(stream.type_names, dtype=object)[stream.type]
        shown = pd.util.hash_pandas_object(table, index=False).to_numpy().view(np.int64)
    return replace(stream, key=keys[stream.key], type=shown, key_names=names).sorted()


def _other_columns(log: Log) -> pd.DataFrame:
    """Return the columns beside the key and the times. XES has standard copies of those two."""
    table, roles = log.table, log.roles
    hidden = [*roles.key, *roles.time, roles.end]
    if XES_KEY in table and roles.key:
        keys = np.array(log.stream.key_names, dtype=object)[log.stream.key]
        if (text_of(log.rows_in_order, [XES_KEY]).to_numpy() == keys).all():
            hidden.append(XES_KEY)
    if XES_TIME in table and log.times.clock.dates:
        spelt = log.times.iso(log.times.ticks).to_numpy()
        if (plain_text(table[XES_TIME]).to_numpy() == spelt).all():
            hidden.append(XES_TIME)
    return table.loc[:, ~table.columns.isin(hidden)]
