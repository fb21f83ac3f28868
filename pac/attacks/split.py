"""Deal a stream's keys into parts, so that no attacker is tested on what it has learnt from."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pac.model.stream import Ints, Mask, Stream, ranges
from pac.model.tick_policy import TickPolicy

# With one key above this share, an attacker could be left with nothing to learn from.
_LARGEST_SHARE = 1 / 20
# A cut loses the matches that cross it, so a key of so few events stays whole.
_SHORTEST = 100
# In a small stream the attacker needs most of it to learn from. In a large one, half will do.
_SMALL, _PARTS_IF_SMALL = 40_000, 3


@dataclass(frozen=True, eq=False)
class Split:
    """A large key is cut into stretches of time, which then stand for keys."""

    cut_key: Ints
    cut_time: Ints
    """Where each stretch begins that is not its key's first."""
    group: Ints
    """For each stretch, a number that it shares with its twins."""
    part: Ints

    @classmethod
    def of(cls, stream: Stream, policy: TickPolicy, twins: Iterable[Sequence[str]] = ()) -> Self:
        sizes, window = np.diff(stream.key_bounds), policy.time_window
        pieces = np.ones(len(sizes), dtype=np.int64)
        if window or all(pattern.within is not None for pattern in policy.private):
            pieces = np.maximum(1, -(-sizes // max(_SHORTEST, int(len(stream) * _LARGEST_SHARE))))
        key = np.repeat(np.arange(len(sizes)), pieces - 1)
        rows = (
            stream.key_bounds[key]
            + sizes[key] * ranges(np.ones_like(pieces), pieces) // pieces[key]
        )
        time = window.start(window.last(stream.time[rows])) if window else stream.time[rows]

        owner, group = np.repeat(np.arange(len(sizes)), pieces), np.arange(pieces.sum())
        number = {name: index for index, name in enumerate(stream.key_names)}
        for names in twins:
            alike = np.isin(owner, [number[name] for name in names if name in number])
            group[alike] = group[alike][:1]
        distinct, group = np.unique(group, return_inverse=True)
        # By lot, because keys are often numbered by what they hold.
        turn = np.random.default_rng(0).permutation(len(distinct))
        return cls(key, time, group, turn[group] % (_PARTS_IF_SMALL if len(stream) < _SMALL else 2))

    def training(self, tested: int, share: float = 1) -> Mask:
        """The stretches to learn from when a part is tested: a share of the others, drawn by lot.

        A larger share includes every smaller one, and twins stay together.
        """
        groups = np.random.default_rng(0).permutation(np.unique(self.group[self.part != tested]))
        return np.isin(self.group, groups[: math.ceil(share * len(groups))])

    def cut(self, stream: Stream) -> Stream:
        """The input or a release of it, with the stretches as its keys."""
        if not len(self.cut_key):
            return stream
        starts = stream.locate(self.cut_key, self.cut_time)
        key = stream.key + np.searchsorted(starts, np.arange(len(stream)), side="right")
        return replace(stream, key=key, key_names=tuple(map(str, range(len(self.group)))))
