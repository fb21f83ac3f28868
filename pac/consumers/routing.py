"""Decide which consumers get the rows of each type."""

from collections.abc import Iterable, Iterator

from pac.model.errors import InputError, unknown
from pac.model.hierarchy import accepted_by
from pac.model.language.syntax import ANY_TYPE
from pac.model.pattern import Pattern, blocking_types
from pac.model.policy import Policy, subtypes_of, untimed_patterns


def with_consumers(policy: Policy, names: Iterable[str] | None) -> Policy:
    """Return the policy with only these of its consumers. None keeps all."""
    if names is None:
        return policy
    chosen = [names] if isinstance(names, str) else list(names)
    if not policy.consumers:
        raise InputError("a consumer was chosen, but the policy has no `consumers`")
    if not chosen:
        raise InputError("choose at least one consumer")
    for name in (name for name in chosen if name not in policy.consumers):
        raise unknown("consumer", str(name), policy.consumers)
    consumers = {name: each for name, each in policy.consumers.items() if name in chosen}
    return policy.model_copy(update={"consumers": consumers})


def blockers_of(patterns: Iterable[Pattern]) -> frozenset[str]:
    """Return the types whose events can block a match of one of the patterns."""
    return frozenset[str]().union(*(accepted_by(p, blocking_types(p)) for p in patterns))


class Routing:
    """The types that each consumer gets: those of its patterns, and all private blockers.

    With every blocker there, a match in some rows of the joint release is a match in all of it.
    """

    def __init__(self, policy: Policy) -> None:
        patterns = {pattern.name: pattern for pattern in untimed_patterns(policy)}
        self._blockers = blockers_of(patterns[name] for name in policy.private)
        rules = (rule for each in subtypes_of(policy).values() for rule in each.rules.values())
        self._tested = ", ".join(sorted({c.column for rule in rules for c in rule if c.column}))
        self._own = {
            name: blockers_of(own).union(*(pattern.accepted_types for pattern in own))
            for name, consumer in policy.consumers.items()
            for own in [[patterns[pattern] for pattern in consumer.public]]
        }

    def gets(self, consumer: str, type: str) -> bool:
        own = self._own[consumer]
        return type in own or type in self._blockers or ANY_TYPE in own

    def notices(self) -> Iterator[str]:
        """Point out the rows and columns that a consumer gets beyond what its patterns name."""
        for name, own in self._own.items():
            if ANY_TYPE in own:
                yield f"{name} gets every row, since one of its patterns has `!*` or STRICT"
            elif further := ", ".join(sorted(self._blockers - own)):
                yield f"{name} also gets the types that block a private pattern: {further}"
        if self._tested:
            yield f"every consumer gets the columns that any pattern tests: {self._tested}"
