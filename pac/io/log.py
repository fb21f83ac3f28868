"""Read a table under a policy: find its stream of events, and record how it was read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, reduce
from typing import Self, TypeVar

import numpy as np
import pandas as pd

from pac.io.bad_rows import private_events, refuse_ragged_rows, skip_advice
from pac.io.cells import KEY_SEPARATOR, free_unused_text, quoted_key_part, text_of
from pac.io.end_times import EndTimes
from pac.io.event_lists import with_listed_events
from pac.io.event_types import read_types
from pac.io.excerpt import Excerpt
from pac.io.given_names import with_names
from pac.io.later_headers import repeated_headers
from pac.io.lifecycle import events_only, transition_column
from pac.io.nested_columns import named_columns, with_nested
from pac.io.roles import Roles
from pac.io.table import (
    BadRowsError,
    origin_of,
    refuse_nested,
    refuse_rows,
    require_table,
    table_error,
    with_notice,
)
from pac.io.times.column import Times, read_times
from pac.io.times.local import Keys
from pac.model.duration import MAX_TICKS, Clock
from pac.model.errors import InputError
from pac.model.limits import require_table_size
from pac.model.long_arrays import stable_order
from pac.model.policy import PartialPolicy
from pac.model.stream import Ints, Stream
from pac.model.tick_policy import TickPolicy

_Policy = TypeVar("_Policy", bound=PartialPolicy)


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How a table was understood."""

    rows: int
    skipped: int
    """Bad rows that were left out. They are not among `rows`."""
    time: tuple[str, ...]
    type: tuple[str, ...]
    key: tuple[str, ...]
    settings: Mapping[str, str]
    """The `date_order`, `epoch` or `decimal`, where there was a choice."""
    tick: str
    notices: tuple[str, ...]
    other_transitions: int = 0
    """Rows that the policy's `lifecycle` left out. They are not among `rows` either."""

    def applied_to(self, policy: _Policy) -> _Policy:
        """Return the policy with these choices set, for reading the release.

        The release may lack the rows from which they were inferred.
        """
        roles = {"time": self.time or None, "type": self.type or None, "key": self.key}
        columns = policy.columns.model_copy(update=roles)
        return policy.model_copy(update={"columns": columns, **self.settings})


