"""Describe a table that is only some rows of a log, so that it is read as the whole log is."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from pac.model.stream import Ints


@dataclass(frozen=True)
class Excerpt:
    """Says which rows of a table are examples, which show how the whole log writes its cells.

    The other rows are all those of some keys. `pac.spark` chooses the examples.
    """

    counts: pd.DataFrame
    """By each example's label: for how many of the log's rows its `time` stands, and its `end`."""
    is_ordered: bool
    """Whether the order of the other rows means anything. If so, it runs from old to new."""

    def weights(self, table: pd.DataFrame, role: Literal["time", "end"]) -> Ints:
        """Return each row's votes. Only examples have any, so all excerpts vote alike."""
        return self.counts[role].reindex(table.index, fill_value=0).to_numpy(np.int64)

    def sequences(self, keys: "pd.Series[str]") -> Ints:
        """Number the sets of rows whose order can settle a local time. An example gets -1."""
        numbers = pd.factorize(keys)[0] if self.is_ordered else np.arange(len(keys))
        return np.where(keys.index.isin(self.counts.index), -1, numbers)
