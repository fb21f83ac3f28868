"""Group cells by their shape, which is their text with every digit made a 0.

Millions of times have a handful of shapes. So a pattern is matched once for each shape, and the
digits are then read from the bytes of all its cells at once.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pac.io.cells import as_arrow, bytes_of, starts_of
from pac.io.times.votes import Weights
from pac.model.stream import Ints

BATCH = 50_000
"""How many times are read or written at once. That takes a dozen arrays of this size."""

_ZEROS = bytes.maketrans(b"123456789", b"000000000")


@dataclass(frozen=True)
class Shape:
    """Some cells of a column that have one shape."""

    text: str
    rows: slice | Ints
    """Their places in the column. A slice is faster, and takes no memory."""
    _bytes: NDArray[np.uint8]
    """A row for each cell."""
    weights: Weights = None

    @property
    def size(self) -> int:
        return len(self._bytes)

    @property
    def first_row(self) -> int:
        return int(self.rows.start if isinstance(self.rows, slice) else self.rows[0])

    def number(self, start: int, stop: int) -> Ints:
        """Return the number between two positions of each cell. It may have at most 18 digits."""
        values = np.zeros(self.size, dtype=np.int64)
        first = len(self.text[:start].encode())
        for position in range(first, first + stop - start):
            values *= 10
            values += self._bytes[:, position] - ord("0")
        return values

    def text_at(self, index: int, start: int, stop: int) -> str:
        """Return the text between two positions of one of these cells, with its own digits."""
        first, last = (len(self.text[:at].encode()) for at in (start, stop))
        return self._bytes[index, first:last].tobytes().decode()


def shape_of(cell: str) -> str:
    return cell.encode(errors="replace").translate(_ZEROS).decode()


def shapes_of(text: "pd.Series[str]") -> Iterator[Shape]:
    """Yield the shapes in each batch of a column's rows, in the order of first appearance."""
    for start in range(0, len(text), BATCH):
        cells = as_arrow(text.iloc[start : start + BATCH])
        content = bytes_of(cells)
        buffers = map(pa.py_buffer, (starts_of(cells), bytes(content).translate(_ZEROS)))
        coded = pa.LargeStringArray.from_buffers(len(cells), *buffers).dictionary_encode()
        shapes = coded.dictionary.to_pylist()
        if len(shapes) == 1:
            yield _shape(shapes[0], slice(start, start + len(cells)), cells)
            continue
        codes = coded.indices.to_numpy()
        groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
        for shape, rows in zip(shapes, groups, strict=True):
            yield _shape(shape, start + rows, cells.take(rows))


def _shape(text: str, rows: slice | Ints, cells: pa.Array) -> Shape:
    content = np.frombuffer(bytes_of(cells), np.uint8)
    return Shape(text, rows, content.reshape(len(cells), len(text.encode())))


def digits(numbers: Ints, width: int, padding: str = "0") -> pa.Array:
    """Write numbers as text, padded on the left."""
    return pc.ascii_lpad(pa.array(numbers).cast(pa.string()), width, padding)


def choose(words: list[str], numbers: Ints) -> pa.Array:
    """Return the word at each index."""
    return pa.array(words, pa.string()).take(numbers)


def joined(parts: list[pa.Array | str]) -> "pd.Series[str]":
    """Join arrays of text and constant strings, row by row."""
    return pd.Series(pc.binary_join_element_wise(*parts, ""), dtype=str)