@dataclass(frozen=True, kw_only=True)
class Log:
    """A table, without the rows that were left out, and the stream of events that it holds."""

    table: pd.DataFrame
    stream: Stream
    times: Times
    policy: TickPolicy
    written_policy: PartialPolicy
    """The same policy before its durations were turned into ticks."""
    roles: Roles
    used_columns: frozenset[str]
    """The columns that the policy reads."""
    type_columns: frozenset[str] = frozenset()
    """Those of them that decide an event's type."""
    settings: Mapping[str, str] = field(default_factory=dict)
    skips: tuple[tuple[int, str], ...] = ()
    """For each kind of bad row: how many were left out, and the message about the first."""
    ends: EndTimes | None = None
    other_transitions: Mapping[str, int] = field(default_factory=dict)
    """How many rows `lifecycle` left out, by their transition."""

    @classmethod
    def read(
        cls,
        table: pd.DataFrame,
        policy: PartialPolicy,
        *,
        skip_bad_rows: bool = False,
        excerpt: Excerpt | None = None,
    ) -> Self:
        """Read a table. A bad row is an error unless `skip_bad_rows` is set."""
        require_table(table)
        require_table_size(*table.shape)
        if table.shape == (0, 0):
            return cls._empty(table, policy)
        table = with_listed_events(with_names(table, policy.columns), policy.columns)
        table = with_nested(table, named_columns(policy))
        roles = Roles.find(table, policy.columns)
        other_transitions: dict[str, int] = {}
        if policy.lifecycle and (transition := transition_column(table, policy, roles.type)):
            roles = replace(roles, transition=transition)
            table, other_transitions = events_only(table, transition, policy.lifecycle)
        skip_bad_rows = skip_bad_rows or origin_of(table).ragged_columns.skip
        skips: list[tuple[int, str]] = []
        while True:
            try:
                log = cls._read(table, roles, policy, excerpt)
                free_unused_text()
                return replace(log, skips=tuple(skips), other_transitions=other_transitions)
            except BadRowsError as error:
                if (repeated := repeated_headers(table, error.rows)).any():
                    table = with_notice(table[~repeated], "left out repeated headers and comments")
                    continue
                if error.rows.all():
                    # If no row can be read, a setting is at fault, and skipping would not help.
                    raise InputError(str(error)) from None
                private = private_events(table, error.rows, roles, policy)
                if not skip_bad_rows:
                    advice = skip_advice(private) if error.may_skip else ""
                    raise InputError(f"{error}{advice}") from None
                cost = f"; among them are events of private patterns: {private}" if private else ""
                skips.append((int(error.rows.sum()), f"{error}{cost}"))
                table = table[~error.rows]

    @classmethod
    def _empty(cls, table: pd.DataFrame, policy: PartialPolicy) -> Self:
        """Return the log of a table without columns, as JSON Lines or XES without events gives."""
        times = read_times(table, [], policy)
        return cls(
            table=table,
            stream=Stream.from_columns([], [], []),
            times=times,
            policy=policy.in_ticks(times.clock),
            written_policy=policy,
            roles=Roles([], [], []),
            used_columns=frozenset(),
        )

    @classmethod
    def _read(
        cls, table: pd.DataFrame, roles: Roles, policy: PartialPolicy, excerpt: Excerpt | None
    ) -> Self:
        refuse_ragged_rows(table, roles, policy)
        keys = cache(lambda: keys_of(table, roles.key))
        order, of_times, of_ends = Keys(lambda: pd.factorize(keys())[0]), None, None
        if excerpt:
            order = Keys(lambda: excerpt.sequences(keys()), may_run_backwards=False)
            of_times, of_ends = excerpt.weights(table, "time"), excerpt.weights(table, "end")
        times = read_times(table, roles.time, policy, order, of_times)
        ends = (
            None if roles.end is None else EndTimes.read(table, roles.end, times, policy, of_ends)
        )
        types, tested, has_commas = read_types(table, roles.type, policy)
        in_ticks = policy.in_ticks(times.clock)
        parts = in_ticks.window.parts if in_ticks.window else 1
        if int(np.abs(times.ticks).max(initial=1)) * parts > MAX_TICKS:
            problem = (
                "the times are too large for a window or a hop that is no whole number of ticks"
            )
            raise table_error(table, f"{problem}; make each a multiple of the `tick`")
        return cls(
            table=table,
            stream=Stream.from_columns(keys(), types, times.ticks),
            times=times,
            policy=in_ticks,
            written_policy=policy,
            roles=roles,
            used_columns=frozenset([*roles.used, *tested]),
            type_columns=frozenset([*roles.type, *tested]),
            settings={**times.settings, **({"decimal": "comma"} if has_commas else {})},
            ends=ends,
        )

    @cached_property
    def transition_column(self) -> str | None:
        """The column of starts and completions, whether or not the policy uses it."""
        if self.roles.transition:
            return self.roles.transition
        return transition_column(self.table, self.written_policy, self.roles.type)

    @property
    def reading(self) -> Reading:
        origin, roles = origin_of(self.table), self.roles
        time, type, key = (tuple(map(str, each)) for each in (roles.time, roles.type, roles.key))
        skipped = (f"skipped {fault}" for _, fault in self.skips)
        notices = [*origin.notices, *roles.notices, *skipped]
        if others := [f"{n} {name[:40]!r}" for name, n in self.other_transitions.items()]:
            notices.append(f"left out the rows with other transitions: {', '.join(others[:10])}")
        return Reading(
            rows=len(self.table),
            skipped=origin.skipped + sum(count for count, _ in self.skips),
            time=time,
            type=type,
            key=key,
            settings=self.settings,
            tick=str(self.times.clock.duration(1)),
            notices=tuple(notices),
            other_transitions=sum(self.other_transitions.values()),
        )

    @cached_property
    def row_of_id(self) -> Ints:
        """Each event's row in the table, by its id."""
        return stable_order(self.times.ticks)

    @property
    def rows_in_order(self) -> pd.DataFrame:
        """The table's rows, in the order of the stream."""
        return self.table.iloc[self.row_of_id[self.stream.id]]

    def stream_in(self, clock: Clock) -> Stream:
        """Return the stream in another clock's ticks, rounded down."""
        if len(self.stream) and clock.dates not in (None, self.times.clock.dates):
            raise table_error(self.table, "the two tables need the same kind of time")
        ratio = self.times.clock.tick / clock.tick
        if ratio == 1:
            return self.stream
        ticks = self.stream.time.astype(object) * ratio.numerator // ratio.denominator
        if np.abs(ticks).max(initial=0) > MAX_TICKS:
            raise table_error(self.table, "these times are too large for the input's tick")
        return replace(self.stream, time=ticks.astype(np.int64))


def keys_of(table: pd.DataFrame, columns: list[str]) -> "pd.Series[str]":
    """Return each row's key. A key of several columns is one line of CSV."""
    parts = [text_of(table, [column]) for column in columns]
    for column, cells in zip(columns, parts, strict=True):
        refuse_nested(table, column, cells, "key")
        # Rows without a key could belong to a match, so their key is not guessed.
        refuse_rows(table, (cells == "").to_numpy(), [column], "is empty")
    if len(parts) < 2:
        return parts[0] if parts else pd.Series("", index=table.index, dtype=str)
    return reduce(lambda left, right: left + KEY_SEPARATOR + right, map(_quoted, parts))


def _quoted(cells: "pd.Series[str]") -> "pd.Series[str]":
    codes, distinct = pd.factorize(cells)
    quoted = pd.Series(list(map(quoted_key_part, distinct.tolist())), dtype=str)
    return quoted.take(codes).set_axis(cells.index)
