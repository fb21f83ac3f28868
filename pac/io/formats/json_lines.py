"""JSON Lines: an object on each line. Numbers stay numbers, and text stays text."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO

import pandas as pd

from pac.io.formats.batches import distinct_names, from_records, rows_of
from pac.io.json_text import dump, parse
from pac.io.source import Source

_AT_ONCE = 1_000


def read(source: Source) -> pd.DataFrame:
    return from_records(_records(source), source)


def _records(source: Source) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, content in enumerate(source.text(), 1):
        if content.isspace():
            continue
        if line == 1 and content.lstrip().startswith("["):
            raise source.error("this is a JSON array; JSON Lines has one object on each line")
        try:
            record = parse(content)
        except ValueError as error:
            reason = error.msg if isinstance(error, json.JSONDecodeError) else error
            problem = f"{content.strip()[:60]!r} is not JSON Lines ({reason})"
            source.bad_row(f"line {line}", problem)
        else:
            if record:
                yield line, record


def write(table: pd.DataFrame, file: BinaryIO) -> None:
    names = distinct_names(table)
    records = (dict(zip(names, row, strict=True)) for row in rows_of(table))
    while some := list(islice(records, _AT_ONCE)):
        file.write(dump_lines(some))


def dump_lines(records: list[dict[str, Any]]) -> bytes:
    """One call for all is twice as fast, if the joints between them are not found inside any."""
    lines = dump(records)[1:-1].split("}, {")
    if len(lines) == len(records):
        return ("}\n{".join(lines) + "\n").encode()
    return "".join(f"{dump(record)}\n" for record in records).encode()
