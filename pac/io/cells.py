"""Cells of any kind as text, or as Python's own values."""

import json
import math
import re
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
import pandas as pd

from pac.model.stream import Mask

_DTYPES: dict[type, str] = {str: "str", int: "Int64", float: "float64", bool: "boolean"}
# As JSON, Python, Spark and PostgreSQL print them. `[unknown]` and a GUID in braces are names.
_NESTED_TEXT = re.compile(
    r"""\[\s*(?: ["'\[{(].* | [^\[\],]*,[^\[\]]* | -?[\d.]+\s* )?\]
      | \{\s*(?: ["'].* | [^{},:=]*[,:=].* )?\}""",
    re.VERBOSE | re.DOTALL,
)


def text_of(table: pd.DataFrame, columns: list[str]) -> "pd.Series[str]":
    """Each row's cells in some columns, without outer spaces. A missing value is empty."""
    first, *others = (plain_text(table[column]) for column in columns)
    for other in others:
        first = first + " " + other
    return first.str.strip() if others else first


def plain_text(cells: "pd.Series[Any]") -> "pd.Series[str]":
    text = as_text(cells).fillna("").str.strip()
    if isinstance(cells.dtype, pd.StringDtype) or cells.dtype.kind in "iubM":
        return text
    # One missing value turns a column of whole numbers into floats, yet 7.0 is still the key 7.
    whole = text.str.removesuffix(".0")
    if cells.dtype.kind == "f":
        return whole
    floats = np.array([isinstance(cell, float | np.floating) for cell in cells.array], dtype=bool)
    return text.mask(floats, whole)


def cell_text(cell: object) -> str:
    """One cell as `plain_text` has it."""
    if isinstance(cell, str):
        return cell.strip()
    if type(cell) is int:
        return str(cell)
    if isinstance(cell, float | np.floating):
        return "" if math.isnan(cell) else str(cell).removesuffix(".0")
    return "" if cell is None or cell is pd.NA or cell is pd.NaT else spell(cell).strip()


def cell_texts(cells: list[Any]) -> list[str]:
    """`cell_text` of each, and quicker if all are text or all are whole numbers."""
    kinds = set(map(type, cells))
    return list(map(str.strip if kinds == {str} else str if kinds == {int} else cell_text, cells))


def text_cells(cells: "pd.Series[Any]") -> Mask:
    """Which cells hold text."""
    if isinstance(cells.dtype, pd.StringDtype):
        return cells.notna().to_numpy()
    return np.array([isinstance(cell, str) for cell in cells.array], dtype=bool)


def is_nested(cell: object) -> bool:
    """Whether a cell holds a list or an object, or the text of one."""
    if isinstance(cell, str):
        return bool(_NESTED_TEXT.fullmatch(cell.strip()))
    return cell_text(cell).startswith(("[", "{"))


def nested_cells(cells: "pd.Series[Any]", text: "pd.Series[str]") -> Mask:
    """`is_nested` of each cell, given their `plain_text`."""
    bracketed = text.str.startswith(("[", "{")).to_numpy()
    if not bracketed.any():
        return bracketed
    spelt = text.isin(list(filter(is_nested, text[bracketed].unique()))).to_numpy()
    return np.asarray(spelt | (bracketed & ~text_cells(cells)))


def column_of(cells: Sequence[Any], index: "pd.Index[Any] | None" = None) -> "pd.Series[Any]":
    """Python's values, with None for a missing one, in the dtype that keeps each as it is."""
    kinds = set(map(type, cells)) - {type(None)}
    dtype = _DTYPES.get(kinds.pop(), "object") if len(kinds) == 1 else "object"
    try:
        return pd.Series(cells, index=index, dtype=dtype)
    except (OverflowError, TypeError):  # Whole numbers beyond 64 bits.
        return pd.Series(cells, index=index, dtype=object)


def exact_number(text: str) -> float | Decimal:
    """A float, unless that would round it or spell it in another way."""
    value = float(text)
    try:
        return value if repr(value) == text or not math.isfinite(value) else Decimal(text)
    except InvalidOperation:
        raise ValueError("a number's exponent is out of range") from None


def has_decimals(cells: "pd.Series[Any]") -> bool:
    """Whether the cells are all numbers, and some are exact decimals, as JSON's can be."""
    kinds = set(map(type, cells.dropna())) if cells.dtype == object else set()
    return Decimal in kinds and kinds <= {Decimal, float, int}


def as_text(cells: "pd.Series[Any]") -> "pd.Series[str]":
    """Cells of any kind as text, with lists and mappings as JSON. Missing ones stay missing."""
    if isinstance(cells.dtype, pd.StringDtype) or cells.dtype.kind in "iufbM":
        return cells.astype(str)
    spelt = [None if cell is None else spell(cell) for cell in values_of(cells)]
    return pd.Series(spelt, index=cells.index, name=cells.name, dtype=str)


def spell(cell: object) -> str:
    nested = isinstance(cell, list | dict)
    return json.dumps(cell, ensure_ascii=False, default=str) if nested else str(cell)


def printable(text: str) -> str:
    """Text from a user's file, without the control characters that a terminal would obey."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def values_of(cells: "pd.Series[Any]") -> list[Any]:
    """Cells as Python's own values, with None for a missing one."""
    gaps = cells.isna().tolist()
    return [
        None if gap else cell.tolist() if isinstance(cell, np.generic | np.ndarray) else cell
        for cell, gap in zip(cells.tolist(), gaps, strict=True)
    ]
