"""The one evaluator: score a release against its input (equations 2 and 3 of the paper)."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pac.matching.common import common_by_last, count_common
from pac.matching.count import Counts, Tally, running_sum
from pac.model.pattern import Pattern
from pac.model.stream import Floats, Ints, Stream
from pac.model.tick_policy import TickPolicy


@dataclass(frozen=True)
class PublicScore:
    """What became of the matches of one public pattern."""

    weight: float
    kept: int
    gained: int
    lost: int


@dataclass(frozen=True)
class PrivateScore:
    """The matches of one private pattern before and after, and the price of those exposed."""

    found: int
    exposed: int
    penalty: float


@dataclass(frozen=True)
class Score:
    """A release's score. `tp`, `fp` and `fn` are weighted."""

    public: Mapping[str, PublicScore]
    private: Mapping[str, PrivateScore]

    @property
    def tp(self) -> float:
        return sum(part.weight * part.kept for part in self.public.values())

    @property
    def fp(self) -> float:
        return sum(part.weight * part.gained for part in self.public.values())

    @property
    def fn(self) -> float:
        return sum(part.weight * part.lost for part in self.public.values())

    @property
    def qos(self) -> float:
        at_stake = self.tp + self.fn
        return (self.tp - self.fp) / at_stake if at_stake else float(not self.fp)

    @property
    def exposed(self) -> int:
        return sum(part.exposed for part in self.private.values())

    @property
    def utility(self) -> float:
        return self.tp - self.fp - sum(part.penalty for part in self.private.values())


def count_matches(stream: Stream, policy: TickPolicy) -> dict[str, int]:
    """The number of matches of each pattern, public ones first."""
    evaluator = Evaluator(stream, policy)
    return {name: tally.total for name, tally in (evaluator.public | evaluator.private).items()}


class Evaluator:
    """Scores any number of releases of one input."""

    def __init__(self, original: Stream, policy: TickPolicy) -> None:
        self._original, self._policy = original, policy
        self.public = {p.name: Tally(original, p, policy.window, ties=False) for p in policy.public}
        self.private = {
            p.name: Tally(original, p, policy.window, ties=True) for p in policy.private
        }

    def score(self, release: Stream) -> Score:
        touched = self._touched_types(release)
        return Score(
            {p.name: self._public(p, release, touched) for p in self._policy.public},
            {p.name: self._private(p, release) for p in self._policy.private},
        )

    def losses(self, release: Stream) -> Floats:
        """For each key, how far its utility is below the weight of its public matches."""
        original, window, touched = (
            self._original,
            self._policy.window,
            self._touched_types(release),
        )
        losses = np.zeros(len(original.key_names))

        def charge(stream: Stream, rows: Ints, counts: Counts, weight: float) -> None:
            np.add.at(losses, stream.key[rows], weight * counts.astype(float))

        for pattern in self._policy.public_with(touched):
            before, after = self.public[pattern.name], Tally(release, pattern, window, ties=False)
            charge(original, before.rows, before.by_last, pattern.weight)
            charge(release, after.rows, after.by_last, pattern.weight)
            for rows, kept in common_by_last(original, release, pattern, window):
                charge(original, rows, kept, -2 * pattern.weight)
        for pattern in self._policy.sensitive:
            if (tally := Tally(release, pattern, window, ties=True)).total:
                charge(
                    release, tally.rows, self._prices(pattern, release, tally), pattern.criticality
                )
        return losses

    def _touched_types(self, release: Stream) -> set[str]:
        """The types with an event that was moved, dropped or added. The others match as before."""
        original = self._original
        if self._policy.counts_events:
            return {*original.type_names, *release.type_names}
        rows = release.find(original.id)
        changed = rows < 0
        changed[~changed] = release.time[rows[~changed]] != original.time[~changed]
        touched = {original.type_names[code] for code in np.unique(original.type[changed])}
        return touched | {release.type_names[code] for code in release.type[release.id < 0]}

    def _public(self, pattern: Pattern, release: Stream, touched: set[str]) -> PublicScore:
        before = self.public[pattern.name].total
        if touched.isdisjoint(pattern.types):
            return PublicScore(pattern.weight, before, gained=0, lost=0)
        after = Tally(release, pattern, self._policy.window, ties=False).total
        kept = (
            before and after and count_common(self._original, release, pattern, self._policy.window)
        )
        return PublicScore(pattern.weight, kept, gained=after - kept, lost=before - kept)

    def _private(self, pattern: Pattern, release: Stream) -> PrivateScore:
        tally = Tally(release, pattern, self._policy.window, ties=True)
        prices = float(self._prices(pattern, release, tally).sum()) if tally.total else 0.0
        penalty = prices * pattern.criticality
        return PrivateScore(self.private[pattern.name].total, tally.total, penalty)

    def _prices(self, pattern: Pattern, release: Stream, tally: Tally) -> Counts:
        """For each of the tally's rows, a part of its key's sum of S + 1 over the exposed matches.

        S is the public weight that has started by the end of a scope, less the weight that has
        ended before its start. Each part depends on one event of the match, so none is listed.
        """
        window, rows, original = self._policy.window, tally.rows, self._original
        keys, times = release.key[rows], release.time[rows]
        by_start = by_end = tally.by_last
        if window is None and pattern.within is None:
            start, stop = original.key_bounds[keys], original.key_bounds[keys + 1]
        else:
            if window is None:
                first, last, by_start = times, times, tally.by_first
            elif window.by == "time":
                first, last = (
                    window.start(window.first(times)),
                    window.stop(window.first(times)) - 1,
                )
            else:
                first, last = self._count_window_times(release, rows)
            start, stop = original.locate(keys, first), original.locate(keys, last + 1)
        started, ended = self._public_weight
        prices: Counts = by_end * (started[stop] + 1) - by_start * ended[start]
        return prices

    def _count_window_times(self, release: Stream, rows: Ints) -> tuple[Ints, Ints]:
        window, keys = self._policy.window, release.key[rows]
        assert window is not None
        number, offset = window.first(release.position(rows)), release.key_bounds[keys]
        stop = np.minimum(offset + window.stop(number), release.key_bounds[keys + 1])
        start = np.minimum(offset + window.start(number), stop - 1)
        return release.time[start], release.time[stop - 1]

    @cached_property
    def _public_weight(self) -> tuple[Floats, Floats]:
        """The weight of the input's public matches that start, and that end, before each row."""
        starts, ends = np.zeros((2, len(self._original)))
        for pattern in self._policy.public:
            tally = self.public[pattern.name]
            starts[tally.rows] += pattern.weight * tally.by_first.astype(float)
            ends[tally.rows] += pattern.weight * tally.by_last.astype(float)
        return running_sum(starts), running_sum(ends)
