"""Add up the scores, the counts and the proofs of the parts. No match spans two of them."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self, TypeVar

from pac.driver.changes import Changes, TypeChanges
from pac.model.duration import Duration
from pac.proof import Proof
from pac.score import Score

_Record = TypeVar("_Record")


@dataclass(frozen=True, kw_only=True)
class Totals:
    """What was done to some keys."""

    score: Score
    consumer_scores: dict[str, Score]
    changes: Changes
    by_type: dict[str, TypeChanges]
    proof: Proof | None
    ambiguous_times: int
    respelt: int
    left_alone: int
    released_additions: int
    outside_period: int

    @classmethod
    def of(cls, parts: Sequence[Self]) -> Self:
        return _summed(
            parts,
            score=_score,
            consumer_scores=_by_name(_score),
            changes=lambda each: _summed(each, steps=_steps),
            by_type=lambda each: dict(sorted(_by_name(_type_changes)(each).items())),
            proof=_proof,
        )


def _summed(records: Sequence[_Record], **ways: Callable[[list[Any]], object]) -> _Record:
    """Add up dataclasses field by field, except for the fields that have another way."""
    kind: Any = type(records[0])
    names = (field.name for field in fields(kind))
    total: _Record = kind(**{n: ways.get(n, sum)([getattr(r, n) for r in records]) for n in names})
    return total


def _by_name(add: Callable[[list[Any]], object]) -> Callable[[list[Any]], dict[str, Any]]:
    def add_each(parts: list[Mapping[str, Any]]) -> dict[str, Any]:
        names = dict.fromkeys(name for part in parts for name in part)
        return {name: add([part[name] for part in parts if name in part]) for name in names}

    return add_each


def _score(scores: list[Score]) -> Score:
    return _summed(
        scores,
        public=_by_name(lambda each: _summed(each, weight=max)),
        private=_by_name(lambda each: _summed(each, penalty=math.fsum)),
    )


def _steps(parts: list[Mapping[str, int]]) -> dict[str, int]:
    return dict(sorted(sum(map(Counter, parts), Counter[str]()).items()))


def _type_changes(parts: list[TypeChanges]) -> TypeChanges:
    return _summed(parts, largest_shift=lambda s: max(s, key=lambda t: Duration.parse(t).amount))


def _proof(parts: list[Proof | None]) -> Proof | None:
    if None in parts:
        return None
    return _summed(
        parts,
        bound=math.fsum,
        gap=math.fsum,
        obstacles=lambda each: tuple(dict.fromkeys(cause for some in each for cause in some)),
    )
