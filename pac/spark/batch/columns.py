"""Settle which columns have which role, once for all parts, from a DataFrame's first rows."""

from dataclasses import dataclass
from typing import Self

import pandas as pd
import pyarrow as pa

from pac.api.run import RunOptions
from pac.io.columns import find_columns, kept_names
from pac.io.event_lists import list_of_events
from pac.io.event_types import tested_columns
from pac.io.lifecycle import transition_column
from pac.io.nested_columns import named_columns, with_nested
from pac.io.roles import Roles
from pac.io.table import origin_of
from pac.model.errors import InputError
from pac.model.policy import Policy, cell_rules
from pac.spark.batch.cells import to_pandas

HEAD_ROWS = 10_000


@dataclass(frozen=True, kw_only=True)
class Columns:
    """The columns that a run reads, under the DataFrame's own names."""

    roles: Roles
    transition: str | None
    """The column of starts and completions, whether or not the policy uses it."""
    tested: list[str]
    """The columns that a rule or a condition tests, beside those of the type."""
    kept: list[str]
    """The columns to release that the policy does not use."""
    order: str | None
    policy: Policy
    """The policy with each role named, so that no part guesses one."""

    @classmethod
    def of(
        cls, head: pa.Table, policy: Policy, options: RunOptions | None, order: str | None
    ) -> Self:
        """Take the first rows. Without `options`, as for a history, no column is kept."""
        table, keep = to_pandas(head), kept_names(options.keep) if options else []
        _refuse_nested_fields(table, policy, keep)
        roles = Roles.find(table, policy.columns)
        transition = transition_column(table, policy, roles.type)
        rules = cell_rules(policy).items()
        tested = [n for name, rule in rules for c in rule for n in tested_columns(table, name, c)]
        used = {*roles.used, *tested, transition if policy.lifecycle else None}
        asked = find_columns(table, keep, "keep")
        if options and options.keep_all:
            asked = head.column_names
        if not isinstance(order, str | None):
            raise InputError(f"order: name one column, not {order!r}")
        if order is not None:
            (order,) = find_columns(table, [order], "order")
            if pa.types.is_nested(head.schema.field(order).type):
                raise InputError(f"order: {order!r} has to hold numbers, text or timestamps")
        named = {name: tuple(getattr(roles, name)) for name in ("time", "type", "key")}
        columns = policy.columns.model_copy(update={**named, "transition": transition})
        return cls(
            roles=roles,
            transition=transition,
            tested=list(dict.fromkeys(tested)),
            kept=[name for name in head.column_names if name in asked and name not in used],
            order=order,
            policy=policy.model_copy(update={"columns": columns}),
        )

    @property
    def read(self) -> set[str]:
        """The columns that decide which events there are, and in which order."""
        return {*self.roles.used, *self.tested, *filter(None, [self.transition, self.order])}


def _refuse_nested_fields(table: pd.DataFrame, policy: Policy, keep: list[str]) -> None:
    if name := list_of_events(table, policy.columns):
        raise InputError(
            f"the column {name!r} holds lists of events; give each a row first, as with `inline`"
        )
    for name in origin_of(with_nested(table, [*named_columns(policy), *keep])).paths:
        raise InputError(
            f"{name!r} lies in a column that is no struct; select it as a column of its own first"
        )
