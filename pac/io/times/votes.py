"""Count cells where the majority decides how a column is read. One cell may stand for many."""

from pac.model.stream import Ints, Mask

Weights = Ints | None
"""How many cells each one stands for. None means that each stands for itself."""


def votes(marked: Mask, weights: Weights) -> int:
    """Count the marked cells."""
    return int(marked.sum() if weights is None else weights[marked].sum())


def lead(marked: Mask, weights: Weights) -> int:
    """Return by how many the marked cells outnumber the others."""
    return 2 * votes(marked, weights) - (len(marked) if weights is None else int(weights.sum()))
