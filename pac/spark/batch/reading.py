"""Read each part of a log just as the whole log would be read.

The tick, the order of dates, the layout of times and the decimal mark follow from a whole column.
So a few *examples* of every kind of cell are gathered from all parts, and each part is read with
those in front of it.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pac.io.cells import plain_text
from pac.io.event_types import tested_text
from pac.io.excerpt import Excerpt
from pac.io.lifecycle import has_transition
from pac.io.log import Log, keys_of
from pac.io.times.column import Cells, Times
from pac.model.errors import InputError
from pac.model.pattern import fold
from pac.model.stream import Ints, Stream
from pac.spark.batch.cells import to_pandas
from pac.spark.batch.columns import Columns
from pac.spark.batch.kinds import Kinds, combined, example_rows, kinds_of_numbers, kinds_of_times


class Examples(NamedTuple):
    rows: pa.Table
    counts: pd.DataFrame
    """For how many of the log's rows each one's `time` stands, and its `end`."""

    @classmethod
    def of(cls, rows: pa.Table, columns: Columns, counts: pd.DataFrame | None = None) -> Self:
        """Choose among some rows, each of which stands for itself unless there are `counts`."""
        if counts is None:
            counts = pd.DataFrame(1, pd.RangeIndex(len(rows)), ["time", "end"])
        table, roles, policy = to_pandas(rows.select(columns.read)), columns.roles, columns.policy
        if policy.lifecycle and columns.transition:
            table = table[has_transition(table, columns.transition, policy.lifecycle)]
        if table.empty:
            return cls(rows.slice(0, 0), counts[:0])
        kinds = {"time": kinds_of_times(table, roles.time, policy)}
        if roles.end:
            kinds["end"] = kinds_of_times(table, [roles.end], policy)
        for number, tested in enumerate([roles.type, *([name] for name in columns.tested)]):
            kinds[f"tested {number}"] = kinds_of_numbers(tested_text(table, tested))
        # A row that gets skipped must not be the only example of what is in other rows too.
        gaps = combined(*(_gaps(table[name]) for name in roles.all))
        chosen = {}
        for name, (kind, value) in kinds.items():
            weights = counts.get(name, counts["time"]).to_numpy()[table.index]
            places, sums = example_rows(Kinds(combined(kind, gaps), value), weights)
            chosen[name] = pd.Series(sums, table.index[places])
        new = pd.DataFrame(chosen).reindex(columns=counts.columns).fillna(0).astype(np.int64)
        return cls(rows.take(new.index.to_numpy()), new.reset_index(drop=True))

    @classmethod
    def merged(cls, parts: list[Self], columns: Columns) -> Self:
        rows = pa.concat_tables(part.rows for part in parts)
        counts = pd.concat([part.counts for part in parts], ignore_index=True)
        # The first of two layouts that are equally common is taken, whichever part it came from.
        text = pd.DataFrame(
            {n: plain_text(c) for n, c in to_pandas(rows).items() if n in columns.read}
        )
        order = text.sort_values(columns.roles.used).index.to_numpy()
        return cls.of(rows.take(order), columns, counts.iloc[order].reset_index(drop=True))


def _gaps(cells: pd.Series) -> pd.Series:
    return plain_text(cells) == "" if isinstance(cells.dtype, pd.StringDtype) else cells.isna()


@dataclass(frozen=True)
class Reader:
    """Reads some rows as a `Log` whose table is sorted by `order`, then time, then key as text.

    The label of each row in that table is its place among the rows that were given.
    """

    columns: Columns
    examples: Examples
    skip_bad_rows: bool
    type_names: tuple[str, ...] = ()
    """If given, every stream has these names of types, and so the same codes."""

    def read(self, rows: pa.Table, *, whole_keys: bool = True) -> Log:
        """Read rows. Unless they are `whole_keys`, a repeated local time counts as the first."""
        examples, name = self.examples, self.columns.order
        ranks = self._ranks(rows)
        by_order = np.argsort(ranks, kind="stable")
        table = to_pandas(
            pa.concat_tables(
                [examples.rows, rows.take(by_order) if name else rows]
            ).combine_chunks()
        )
        labels = np.arange(-len(examples.rows), 0)
        table.index = pd.Index(np.append(labels, by_order))
        counts = examples.counts.set_axis(labels)
        excerpt = Excerpt(
            counts if whole_keys else counts.reindex(table.index, fill_value=0), bool(name)
        )
        try:
            log = Log.read(
                table, self.columns.policy, skip_bad_rows=self.skip_bad_rows, excerpt=excerpt
            )
        except InputError as error:
            raise InputError(without_places(self._with_key(str(error), table))) from None
        log = _with_fixed_offsets(log)
        own = np.flatnonzero(log.table.index >= 0)
        key_ranks = np.argsort(np.argsort(np.array(log.stream.key_names, dtype=object)))
        by = key_ranks[by_row(log, log.stream.key)[own]], log.times.ticks[own]
        log = with_rows(log, own[np.lexsort((*by, ranks[log.table.index[own]]))])
        return replace(log, stream=self._with_type_names(log.stream))

    def _with_key(self, message: str, table: pd.DataFrame) -> str:
        """Name the key of the row that a message starts with, in place of its number."""
        found, names = re.match(r"row (-?\d+)(?=: )", message), self.columns.roles.key
        if not (found and names):
            return message
        row = table.loc[[int(found[1])]]
        key = " ".join(plain_text(row[name]).iloc[0] for name in names)
        return f"a row of the key {key[:60]!r}{message[found.end() :]}"

    def read_examples(self) -> Log:
        """Return a log without events, which shows how every part has to be read."""
        return self.read(self.examples.rows.slice(0, 0))

    def read_by_type(self, rows: pa.Table) -> Log:
        """Read one row of each type, so that each has the place of its type's code."""
        log = self.read(rows, whole_keys=False)
        return with_rows(log, np.argsort(by_row(log, log.stream.type)))

    def _ranks(self, rows: pa.Table) -> Ints:
        """Return each row's rank by `order`. Equal cells have equal ranks."""
        if (name := self.columns.order) is None:
            return np.zeros(len(rows), dtype=np.int64)
        if pc.any(pc.is_null(rows[name], nan_is_null=True)).as_py():
            raise InputError(f"order: some rows have no {name!r}")
        return np.asarray(pc.rank(rows[name], tiebreaker="dense"), dtype=np.int64)

    def places(self, rows: pa.Table, log: Log) -> pa.Table:
        """Return what sorts the events, in the order of their ids. Refuse ties that it leaves."""
        stream, name = log.stream, self.columns.order
        labels = log.table.index.to_numpy()[log.row_of_id]
        tied = stream.tie_start[1:] == stream.tie_start[:-1]
        if name and tied.any():
            tied &= np.diff(self._ranks(rows)[labels[stream.id]]) == 0
        if tied.any():
            raise InputError(self._about_tie(log, int(tied.argmax())))
        keys = np.empty(len(stream), dtype=np.int64)
        keys[stream.id] = stream.key
        return pa.table(
            {
                "time": log.times.ticks[log.row_of_id],
                **({"order": rows[name].take(labels)} if name else {}),
                "key": pa.array(stream.key_names, pa.string()).take(keys),
            }
        )

    def _about_tie(self, log: Log, event: int) -> str:
        row = log.table.iloc[[log.row_of_id[log.stream.id[event]]]]
        time = " ".join(plain_text(row[name]).iloc[0] for name in log.roles.time)
        tie = f"two events of the key {keys_of(row, log.roles.key).iloc[0][:60]!r} are at {time}"
        if self.columns.order:
            return f"{tie} and have the same {self.columns.order!r}, so their order is unknown"
        return (
            f"{tie}, and a Spark DataFrame has no order of rows; give order=COLUMN, with a column "
            "that rises from each such event to the next"
        )

    def _with_type_names(self, stream: Stream) -> Stream:
        if not self.type_names:
            return stream
        codes = {fold(name): code for code, name in enumerate(self.type_names)}
        codes |= {name: code for code, name in enumerate(self.type_names)}
        new = [codes[name if name in codes else fold(name)] for name in stream.type_names]
        types = np.array(new, dtype=np.int64)[stream.type]
        return replace(stream, type=types, type_names=self.type_names)


