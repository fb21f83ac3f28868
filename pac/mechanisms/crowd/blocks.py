"""Deal the units into blocks, each of which is solved by itself.

Two crowds that each have enough doubt have enough together. So blocks need not know of each other,
even where they choose the same face.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from pac.mechanisms.crowd.census import Census
from pac.mechanisms.crowd.program import Program
from pac.model.stream import Ints

_MAX_GROUPS = 3_000


class Block(NamedTuple):
    units: Ints
    """In the order of their groups, and in random order within each."""
    groups: Ints
    program: Program


def blocks(census: Census, doubt: Fraction, rng: np.random.Generator) -> Iterator[Block]:
    """Yield one block for each set of peers, or several alike if it has many groups."""
    holds = np.array([group.holds for group in census.groups])
    for peers in census.peers():
        peers = rng.permutation(peers)
        peers = peers[np.argsort(census.of_unit[peers], kind="stable")]
        group = census.of_unit[peers]
        clear = (~holds[group]).sum(axis=0)
        # A pattern that all hold, or none, has the same share in any crowd.
        compared = np.flatnonzero((clear > 0) & (clear < len(peers)) & (doubt > 0))
        shares = [doubt * Fraction(int(clear[pattern]), len(peers)) for pattern in compared]
        whole = Program(np.empty(0, np.int64), holds[:, compared], shares)
        # The groups are sorted by their secrets, so each block gets nearly the same share of each.
        parts = -(-len(np.unique(group)) // _MAX_GROUPS)
        while any(whole.lacking(group[part::parts]) is not None for part in range(parts)):
            parts //= 2
        for part in range(parts):
            groups, sizes = np.unique(group[part::parts], return_counts=True)
            yield Block(peers[part::parts], groups, Program(sizes, whole.holds[groups], shares))
