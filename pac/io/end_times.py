"""Read the column of end times, and move each end with its event."""

from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np
import pandas as pd

from pac.io.cells import plain_text
from pac.io.table import BadRowsError, table_error
from pac.io.times.column import Times, read_times
from pac.io.times.votes import Weights
from pac.model.policy import PartialPolicy
from pac.model.stream import Floats, Ints, Mask
from pac.model.zone import DAY


@dataclass(frozen=True)
class EndTimes:
    column: str
    filled: Mask
    times: Times
    """The ends of the filled rows."""
    ratio: Fraction
    """The length of the events' tick, in ticks of the ends."""

    @classmethod
    def read(
        cls,
        table: pd.DataFrame,
        column: str,
        starts: Times,
        policy: PartialPolicy,
        weights: Weights = None,
    ) -> Self:
        """Read the ends under the settings of the start times. An empty cell has no end yet."""
        filled = (plain_text(table[column]) != "").to_numpy()
        try:
            times = _read_ends(
                table.loc[filled, [column]],
                policy.model_copy(update=starts.settings),
                None if weights is None else weights[filled],
            )
        except BadRowsError as error:
            error.rows = np.isin(np.arange(len(table)), np.flatnonzero(filled)[error.rows])
            raise
        if times.clock.dates not in (None, starts.clock.dates):
            raise table_error(table, f"columns.end: {column} does not hold times like the events'")
        return cls(column, filled, times, starts.clock.tick / times.clock.tick)

    def durations(self, starts: Ints) -> Floats:
        """Return the ticks from each row's time to its end, or NaN if it has none."""
        spans = np.full(len(starts), np.nan)
        ends = self.times.ticks * self.ratio.denominator
        spans[self.filled] = ends - starts[self.filled] * self.ratio.numerator
        spans /= self.ratio.numerator
        return spans

    def moved(self, rows: Ints, shifts: Ints) -> "pd.Series[Any]":
        """Return the ends of some rows, after shifts that are given in the events' ticks.

        Ends that are coarser than the times are rounded up, since a finer one would stand out.
        """
        filled = np.flatnonzero(self.filled[rows])
        if not len(filled):
            return pd.Series([None] * len(rows), dtype=object)
        ticks = self.times.ticks[self.filled.cumsum()[rows[filled]] - 1]
        ticks -= -shifts[filled] * self.ratio.numerator // self.ratio.denominator
        cells = self.times.spell(ticks)[self.column].set_axis(pd.Index(filled))
        if len(filled) < len(rows) and cells.dtype.kind == "i":
            cells = cells.astype("Int64")
        return cells.reindex(pd.RangeIndex(len(rows)))


def _read_ends(cells: pd.DataFrame, policy: PartialPolicy, weights: Weights) -> Times:
    """Read ends in the policy's tick if they fit it and are not whole days, else in their own."""
    own = read_times(
        cells, list(cells.columns), policy.model_copy(update={"tick": None}), weights=weights
    )
    if policy.tick and not (own.clock.dates and own.clock.tick == DAY):
        with suppress(BadRowsError):
            return read_times(cells, list(cells.columns), policy, weights=weights)
    return own
