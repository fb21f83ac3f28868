"""Choose the fields of a live stream's events that are released, and leave out all others."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pac.io.cells import Record
from pac.io.columns import usual_roles
from pac.io.key_names import person_rank
from pac.io.nested_columns import named_columns
from pac.io.paths import Path, dotted_names, flattened, nested, parent_names, prefixes
from pac.live.layout import RecordLayout, by_folded_name
from pac.model.errors import RejectedError
from pac.model.pattern import fold
from pac.model.policy import PartialPolicy

Events = Sequence[Mapping[str, Any]]

_CACHED_SHAPES = 256
_Sources = list[tuple[str, str | None]]
"""Each released field with an event's own name for it. Empty if the event is released as it is."""


class ReleasedFields:
    """The fields that every released event has, in one order, so that no event stands out.

    They are the fields with a role, those that type rules test, and those that the caller keeps.
    An event's *shape* is the tuple of its field names.
    """

    def __init__(
        self,
        layout: RecordLayout,
        policy: PartialPolicy,
        *,
        tested: Sequence[str],
        keep: Sequence[str],
        keep_all: bool,
        notify: Callable[[str], None],
    ) -> None:
        self._layout, self._keep_all, self._notify = layout, keep_all, notify
        self._guessed_no_key = not layout.key and policy.columns.key is None
        self._dotted = dotted_names([*named_columns(policy), *keep])
        self._with_role = layout.roles(policy).used
        self._sources_by_shape: dict[tuple[str, ...], _Sources] = {}

        own = by_folded_name(layout.fields)
        wanted = [*self._with_role, *tested, *keep, *(layout.fields if keep_all else ())]
        spelt = {fold(name): own.get(fold(name), name) for name in reversed(wanted)}
        present = [name for name in layout.fields if fold(name) in spelt]
        absent = sorted(set(spelt.values()).difference(present))
        self.names = [*present, *absent]
        parents = parent_names(layout.paths.values())
        self.unseen = {name for name in absent if fold(name) not in parents}
        """The fields that the policy or the caller names, and that no event has had."""

    def select(self, events: Events) -> tuple[Events, list[Record]] | None:
        """Return the events with their named paths flattened, and the released fields of each.

        An event of a new shape changes how later ones are read, so it has to come alone.
        Return None if it comes with others.
        """
        paths: dict[str, Path] = {}
        if self._dotted and events:
            events, found = zip(*(flattened(event, self._dotted) for event in events), strict=True)
            paths = found[0]
        all_sources = list(map(self._sources_by_shape.get, map(tuple, events)))
        if None in all_sources:
            if len(events) > 1:
                return None
            all_sources = [self._learn_shape(events[0], paths)]
        return events, [
            {name: None if source is None else event[source] for name, source in sources}
            if sources
            else {**event}
            for event, sources in zip(events, all_sources, strict=True)
        ]

    def nest_others(self, records: list[Record]) -> list[Record]:
        """Put the nested fields without a role back into their objects, once they are read."""
        if self._dotted and (paths := self._other_paths()):
            return [nested(record, paths) for record in records]
        return records

    def nest_roles(self, records: list[Record]) -> list[Record]:
        """Put the time, the type and the key back into their objects, for the release."""
        paths = {n: tuple(path) for n, path in self._layout.paths.items() if n in self._with_role}
        return [nested(record, paths) for record in records] if paths else records

    def filled_in(self, cells: Record) -> Record:
        """Return a record with these cells, and with None in every other released field."""
        return nested(dict.fromkeys(self.names) | cells, self._other_paths())

    def emptied(self, record: Record, names: Sequence[str]) -> Record:
        """Return a record with None in these fields."""
        paths = {name: path for name, path in self._other_paths().items() if name in names}
        return nested(record | dict.fromkeys(names), paths)

    def not_released_by(self, other: "ReleasedFields") -> list[str]:
        """Return the fields that another policy leaves out."""
        if self._keep_all:
            return []
        theirs = set(map(fold, other.names))
        return [n for n in self.names if fold(n) not in theirs and not prefixes(other.names, n)]

    def _other_paths(self) -> dict[str, Path]:
        """Return the path of each nested field that has no role."""
        layout, paths = self._layout, {}
        for name in self.names:
            if name in layout.paths:
                paths[name] = tuple(layout.paths[name])
            elif name not in layout.fields:
                roots = [*layout.fields, *(path[0] for path in layout.paths.values())]
                if found := prefixes(roots, name):
                    parent, rest = found[-1]
                    paths[name] = (parent, *rest.split("."))
        return {name: path for name, path in paths.items() if name not in self._with_role}

    def _learn_shape(self, event: Mapping[str, Any], paths: dict[str, Path]) -> _Sources:
        """Find the event's own name for each released field, and remember that for its shape."""
        own = by_folded_name(event)
        self._layout.refuse_other_time(own)
        sources = [(name, own.pop(fold(name), None)) for name in self.names]
        others = list(own.values())
        if self._guessed_no_key:
            self._look_for_key(others)
        for name, source in sources:
            if source in paths and name not in self._layout.fields:
                self._layout.paths.setdefault(name, paths[source])
        self.unseen -= {name for name, source in sources if source is not None}
        if self._keep_all:
            sources += [(name, name) for name in sorted(others)]
        elif others:
            roots = {path[0] for path in paths.values()}
            names = (f"the rest of {name}" if name in roots else name for name in others[:20])
            left_out = ", ".join(name[:40] for name in names)
            self._notify(f"left out the fields that the policy does not use: {left_out}")
        if len(self._sources_by_shape) >= _CACHED_SHAPES:
            self._sources_by_shape.clear()
        unchanged = sources == [(name, name) for name in event]
        return self._sources_by_shape.setdefault(tuple(event), [] if unchanged else sources)

    def _look_for_key(self, names: list[str]) -> None:
        """Reject an event with a key that the first one lacked, or point out a possible key."""
        if "key" in usual_roles(names):
            raise RejectedError("it has a key, but the first event had none; set `columns.key`")
        ids = [n for n in names if n not in self._layout.fields and person_rank(n) is not None]
        if ids:
            self._notify(
                f"{ids[0][:40]} could be the key, but the first event had none; set `columns.key`"
            )
