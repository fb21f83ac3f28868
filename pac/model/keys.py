"""Make and read the key pairs of the encryption format age (https://age-encryption.org/v1)."""

import re
from typing import TYPE_CHECKING, NamedTuple

from pac.model.errors import InputError

if TYPE_CHECKING:
    from pyrage.x25519 import Identity

ENCRYPTED_SUFFIX = ".age"
_SECRET_KEY = re.compile(r"AGE-SECRET-KEY-1\w+", re.IGNORECASE)


class KeyPair(NamedTuple):
    public: str
    """For `encrypt` in a policy. It may be shown to anybody."""
    secret: str
    """For `decrypt`. It stays with the consumer."""

    def __repr__(self) -> str:
        return f"KeyPair(public={self.public!r}, secret=...)"


def keygen() -> KeyPair:
    """Make a consumer's pair of keys."""
    from pyrage.x25519 import Identity

    identity = Identity.generate()
    return KeyPair(str(identity.to_public()), str(identity))


def checked_public_key(text: object) -> str:
    """Return a public key without outer spaces, or raise an `InputError` that does not quote it."""
    from pyrage import RecipientError
    from pyrage.x25519 import Recipient

    if _SECRET_KEY.search(str(text)):
        raise InputError(
            "this is a secret key, which only its consumer may have; give the public one"
        )
    try:
        return str(Recipient.from_str(str(text).strip()))
    except RecipientError:
        raise InputError(
            "give the consumer's whole public key, as `pac keygen` prints it: it begins with age1"
        ) from None


def secret_keys(text: str) -> "list[Identity]":
    """Return the secret keys in a text, such as a key file's. There has to be one at least."""
    from pyrage import IdentityError
    from pyrage.x25519 import Identity

    try:
        keys = [Identity.from_str(key) for key in _SECRET_KEY.findall(str(text))]
    except IdentityError:
        raise InputError("the secret key is damaged") from None
    if not keys:
        raise InputError(
            "found no secret key; `pac keygen` makes one, which begins with AGE-SECRET"
        )
    return keys
