"""Choose patterns for the best, average and worst scenario of section 5.4.

The scenarios differ in how many ordered pairs of the public patterns are pairs of private ones
too. The private patterns are the same in all three, and each of their types is in a public pattern:
otherwise dropping that type would cost nothing.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import combinations
from typing import Literal, TypeVar

from pac.model.errors import InputError
from pac.model.pattern import Pattern, contains

Scenario = Literal["best", "average", "worst"]
_Part = TypeVar("_Part")

SHARES: dict[Scenario, float] = {"best": 0.0, "average": 0.5, "worst": 1.0}
"""The share of the public patterns' pairs that each scenario aims to have in private ones."""


def choose(
    pool: Sequence[Pattern],
    private: int,
    public: int,
    scenario: Scenario,
    more_public: Sequence[Pattern] = (),
) -> tuple[list[Pattern], list[Pattern]]:
    """Private and public patterns from a shuffled pool, earlier ones first among equals.

    If the patterns are too few to share all private types, they share as many as they can.
    """
    secrets, options = _private(tuple(pool), tuple(more_public), private, public)
    return list(secrets), _public(options, secrets, public, scenario)


def shared_pairs(private: Iterable[Pattern], public: Iterable[Pattern]) -> float | None:
    """The share of the public patterns' ordered pairs that some private pattern has too."""
    secret = _union(_pairs, private)
    shared = [pair in secret for pattern in public for pair in _pairs(pattern.types)]
    return sum(shared) / len(shared) if shared else None


def shared_types(private: Iterable[Pattern], public: Iterable[Pattern]) -> float | None:
    """The share of the private patterns' types that some public pattern has too."""
    secret = _union(_types, private)
    return len(secret & _union(_types, public)) / len(secret) if secret else None


@lru_cache(maxsize=1)  # The runs of one seed follow each other.
def _private(
    pool: tuple[Pattern, ...], more_public: tuple[Pattern, ...], count: int, public: int
) -> tuple[list[Pattern], list[Pattern]]:
    """Private patterns that suit all three scenarios, and the public ones to choose from."""
    for all_types in True, False:
        secrets, options = list[Pattern](), [*pool, *more_public]
        # The only pair of a shorter pattern could not be shared without being contained.
        for secret in (pattern for pattern in pool if len(pattern.types) > 2):
            left = _without_containing(options, secret)
            if _allows_all(left, [*secrets, secret], public, all_types):
                secrets, options = [*secrets, secret], left
            if len(secrets) == count:
                return secrets, options
    raise InputError(
        f"the data set's patterns do not give {count} private and {public} public ones for "
        "all three scenarios; ask for fewer private ones"
    )


def _without_containing(options: list[Pattern], secret: Pattern) -> list[Pattern]:
    """A public pattern that contains a private one is lost under any mechanism, so none may."""
    pairs = _pairs(secret.types)
    return [
        p for p in options if not (pairs <= _pairs(p.types) and contains(p.types, secret.types))
    ]


def _allows_all(
    options: list[Pattern], secrets: list[Pattern], public: int, all_types: bool
) -> bool:
    worst = _needed(options, secrets, "worst")
    if not _union(_pairs, secrets) <= _union(_pairs, worst):
        return False
    if not len(worst) <= public <= len(_apart(options, secrets)):
        return False
    covers = (_needed(options, secrets, scenario)[:public] for scenario in ("best", "average"))
    return not all_types or all(shared_types(secrets, cover) == 1 for cover in covers)


def _needed(options: list[Pattern], secrets: list[Pattern], scenario: Scenario) -> list[Pattern]:
    """A few public patterns that hold the private types and, in the worst scenario, pairs."""
    if scenario == "worst":
        return _cover(options, secrets, _pairs)
    return _cover(_apart(options, secrets) if scenario == "best" else options, secrets, _types)


def _public(
    options: list[Pattern], secrets: list[Pattern], count: int, scenario: Scenario
) -> list[Pattern]:
    """Add the pattern that brings the share closest to its aim, until there are enough."""
    chosen, secret = _needed(options, secrets, scenario)[:count], _union(_pairs, secrets)

    def counts(pattern: Pattern) -> tuple[int, int]:
        return len(_pairs(pattern.types) & secret), len(_pairs(pattern.types))

    # Only these two counts matter, so the first pattern that has them stands for all.
    waiting: dict[tuple[int, int], list[tuple[int, Pattern]]] = {}
    taken = {pattern.name for pattern in chosen}
    for place, pattern in enumerate(options):
        if pattern.name not in taken:
            waiting.setdefault(counts(pattern), []).append((place, pattern))

    def miss(queue: list[tuple[int, Pattern]]) -> tuple[float, int]:
        place, pattern = queue[0]
        return abs((shared_pairs(secrets, [*chosen, pattern]) or 0) - SHARES[scenario]), place

    while len(chosen) < count:
        chosen.append(min(filter(None, waiting.values()), key=miss).pop(0)[1])
    return chosen


def _apart(options: list[Pattern], secrets: list[Pattern]) -> list[Pattern]:
    secret = _union(_pairs, secrets)
    return [pattern for pattern in options if secret.isdisjoint(_pairs(pattern.types))]


def _cover(
    options: list[Pattern],
    secrets: list[Pattern],
    parts: Callable[[tuple[str, ...]], frozenset[_Part]],
) -> list[Pattern]:
    """A few options that together have as many of the secrets' parts as all options do."""
    missing, cover = _union(parts, secrets), []
    while options := [p for p in options if not missing.isdisjoint(parts(p.types))]:
        cover.append(max(options, key=lambda pattern: len(missing & parts(pattern.types))))
        missing -= parts(cover[-1].types)
    return cover


def _union(
    parts: Callable[[tuple[str, ...]], frozenset[_Part]], patterns: Iterable[Pattern]
) -> set[_Part]:
    return {part for pattern in patterns for part in parts(pattern.types)}


@cache
def _pairs(types: tuple[str, ...]) -> frozenset[tuple[str, str]]:
    return frozenset(combinations(types, 2))


@cache
def _types(types: tuple[str, ...]) -> frozenset[str]:
    return frozenset(types)
