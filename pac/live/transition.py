"""Work out the policy that holds while a live stream passes from one policy to the next.

It has the new patterns, and the old private ones until no event from before the change can be part
of a match. docs/hand-over.md argues that the old guarantees hold across the change.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from pac.consumers.routing import blockers_of
from pac.driver.saved_state import SavedState
from pac.model.errors import InputError, error_context
from pac.model.hierarchy import variants
from pac.model.pattern import blocking_types
from pac.model.policy import Policy, Private, untimed_patterns

_MAY_CHANGE = "private", "public", "consumers"


@dataclass(frozen=True)
class Transition:
    """A hand-over that is not complete."""

    policy: Policy
    """The policy that holds meanwhile."""
    until: int
    """It holds for all the events that are released up to this tick."""

    def save(self) -> SavedState:
        return {"policy": json.dumps(self.policy.to_dict()), "until": self.until}

    @classmethod
    def restored(cls, saved: SavedState) -> Self:
        return cls(Policy.from_dict(json.loads(saved["policy"])), saved["until"])


def _refuse_other_changes(old: Policy, new: Policy) -> None:
    """Raise an `InputError` if more differs than a hand-over can change."""
    before, after = old.to_dict(), new.to_dict()
    for key in (key for key in before | after if key not in _MAY_CHANGE):
        # As text, since the order of the rules under `types` counts.
        if json.dumps(before.get(key)) != json.dumps(after.get(key)):
            raise InputError(
                f"`{key}` differs, and a hand-over can change only `private`, `public` and "
                "`consumers`"
            )
    if bool(old.consumers) != bool(new.consumers):
        raise InputError(
            "only one of the two policies has `consumers`, and a hand-over cannot turn one output "
            "into several or back; start a stream with one consumer if more may follow"
        )
    for name in old.consumers.keys() & new.consumers.keys():
        if old.consumers[name].pseudonyms != new.consumers[name].pseudonyms:
            raise InputError(
                f"{name} has had other keys so far, and `pseudonyms` would split each person in "
                "two in the middle of its file; give the consumer a new name"
            )
        if bool(old.consumers[name].encrypt) != bool(new.consumers[name].encrypt):
            raise InputError(
                f"only one of the two policies has `encrypt` for {name!r}, so its file would mix "
                "clear and encrypted lines; give the consumer a new name"
            )


def not_covered(patterns: Mapping[str, Private], by: Mapping[str, Private]) -> list[str]:
    """Return the names of the private patterns that are not in `by`, or are less critical there."""
    return [
        name
        for name, entry in patterns.items()
        if not any(
            other.pattern == entry.pattern and other.criticality >= entry.criticality
            for other in by.values()
        )
    ]


def policy_meanwhile(old_policy: Policy, running: Policy, new: Policy) -> Policy:
    """Return the policy that holds from the hand-over until the old one has no more to hide.

    `running` differs from the old policy while the hand-over to that one is not complete.
    """
    _refuse_other_changes(old_policy, new)
    if running.consumers != old_policy.consumers:
        raise InputError(
            "a consumer that came or went in the last hand-over still gets only blockers; run "
            "the stream with that policy until it has passed the time that was stated then"
        )
    settings, old = new.to_dict(), running.to_dict()
    for name in not_covered(running.private, new.private):
        free = name
        while free in settings["private"] or free in new.public:
            free = f"old {free}"
        settings["private"][free] = old["private"][name]
    with error_context("the old private patterns still hold for a while beside the new ones"):
        policy = Policy.from_dict(settings)
        if blockers := dict(_blockers_only(running, policy)):
            policy = Policy.from_dict(settings | {"consumers": settings["consumers"] | blockers})
    return policy


def _blockers_only(running: Policy, policy: Policy) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the consumers that come or go, with no pattern, if a hard pattern has a negation.

    A file that began or ended between a blocker and the events that it blocks would hold a match.
    """
    changing = sorted(running.consumers.keys() ^ policy.consumers.keys())
    private = untimed_patterns(policy)[: len(policy.private)]
    negated = [pattern for pattern in private if pattern.hard and blocking_types(pattern)]
    if not (changing and negated):
        return
    blockers = blockers_of(private)
    for pattern in negated:
        if any(each.alternatives and blockers.issuperset(each.types) for each in variants(pattern)):
            raise InputError(
                f"{changing[0]} cannot come or go, since all the steps of {pattern.name!r} are "
                "blockers too, so a file that begins or ends could hold a match; to stop a "
                "consumer's other rows, give it `public: []`"
            )
    for name in changing:
        consumer = (policy.consumers | running.consumers)[name]
        yield name, consumer.model_dump(exclude_defaults=True) | {"public": []}
