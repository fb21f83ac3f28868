"""List a log's units and their groups. That is all that the choice of faces needs of the log."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from pac.mechanisms.crowd.units import Content, Group, Grouping, Units
from pac.model.stream import Ints
from pac.model.tick_policy import TickPolicy


@dataclass(frozen=True, eq=False)
class Census:
    """Some units, in the order of the whole log's stream."""

    policy: TickPolicy
    groups: list[Group]
    contents: list[Content]
    """The content of each group. The groups are sorted by it."""
    of_unit: Ints
    key: Ints
    start: Ints
    """Each window's first tick, or the tick of each key's first event."""
    last: Ints
    """The tick of each unit's last event."""

    @classmethod
    def of(cls, units: Units, grouping: Grouping, key_numbers: Ints) -> Self:
        stream, groups = units.stream, grouping.groups
        key = key_numbers[stream.key[units.first_row]]
        last = stream.time[np.append(units.first_row[1:], len(stream)) - 1]
        return cls(
            units.policy, [*groups.values()], [*groups], grouping.of_unit, key, units.start, last
        )

    @classmethod
    def merged(cls, censuses: Iterable[Self]) -> Self:
        """Join the units of different keys. Each group keeps the example with the least offsets."""
        parts = list(censuses)
        if len(parts) == 1:
            return parts[0]
        examples: dict[Content, Group] = {}
        for part in parts:
            for content, group in zip(part.contents, part.groups, strict=True):
                both = group, examples.get(content, group)
                examples[content] = min(both, key=lambda each: each.graph.offsets.tobytes())
        numbers = {content: number for number, content in enumerate(sorted(examples))}
        columns = (
            [np.array([numbers[c] for c in p.contents])[p.of_unit], p.key, p.start, p.last]
            for p in parts
        )
        table = np.hstack(list(columns))
        table = table[:, np.argsort(table[1], kind="stable")]
        return cls(parts[0].policy, [examples[c] for c in numbers], [*numbers], *table)

    def __len__(self) -> int:
        return len(self.of_unit)

    def peers(self) -> list[Ints]:
        """Return the sets of units that can hide each other: all keys, or each key's windows."""
        numbers = np.arange(len(self))
        if not self.policy.tumbling_window:
            return [numbers]
        return np.split(numbers, np.flatnonzero(np.diff(self.key)) + 1)
