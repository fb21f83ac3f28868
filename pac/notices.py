"""Warnings about what a policy or a release does not do, though its author may think so."""

from collections.abc import Iterator

from pac.driver.changes import Changes
from pac.io.log import Log
from pac.model.errors import nearest
from pac.model.plugin import Mechanism
from pac.score import Score


def absent_types(log: Log) -> Iterator[str]:
    """The policy's types that never occur: a misspelt one switches its rule off."""
    policy, occurring = log.policy, set(log.stream.type_names)
    rules = [(p.types, f"the pattern {p.name!r} hides nothing") for p in policy.private]
    rules += [(p.types, f"the pattern {p.name!r} never matches") for p in policy.public]
    rules += [(pair, "its causal rule has no effect") for pair in sorted(policy.causal)]
    rules += [((type,), "its epsilon has no effect") for type in policy.epsilon_by_type]
    consequences: dict[str, str] = {}
    for types, consequence in rules if occurring else ():
        for type in types:
            if type not in occurring:
                consequences.setdefault(type, consequence)
    for type, consequence in consequences.items():
        guess = nearest(type, occurring)
        yield f"{type!r} never occurs, so {consequence}" + f"; did you mean {guess!r}?" * bool(
            guess
        )


def about_release(
    log: Log, mechanism: Mechanism, changes: Changes, score: Score, left_out: list[str]
) -> Iterator[str]:
    yield from absent_types(log)
    if changes.events and mechanism.shifts and not log.policy.max_epsilon:
        yield "epsilon is below one tick, so no event could be shifted"
    if too_hard := changes.steps.get("budget"):
        yield (
            f"windows left to the gate because they were too much work: {too_hard}; "
            "a shorter window or WITHIN makes them easier"
        )
    if left_out:
        yield f"left out the columns that the policy does not use: {', '.join(left_out)}"
    if score.exposed:
        yield f"the release still holds private matches: {score.exposed}"
