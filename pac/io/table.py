"""Read and write CSV files as tables whose cells are text, exactly as they were typed."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pac.io.atomic import write_text
from pac.model.errors import InputError
from pac.model.pattern import fold
from pac.model.stream import Mask

_OTHER_FORMATS = {".gz", ".json", ".jsonl", ".parquet", ".tsv", ".xes", ".xls", ".xlsx", ".zip"}


def read(path: str | PathLike[str]) -> pd.DataFrame:
    """Read a comma-separated UTF-8 file with a header. The index holds each row's line number."""
    rows = _rows(path)
    _, header = next(rows, (0, []))
    if not header:
        raise InputError(f"{path}: the file is empty; it needs a header such as key,type,time")
    if len(header) == 1:
        raise InputError(f"{path}: the header {header[0][:60]!r} has no commas between columns")
    if repeated := [n for n, times in Counter(map(fold, header)).items() if n and times > 1]:
        raise InputError(f"{path}: the column {repeated[0]!r} appears twice")
    lines, cells = [], []
    for line, row in rows:
        if len(row) != len(header):
            raise InputError(
                f"{path}, line {line}: {len(row)} cells, but the header has {len(header)}"
            )
        lines.append(line)
        cells.append(row)
    table = pd.DataFrame(cells, columns=header, index=pd.Index(lines, name="line"), dtype=str)
    table.attrs["source"] = str(path)
    return table


def _rows(path: str | PathLike[str]) -> Iterator[tuple[int, list[str]]]:
    try:
        data = Path(path).read_bytes()
        text = data.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8; save the file as CSV in UTF-8") from None
    if "\0" in text:
        raise InputError(f"{path}: holds NUL bytes; save the file as CSV in UTF-8")
    reader = csv.reader(io.StringIO(text, newline=""), strict=True)
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield reader.line_num, row
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: not valid CSV: {error}") from None


def write(events: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write a table as CSV, whole or not at all. The index is never written."""
    require_table(events)
    if Path(path).suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"cannot write {path}: only CSV can be written; end the name in .csv")
    try:
        text = events.to_csv(index=False, lineterminator="\n")
        if "\r" in text:
            # A cell's carriage return is quoted only if lines end in one; bare, it starts a row.
            text = events.to_csv(index=False, lineterminator="\r\n")
        write_text(Path(path), text)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def text_of(table: pd.DataFrame, columns: list[str]) -> "pd.Series[str]":
    """Each row's cells in some columns, joined by spaces. A missing value is empty."""
    first, *others = (_text(table[column]) for column in columns)
    for other in others:
        first = first + " " + other
    return first.str.strip()


def _text(cells: "pd.Series[Any]") -> "pd.Series[str]":
    text = cells.astype(str).fillna("").str.strip()
    if isinstance(cells.dtype, pd.StringDtype) or cells.dtype.kind in "iu":
        return text
    # One missing value turns a column of whole numbers into floats, yet 7.0 is still the key 7.
    floats = np.array([isinstance(cell, float | np.floating) for cell in cells.array], dtype=bool)
    return text.mask(floats, text.str.removesuffix(".0"))


def require_table(events: object) -> None:
    if not isinstance(events, pd.DataFrame):
        raise InputError(
            f"expected a pandas DataFrame, not a {type(events).__name__}; "
            "pac.read(path) and Release.events are DataFrames"
        )


def refuse_rows(table: pd.DataFrame, bad: Mask, columns: list[str], problem: str) -> None:
    """Raise an error that shows the first bad row, if there is one."""
    rows = np.flatnonzero(bad)
    if not len(rows):
        return
    value = text_of(table.iloc[rows[:1]], columns).iloc[0]
    place = f"{'line' if table.index.name == 'line' else 'row'} {table.index[rows[0]]}"
    more = f" ({len(rows)} rows in all)" if len(rows) > 1 else ""
    raise table_error(table, f"{' '.join(map(str, columns))} {value[:60]!r} {problem}{more}", place)


def table_error(table: pd.DataFrame, problem: str, place: str = "") -> InputError:
    where = ", ".join(filter(None, [table.attrs.get("source"), place]))
    return InputError(f"{where}: {problem}" if where else problem)
