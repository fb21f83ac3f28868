"""Find the sequences of types that the most keys hold."""

import heapq
from collections.abc import Mapping

import numpy as np
import pandas as pd

from pac.datasets.dataset import Types
from pac.model.stream import Ints, Stream, ranges


def mine(stream: Stream, quotas: Mapping[int, int]) -> list[tuple[Types, int]]:
    """For each length, its quota of sequences with the highest support, and their supports.

    Support is the number of keys that hold a sequence; equal supports go by name. Growing a
    sequence never raises its support, so the search leaves a prefix that can no longer place.
    """
    previous_of_type = pd.Series(np.arange(len(stream))).groupby(stream.type).shift(fill_value=-1)
    previous = previous_of_type.to_numpy()
    best = {length: [1] * quota for length, quota in quotas.items()}
    found: list[tuple[Types, int]] = []

    def grow(prefix: Types, starts: Ints, stops: Ints) -> None:
        """Try each next type, in the ranges of rows that follow the prefix in each of its keys."""
        rows = ranges(starts, stops)
        rows = rows[previous[rows] < np.repeat(starts, stops - starts)]
        types, length = stream.type[rows], len(prefix) + 1
        support = np.bincount(types)

        def bar(shortest: int) -> float:
            return min((top[0] for size, top in best.items() if size >= shortest), default=np.inf)

        hopeful = np.flatnonzero(support >= bar(length))
        for code in hopeful[np.argsort(-support[hopeful], kind="stable")].tolist():
            sequence, count = (*prefix, stream.type_names[code]), int(support[code])
            if length in best and count >= best[length][0]:
                heapq.heapreplace(best[length], count)
                found.append((sequence, count))
            if count >= bar(length + 1):
                ends = rows[types == code]
                grow(sequence, ends + 1, stream.key_bounds[stream.key[ends] + 1])

    grow((), stream.key_bounds[:-1], stream.key_bounds[1:])
    found.sort(key=lambda item: (-item[1], item[0]))
    return [
        item
        for length, quota in sorted(quotas.items())
        for item in [item for item in found if len(item[0]) == length][:quota]
    ]
