"""Follow the common sequences quickly: those with no blocker, in which no type comes twice.

As in `partial`, each prefix keeps only the partial match that started last.
"""

from collections.abc import Iterable

from pac.gate.partial import Start, in_reach
from pac.model.pattern import Pattern
from pac.model.window import Window


def is_plain(sequence: Pattern) -> bool:
    return not sequence.alternatives and len(set(sequence.types)) == len(sequence.types)


Steps = dict[str, list[tuple[int, int, int, tuple[str, ...], Pattern, Pattern]]]
"""By type, the steps that it fills: the numbers of the prefix that ends there, of the first and of
the last, then the later types, the sequence and its pattern. Plain tuples unpack fastest."""


def steps_of(sequences: Iterable[tuple[Pattern, Pattern]]) -> Steps:
    """Number the prefixes of plain sequences, each of which comes with its pattern."""
    steps, first = Steps(), 0
    for sequence, pattern in sequences:
        types, last = sequence.types, first + len(sequence.types) - 1
        for index, type in enumerate(types):
            step = first + index, first, last, types[index + 1 :], sequence, pattern
            steps.setdefault(type, []).append(step)
        first = last + 1
    return steps


class PlainMatches:
    """The partial matches of some plain sequences, among one key's events."""

    __slots__ = ("_starts", "_steps", "_tied", "_time", "_window")

    def __init__(self, steps: Steps, window: Window | None) -> None:
        self._steps, self._window = steps, window
        self._starts: dict[int, Start] = {}
        """The latest start of each prefix."""
        self._time: int | None = None
        self._tied: dict[str, Start] = {}
        """The latest event of each type at that time."""

    def take(
        self, type: str, time: int, position: int, complete: list[Pattern], withhold: bool
    ) -> None:
        """Add the patterns that an event completes. With `withhold`, forget it if there are any."""
        if not (steps := self._steps.get(type)):
            return
        here, starts, extended = (time, position), self._starts, {}
        tied = self._tied if time == self._time else {}
        for prefix, first, last, later_types, sequence, pattern in steps:
            if not (start := here if prefix == first else starts.get(prefix - 1)):
                continue
            extended[prefix], reached = start, prefix
            # Tied events match in any order, so those that came before may fill the next steps.
            for later in later_types if tied else ():
                if later not in tied:
                    break
                reached += 1
                extended[reached] = start = min(start, tied[later])
            if reached == last and in_reach(sequence, self._window, start, here):
                complete.append(pattern)
        if not (complete and withhold):
            starts.update(extended)
            tied[type] = here
            self._time, self._tied = time, tied
