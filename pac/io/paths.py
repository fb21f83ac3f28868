"""Take the value at a dotted path, such as `data.ts`, out of nested objects, and put it back."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from pac.io.json_text import parse
from pac.model.pattern import fold

Path = tuple[str, ...]
"""The name at each level, as the data spells it. A name may have dots of its own."""


class Taken(NamedTuple):
    value: Any
    path: Path
    """Empty if it ends at a list, through which no path leads."""
    rest: Any
    """A copy of the object without the value, or None if it held nothing else."""


def dotted_names(names: Iterable[str]) -> list[str]:
    """The names that may be paths, each once, with the longest first."""
    distinct = {fold(name): name for name in names if "." in name}
    return sorted(distinct.values(), key=lambda name: -name.count("."))


def starts(names: Iterable[str], dotted: str) -> list[tuple[str, str]]:
    """The names with which a path starts, longest first, each with the rest of the path."""
    if "." not in dotted:
        return []
    steps = dotted.split(".")
    rests = {fold(".".join(steps[:n])): ".".join(steps[n:]) for n in range(1, len(steps))}
    found = [(name, rests[same]) for name in names if (same := fold(str(name))) in rests]
    return sorted(found, key=lambda start: len(start[1]))


def parents_of(path: Path) -> list[str]:
    """The dotted names of the objects that a path leads through."""
    return [".".join(path[:depth]) for depth in range(1, len(path))]


def take(cell: object, dotted: str) -> Taken | None:
    """None if the cell has nothing there. At each level, a field with that very name wins."""
    if (fields := as_object(cell)) is None:
        # An empty list stands for it: no time, key or condition accepts that, and it tells nothing.
        return Taken([], (), cell) if isinstance(cell, list | tuple) and cell else None
    same = [dotted] if dotted in fields else [n for n in fields if fold(str(n)) == fold(dotted)]
    if same:
        rest = dict(fields)
        return Taken(rest.pop(same[0]), (same[0],), rest or None)
    for name, further in starts(fields, dotted):
        if inner := take(fields[name], further):
            rest = {**fields, name: inner.rest}
            if inner.rest is None:
                del rest[name]
            return Taken(inner.value, inner.path and (name, *inner.path), rest or None)
    return None


def as_object(cell: object) -> Mapping[str, Any] | None:
    """The fields of a mapping, of a Parquet map, or of JSON text such as a CSV cell can hold."""
    if isinstance(cell, Mapping):
        return cell
    if isinstance(cell, str) and cell.lstrip().startswith("{"):
        with suppress(ValueError):
            return parse(cell)
    if isinstance(cell, list) and cell and all(type(x) is tuple and len(x) == 2 for x in cell):
        return {str(name): value for name, value in cell}
    return None


def leaves(cell: object, name: str) -> Iterator[tuple[str, Any]]:
    """Each plain value in a cell, at any depth, with its dotted path."""
    waiting = [(name, cell)]
    while waiting:
        name, cell = waiting.pop()
        if (fields := as_object(cell)) is not None:
            waiting += [(f"{name}.{key}", value) for key, value in reversed(list(fields.items()))]
        elif isinstance(cell, list | tuple):
            waiting += [(name, item) for item in cell]
        else:
            yield name, cell


def nested(record: Mapping[str, Any], paths: Mapping[str, Path]) -> dict[str, Any]:
    """The record with each field that has a path moved there. No object in it is changed."""
    whole: dict[str, Any] = {}
    for name, value in record.items():
        if name in paths:
            whole.setdefault(paths[name][0], None)
        else:
            whole[name] = value
    for name in sorted(filter(paths.__contains__, record), key=lambda name: len(paths[name])):
        whole = _with(whole, paths[name], record[name])
    return whole


def _with(cell: Any, path: Path, value: object) -> Any:
    if not path:
        return value
    fields = as_object(cell)
    if fields is None and cell is not None:
        # A kept list or plain value stands where the object would, so nothing was taken from it.
        return cell
    fields = fields or {}
    return {**fields, path[0]: _with(fields.get(path[0]), path[1:], value)}
