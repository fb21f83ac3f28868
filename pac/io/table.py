"""Record which file a table came from, so that errors can name the file and the row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from pac.io.cells import nested_cells, text_of
from pac.io.source import Ragged
from pac.model.errors import InputError
from pac.model.stream import Mask


@dataclass(frozen=True)
class Origin:
    """Where `read` found a table. It travels in the table's `attrs`, and is never written."""

    name: str = ""
    stem: str = ""
    """The name of a single file without its suffix, which can serve as the key."""
    format: str = ""
    separator: str = ""
    skipped: int = 0
    notices: tuple[str, ...] = ()
    partial: tuple[str, ...] = ()
    """The columns that only some of the joined files have."""
    guessed_encoding: bool = False
    paths: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The path of each column that was taken out of nested objects."""
    ragged: Sequence[Any] = ()
    """The fields of a `Ragged`."""
    time_column: str = ""
    """The column of the time, if the format has a fixed one."""
    wrapper: str = ""
    """The dotted path of the list that held the events in a JSON document."""
    beside_list: Mapping[str, str] = field(default_factory=dict)
    """The plain values that stood beside that list. A policy may take its key from them."""

    @property
    def ragged_columns(self) -> Ragged:
        return Ragged(*self.ragged)

    @property
    def has_rows_of_cells(self) -> bool:
        """Whether the file's cells get their names from a header, and not each from its own row."""
        return self.format in ("csv", "tsv", "xlsx")


def origin_of(table: pd.DataFrame) -> Origin:
    return Origin(**table.attrs.get("pac", {}))


def set_origin(table: pd.DataFrame, origin: Origin) -> None:
    # Store plain values, because pandas saves `attrs` as JSON.
    table.attrs = {"pac": vars(origin)}


def with_notice(table: pd.DataFrame, notice: str) -> pd.DataFrame:
    """Return the table with one more notice about how it was read."""
    origin, table = origin_of(table), table.copy(deep=False)
    set_origin(table, replace(origin, notices=tuple(dict.fromkeys([*origin.notices, notice]))))
    return table


def require_table(events: object) -> None:
    if type(events).__module__.startswith("pyspark."):
        raise InputError(
            "expected a pandas DataFrame, not one of Spark; use pac.spark.protect, or convert it "
            "with toPandas()"
        )
    if not isinstance(events, pd.DataFrame):
        raise InputError(
            f"expected a pandas DataFrame, not a {type(events).__name__}; "
            "pac.read(path) and Release.events are DataFrames"
        )


def with_sparse_columns_sorted(table: pd.DataFrame) -> pd.DataFrame:
    """Put the columns with gaps last, in order of name.

    In order of appearance, they would reveal which events came first.
    """
    sparse = sorted(name for name in table.columns if table[name].hasnans)
    return table[[*table.columns.difference(sparse, sort=False), *sparse]]


class BadRowsError(InputError):
    """Some rows cannot be read. The caller may leave out these `rows` and try again."""

    rows: Mask
    may_skip: bool = True
    """Whether to suggest skipping them. Not if a setting, or a repair, would keep their events."""


def refuse_rows(
    table: pd.DataFrame, bad: Mask, columns: list[str], problem: str, *, may_skip: bool = True
) -> None:
    """Raise an error that shows the first bad row, if there is one."""
    if count := int(bad.sum()):
        more = f" ({count} rows in all)" if count > 1 else ""
        error = BadRowsError(about_row(table, int(bad.argmax()), columns, problem + more))
        error.rows, error.may_skip = bad, may_skip
        raise error


def refuse_nested(table: pd.DataFrame, column: str, text: "pd.Series[str]", role: str) -> None:
    """Refuse lists and objects in the column of a key or a type. `text` is that column as text."""
    problem = (
        f"is nested, and only a plain value can be a {role}: name a field of an object by its "
        f"path, as in {column}.id, and give each item of a list its own row"
    )
    refuse_rows(table, nested_cells(table[column], text), [column], problem)


def about_row(table: pd.DataFrame, row: int, columns: list[str], problem: str) -> str:
    """Return a message with a row's place, its cells in these columns, and the problem."""
    value = text_of(table.iloc[[row]], columns).iloc[0]
    return f"{place_of(table, row)}: {' and '.join(map(str, columns))} {value[:60]!r} {problem}"


def place_of(table: pd.DataFrame, row: int) -> str:
    """Return a row's file and line, or its label if the table was not read from a file."""
    file, label = origin_of(table).name, table.index[row]
    *outer_levels, unit = table.index.names
    if outer_levels == ["file"]:
        file, label = label
    place = f"line {label}" if unit == "line" else f"row {label}"
    return f"{file}, {place}" if file else place


def table_error(table: pd.DataFrame, problem: str) -> InputError:
    """Return an error that names the table's file, if it has one."""
    file = origin_of(table).name
    return InputError(f"{file}: {problem}" if file else problem)
