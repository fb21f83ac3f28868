"""Replace keys by keyed hashes that differ between consumers."""

import base64
import hmac
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from pac.io.roles import Roles
from pac.model.errors import InputError, error_context
from pac.model.keys import secret_keys
from pac.model.pattern import fold
from pac.model.policy import Policy, cell_rules

if TYPE_CHECKING:
    from pyrage.x25519 import Identity

_BYTES = 15
"""Among a billion keys, two share a pseudonym with a chance below 1 in 10**18."""
_GUESSABLE = 2**64


@dataclass(frozen=True)
class Pseudonyms:
    """HMAC-SHA-256 of a consumer's name and a key, under a secret that no consumer has."""

    _secret: bytes = field(repr=False)

    @classmethod
    def of(cls, pseudonym_key: str | None, seed: int) -> Self:
        """Take the secret from a secret key or, if there is none, from the run's seed."""
        if pseudonym_key is None:
            return cls(f"seed {seed}".encode())
        return cls(str(_secret_key(pseudonym_key)).encode())

    def __call__(self, consumer: str, key: str) -> str:
        text = f"{consumer}\0{key}".encode(errors="surrogatepass")
        digest = hmac.digest(self._secret, text, "sha256")
        return base64.b32encode(digest[:_BYTES]).decode().lower()

    @property
    def fingerprint(self) -> str:
        """Text that identifies the secret, and does not give it away."""
        return self("", "")


def has_pseudonyms(policy: Policy) -> bool:
    return any(consumer.pseudonyms for consumer in policy.consumers.values())


def refuse_tested_keys(policy: Policy, roles: Roles) -> None:
    """Refuse pseudonyms if there is no key, or if replacing it would change a type or a time."""
    if not has_pseudonyms(policy):
        return
    if not roles.key:
        raise InputError(
            "`pseudonyms` replaces keys, but these events have none; name it in `columns.key`"
        )
    tested = (each.column for rule in cell_rules(policy).values() for each in rule)
    others = {fold(str(column)) for column in [*roles.type, *roles.time, *tested] if column}
    for column in (column for column in roles.key if fold(str(column)) in others):
        raise InputError(
            f"`pseudonyms` would replace the column {column!r}, which also decides a type or a "
            "time, so the release could be read with other events than the gate saw"
        )


def refuse_consumers_key(policy: Policy, pseudonym_key: str | None) -> None:
    """Refuse a pseudonym key that a consumer holds, since it could undo all pseudonyms."""
    if pseudonym_key is None:
        return
    public = str(_secret_key(pseudonym_key).to_public())
    for name in (name for name, each in policy.consumers.items() if each.encrypt == public):
        raise InputError(
            f"the pseudonym key is the secret key of {name!r}, who could undo all pseudonyms with "
            "it; make one of your own with `pac keygen`"
        )


def _secret_key(pseudonym_key: str) -> "Identity":
    with error_context("the pseudonym key"):
        return secret_keys(pseudonym_key)[0]


def pseudonym_warnings(
    policy: Policy, pseudonym_key: str | None, seed: int | None, *, keeps_columns: bool
) -> Iterator[str]:
    """Warn of what would let a consumer undo its pseudonyms."""
    if not has_pseudonyms(policy):
        return
    if pseudonym_key is None and seed is not None and abs(seed) < _GUESSABLE:
        yield (
            "the pseudonyms come from the seed, so whoever guesses that can test any key; give "
            "--pseudonym-key, or no --seed"
        )
    if keeps_columns:
        yield "`pseudonyms` replaces only the key, and a kept column may still name a person"


def pseudonym_notices(policy: Policy, pseudonym_key: str | None, seed: int | None) -> Iterator[str]:
    if pseudonym_key is not None and not has_pseudonyms(policy):
        yield "the pseudonym key is not used, since no consumer has `pseudonyms: true`"
    elif has_pseudonyms(policy) and pseudonym_key is None and seed is None:
        yield "without --pseudonym-key, another file or a new stream gets other pseudonyms"
