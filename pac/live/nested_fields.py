"""Take the nested fields that a live stream uses out of each event, and put them back."""

from collections.abc import Mapping
from typing import Any

from pac.io.paths import Path, starts, take
from pac.io.times.single.form import Record
from pac.model.pattern import fold


def flattened(event: Mapping[str, Any], names: list[str]) -> tuple[Record, dict[str, Path]]:
    """The event with a field for each of the `dotted_names` that it has, and where each was.

    The values move, as they do in `pac.io.nested_columns` for a table.
    """
    flat, paths = dict(event), dict[str, Path]()
    for name in names:
        if any(fold(str(own)) == fold(name) for own in event):
            continue
        for parent, further in starts(event, name):
            if parent in flat and (taken := take(flat[parent], further)):
                fields = list(flat.items())
                place = list(flat).index(parent)
                rest = [] if taken.rest is None else [(parent, taken.rest)]
                flat = dict([*fields[:place], (name, taken.value), *rest, *fields[place + 1 :]])
                paths[name] = (parent, *(taken.path or further.split(".")))
                break
    return flat, paths
