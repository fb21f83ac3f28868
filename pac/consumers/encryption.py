"""Encrypt files and single lines to a consumer's public key, in the format age.

A file is one age message. A line of a live stream is one too, as `{"age": "BASE64"}`, so that a
broker can pass on each by itself.
"""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import pyrage
from pyrage.x25519 import Identity, Recipient

from pac.model.errors import InputError, error_context
from pac.model.keys import checked_public_key, secret_keys

_FILE_START = b"age-encryption.org/"
_ARMOUR = b"-----BEGIN AGE"
_FIELD = "age"
_BLOCK = 256
"""A line is padded to a multiple of this many bytes, since its length would show its type."""


def encrypt(data: bytes, public_key: str) -> bytes:
    """Encrypt data so that only the holder of the secret key can read it."""
    return bytes(pyrage.encrypt(data, [Recipient.from_str(checked_public_key(public_key))]))


def decrypt(data: bytes, secret_key: str) -> bytes:
    """Return what an encrypted file holds, or what the encrypted lines of a live stream hold.

    Args:
        secret_key: a secret key, or the text of a file with one or more.
    """
    return b"".join(decrypted_parts(data.splitlines(keepends=True), secret_keys(secret_key)))


def encrypt_lines(lines: Iterable[bytes], public_key: str) -> bytes:
    """Encrypt each line, given without its line feed, into a line of its own."""
    recipients = [Recipient.from_str(public_key)]
    padded = (line + b" " * (-len(line) % _BLOCK) for line in lines)
    messages = (base64.b64encode(pyrage.encrypt(line, recipients)).decode() for line in padded)
    return "".join(json.dumps({_FIELD: message}) + "\n" for message in messages).encode()


def decrypted_parts(
    lines: Iterable[bytes],
    keys: list[Identity],
    on_bad_line: Callable[[InputError], None] | None = None,
) -> Iterator[bytes]:
    """Yield the content of an encrypted file or, as soon as it comes, of each encrypted line.

    The error for a line that cannot be decrypted goes to `on_bad_line`, or else is raised.
    """
    rest = iter(lines)
    first = next(rest, b"")
    if first.startswith(_FILE_START):
        yield _opened(b"".join([first, *rest]), keys)
        return
    if first.startswith(_ARMOUR):
        raise InputError("it is in age's text armour, which `age --decrypt` reads")
    for number, line in enumerate(chain([first], rest), 1):
        if not line.strip():
            continue
        try:
            with error_context(f"line {number}"):
                content = _opened(_message_in(line), keys)
        except InputError as error:
            if on_bad_line is None:
                raise
            on_bad_line(error)
        else:
            yield content.rstrip(b" ") + b"\n"


def _message_in(line: bytes) -> bytes:
    try:
        return base64.b64decode(json.loads(line)[_FIELD], validate=True)
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError("it is not encrypted, or it was cut short") from None


def _opened(message: bytes, keys: list[Identity]) -> bytes:
    try:
        return bytes(pyrage.decrypt(message, keys))
    except pyrage.DecryptError:
        raise InputError("it was encrypted to another key, or it is damaged") from None
