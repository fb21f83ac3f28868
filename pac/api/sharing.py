"""Settle what `protect` and `Filter` need for a policy's consumers, before any event is read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from pac.api.mechanism_setup import fresh_seed
from pac.consumers.pseudonyms import (
    Pseudonyms,
    has_pseudonyms,
    pseudonym_notices,
    pseudonym_warnings,
    refuse_consumers_key,
)
from pac.consumers.routing import Routing
from pac.model.policy import Policy


@dataclass(frozen=True)
class Sharing:
    """The pseudonyms of a run, and what its user should know about the consumers' parts."""

    pseudonyms: Pseudonyms
    warnings: tuple[str, ...]
    notices: tuple[str, ...]

    @classmethod
    def of(
        cls,
        policy: Policy,
        for_all: Policy,
        pseudonym_key: str | None,
        seed: int | None,
        *,
        keeps_columns: bool,
        has_ledger: bool = False,
    ) -> Self:
        """Take the policy with the chosen consumers, and the one `for_all` that it came from."""
        refuse_consumers_key(for_all, pseudonym_key)
        warnings = list(
            pseudonym_warnings(policy, pseudonym_key, seed, keeps_columns=keeps_columns)
        )
        if not has_ledger:
            warnings += _left_out_warnings(policy, for_all, seed)
        notices = list(pseudonym_notices(policy, pseudonym_key, seed))
        notices += Routing(policy).notices() if policy.consumers else ()
        if seed is None:
            seed = fresh_seed() if has_pseudonyms(policy) else 0
        pseudonyms = Pseudonyms.of(pseudonym_key, seed)
        return cls(pseudonyms, tuple(warnings), tuple(notices))


def _left_out_warnings(policy: Policy, for_all: Policy, seed: int | None) -> Iterator[str]:
    if others := ", ".join(repr(n) for n in for_all.consumers if n not in policy.consumers):
        advice = (
            "without --seed no run can repeat this release, so give them none of these events"
            if seed is None
            else "make their parts from the same input, options and --seed"
        )
        yield f"left out the consumers {others}; {advice}, since two releases show the edits"