def without_places(message: str) -> str:
    """Take out of a message the numbers of rows, which mean nothing outside their part."""
    message = re.sub(r"\brow -?\d+(?=: | cannot be)", "a row", message)
    return re.sub(r" \(\d+ rows in all\)|(?<=of private patterns)(: | \()\d+ '.*'\)?", "", message)


def distinct_types(names: Iterable[str], log: Log) -> tuple[str, ...]:
    """Keep the first spelling of each type. Those that the policy names have only one."""
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(name if name in log.policy.types else fold(name), name)
    return tuple(first.values())


def by_row(log: Log, values: Ints) -> Ints:
    """Put values from the order of a log's stream into that of its table."""
    moved = np.empty_like(values)
    moved[log.row_of_id[log.stream.id]] = values
    return moved


def with_rows(log: Log, rows: Ints) -> Log:
    """Return the log of some of its table's rows, in their order."""
    stream, ticks, ends = log.stream, log.times.ticks[rows], log.ends
    keys, types = (
        pd.Categorical.from_codes(by_row(log, codes)[rows], pd.Index(names, dtype=object))
        for codes, names in ((stream.key, stream.key_names), (stream.type, stream.type_names))
    )
    if ends:
        filled = ends.filled[rows]
        times = replace(ends.times, ticks=ends.times.ticks[ends.filled.cumsum()[rows[filled]] - 1])
        ends = replace(ends, filled=filled, times=times)
    return replace(
        log,
        table=log.table.iloc[rows],
        stream=Stream.from_columns(keys, types, ticks),
        times=replace(log.times, ticks=ticks),
        ends=ends,
    )


def _with_fixed_offsets(log: Log) -> Log:
    """Refuse to write a time that would make this part's UTC offsets follow a rule of their own."""

    def checked(times: Times, column: str, labels: "pd.Index[int]") -> Times:
        if not times.offsets or log.table[column].dtype.kind == "M":
            return times
        examples, own_spell = times.ticks[labels < 0], times.spell

        def spell(ticks: Ints) -> Cells:
            cells = own_spell(np.append(ticks, examples))
            for name, usual in own_spell(examples).items():
                if cells[name][len(ticks) :].tolist() != usual.tolist():
                    raise InputError(
                        f"the column {name!r} does not show which UTC offset a shifted time has; "
                        "set `timezone`, or convert it first with `to_timestamp`"
                    )
            return {name: each[: len(ticks)] for name, each in cells.items()}

        return replace(times, spell=spell)

    labels, ends = log.table.index, log.ends
    if ends:
        ends = replace(ends, times=checked(ends.times, ends.column, labels[ends.filled]))
    return replace(log, times=checked(log.times, log.roles.time[0], labels), ends=ends)
