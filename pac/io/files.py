"""Read and write tables in any of the formats, gzipped or not."""

import gzip
import io
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO, cast

import pandas as pd

from pac.io.atomic import replacing, writing
from pac.io.codes import with_codes_as_text
from pac.io.formats import DEFAULT_FORMAT, FORMATS, Format, writers
from pac.io.formats.foreign import foreign_format
from pac.io.multi_file import PathName, files_named, join_tables, stem_of
from pac.io.nested_columns import named_columns, with_nested
from pac.io.source import STANDARD, ReadOptions, Source, open_source
from pac.io.table import Origin, require_table, set_origin
from pac.model.errors import InputError, unknown
from pac.model.policy import PartialPolicy, PolicyLike, as_policy

# To write CSV under one of these endings would mislead whoever opens the file.
_FOREIGN_SUFFIXES = {".bz2", ".ods", ".xls", ".xlsm", ".xml", ".xz", ".zip", ".zst"}


def read(
    path: PathName | Iterable[PathName],
    *,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    skip_bad_rows: bool = False,
) -> pd.DataFrame:
    """Read a log, such as a CSV, Parquet or XES file, and keep each cell as it was typed.

    The index holds each row's line number. The format, and each option that is not given, is
    found from the content.

    Args:
        path: a file, or "-" for stdin. Several files, a folder or a pattern with `*` make one
            table, with a column `file name`.
        encoding: the encoding of a text file.
        separator: one character, "tab" or "space".
        sheet: the name of a workbook's sheet, or of the list of events in a JSON document.
        header_row: the line or row of the header, from 1; 0 if there is none.
        skip_bad_rows: leave out the rows that do not fit the table, and count them.
    """
    try:
        b"a".decode(encoding or "utf-8", "ignore")
    except (LookupError, UnicodeError):
        raise InputError(f"unknown encoding {encoding!r}; try utf-8, cp1252 or shift_jis") from None
    options = ReadOptions(
        encoding=encoding,
        separator=separator,
        sheet=sheet,
        header_row=header_row,
        skip_bad_rows=skip_bad_rows,
    )
    paths = files_named(path)
    if isinstance(path, str | PathLike) and paths == [Path(path)]:
        return _read_one(paths[0], options)
    try:
        return join_tables([_read_one(each, options) for each in paths], paths)
    except InputError as error:
        if isinstance(path, str | PathLike) and Path(path).is_dir():
            hint = f"If that file is no log, name the others by a pattern, as in {path}/*.csv"
            raise InputError(f"{error}. {hint}") from None
        raise


def _read_one(path: Path, options: ReadOptions) -> pd.DataFrame:
    with open_source(path, options) as source:
        source.format = _input_format(source, path)
        table = FORMATS[source.format].read(source)
    source.judge_bad_rows(len(table))
    origin = Origin(
        name=source.name,
        stem=stem_of(path),
        format=source.format,
        separator=source.separator,
        skipped=source.skipped,
        notices=tuple(source.notices),
        guessed_encoding=source.guessed_encoding,
        ragged=tuple(source.ragged),
        time_column=FORMATS[source.format].time_column,
        wrapper=source.wrapper,
        beside_list=source.beside_list,
    )
    set_origin(table, origin)
    return table


def _input_format(source: Source, path: Path) -> str:
    """Find the format from the file's first bytes, or else from its name."""
    head, named = source.head(4096), _format_by_suffix(path)
    recognised = [
        name for name, each in FORMATS.items() if each.recognises and each.recognises(head)
    ]
    if recognised:
        return named if named in recognised else recognised[0]
    if foreign := foreign_format(head, _suffix(path)):
        raise source.error(foreign)
    return named or DEFAULT_FORMAT


def write(
    events: pd.DataFrame,
    path: PathName,
    *,
    format: Format | None = None,
    policy: PolicyLike | None = None,
) -> None:
    """Write a table without its index or any metadata. A failed write changes no file.

    Args:
        path: a file, or "-" for stdout. A name that ends in .gz is compressed.
        format: by default the one that the name ends in, or else CSV.
        policy: names the columns of the time, the type and the key, if their names are unusual.
            XES needs to know them, and xlsx and Parquet then keep their spelling. In CSV, TSV
            and xlsx, the nested fields that the policy names get columns of their own.
    """
    require_table(events)
    path = Path(path)
    name, policy = output_format(path, format), as_policy(policy, PartialPolicy)
    with open_output(path) as file:
        write_to(file, events, name, policy)


def write_to(file: BinaryIO, events: pd.DataFrame, name: Format, policy: PartialPolicy) -> None:
    """Write a table to an open file, in the format with this name."""
    file_format = FORMATS[name]
    if file_format.is_flat:
        events = with_nested(events, named_columns(policy))
    if file_format.loses_number_spelling:
        events = with_codes_as_text(events, policy)
    writers()[name](events, file, policy)


def output_format(path: Path, asked: Format | None = None) -> Format:
    """Return the format that was asked for, or else the one that the name ends in, or else CSV."""
    if asked:
        if asked not in writers():
            raise unknown("format", asked, writers())
        return asked
    if named := _format_by_suffix(path):
        return named
    if _suffix(path) in _FOREIGN_SUFFIXES:
        endings = ", ".join(FORMATS[name].suffixes[0] for name in writers())
        raise InputError(f"cannot write {path}: end the name in one of {endings}, and .gz or not")
    return DEFAULT_FORMAT


@contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """Open a file, or "-" for stdout, that gets all of the content or none. Compress for .gz."""
    with writing(path), _open_output(path) as file:
        yield file


@contextmanager
def _open_output(path: Path) -> Iterator[BinaryIO]:
    if str(path) == STANDARD:
        # Buffer all of it, so that a failure prints no partial table.
        buffer = io.BytesIO()
        yield buffer
        sys.stdout.buffer.write(buffer.getbuffer())
        sys.stdout.buffer.flush()
        return
    with replacing(path) as scratch, scratch.open("wb") as file:
        if path.suffix.lower() != ".gz":
            yield file
            return
        # Without a name or a time in its header, the same release has the same bytes.
        with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as packed:
            yield cast(BinaryIO, packed)


def _format_by_suffix(path: Path) -> Format | None:
    suffix = _suffix(path)
    return next((name for name, format in FORMATS.items() if suffix in format.suffixes), None)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
