"""Where a table came from, and errors that say in which file and row they lie."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from pac.io.cells import nested_cells, text_of
from pac.model.errors import InputError
from pac.model.stream import Mask

SKIP_HINT = "; mend that, or leave such rows out with --skip-bad-rows"


@dataclass(frozen=True)
class Origin:
    """Where `read` found a table. It travels in the table's `attrs`, and is never written."""

    name: str = ""
    stem: str = ""
    """For a single file, what its name would be as a key."""
    format: str = ""
    separator: str = ""
    skipped: int = 0
    notices: tuple[str, ...] = ()
    partial: tuple[str, ...] = ()
    """Of several files, the columns that some lack."""
    guessed_encoding: bool = False
    paths: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each column that was taken out of nested objects, where it was."""


def origin_of(table: pd.DataFrame) -> Origin:
    return Origin(**table.attrs.get("pac", {}))


def set_origin(table: pd.DataFrame, origin: Origin) -> None:
    # Plain values, because pandas saves `attrs` as JSON.
    table.attrs = {"pac": vars(origin)}


def require_table(events: object) -> None:
    if not isinstance(events, pd.DataFrame):
        raise InputError(
            f"expected a pandas DataFrame, not a {type(events).__name__}; "
            "pac.read(path) and Release.events are DataFrames"
        )


class BadRowsError(InputError):
    """Some rows cannot be read, but the others could be without them."""

    rows: Mask


def refuse_rows(table: pd.DataFrame, bad: Mask, columns: list[str], problem: str) -> None:
    """Raise an error that shows the first bad row, if there is one."""
    if count := int(bad.sum()):
        more = f" ({count} rows in all)" * (count > 1)
        error = BadRowsError(about_row(table, int(bad.argmax()), columns, problem + more))
        error.rows = bad
        raise error


def refuse_nested(table: pd.DataFrame, column: str, text: "pd.Series[str]", role: str) -> None:
    """Refuse the lists and objects in the column of a key or a type. `text` is its cells'."""
    problem = (
        f"is nested, and only a plain value can be a {role}: name a field of an object by its "
        f"path, as in {column}.id, and give each item of a list its own row"
    )
    refuse_rows(table, nested_cells(table[column], text), [column], problem)


def about_row(table: pd.DataFrame, row: int, columns: list[str], problem: str) -> str:
    value = text_of(table.iloc[[row]], columns).iloc[0]
    return f"{place_of(table, row)}: {' and '.join(map(str, columns))} {value[:60]!r} {problem}"


def place_of(table: pd.DataFrame, row: int) -> str:
    """A row's file and line, or else its label."""
    file, label, (*outer, unit) = origin_of(table).name, table.index[row], table.index.names
    if outer == ["file"]:
        file, label = label
    return f"{file}, " * bool(file) + f"{'line' if unit == 'line' else 'row'} {label}"


def table_error(table: pd.DataFrame, problem: str) -> InputError:
    file = origin_of(table).name
    return InputError(f"{file}: {problem}" if file else problem)
