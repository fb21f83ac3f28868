"""Write and read the files of secret keys, and decrypt a file or a pipe."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from pac.cli import summary
from pac.cli.outputs import refuse_overwrite, require_writable
from pac.io.atomic import replacing, writing
from pac.io.encoding import leading_ascii
from pac.io.source import STANDARD
from pac.model.errors import InputError, error_context
from pac.model.keys import keygen, secret_keys

_LONGEST_KEY_FILE = 100_000


def save_new_key(path: Path) -> str:
    """Save a new secret key in a file that only its owner can read, and return the public key."""
    if str(path) == STANDARD:
        raise InputError("the secret key is confidential, so it goes to a file and not to stdout")
    pair = keygen()
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(path):
            raise InputError("it exists, and without it nothing encrypted to it could be read")
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(f"# public key: {pair.public}\n{pair.secret}\n")
    return pair.public


def read_key(path: Path) -> str:
    """Return the text of a file that holds a secret key."""
    with _opened(path) as file, error_context(str(path)):
        text = leading_ascii(file.read(_LONGEST_KEY_FILE))
        secret_keys(text)
    return text


def decrypt_file(source: Path, key_files: list[Path], output: Path, *, skip_bad: bool) -> None:
    """Decrypt to a file, which only its owner can read, or to stdout line by line."""
    from pac.consumers.encryption import decrypted_parts

    refuse_overwrite([output], [source, *key_files])
    keys = secret_keys("\n".join(map(read_key, key_files)))
    on_bad_line = (lambda error: summary.note(f"skipped {error}")) if skip_bad else None
    with _opened(source) as file, _created(output) as out:
        for part in _named_errors(source, decrypted_parts(file, keys, on_bad_line)):
            with writing(output):
                out.write(part)
                out.flush()


def _named_errors(source: Path, parts: Iterator[bytes]) -> Iterator[bytes]:
    with error_context(f"cannot decrypt {'stdin' if str(source) == STANDARD else source}"):
        yield from parts


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        opened = nullcontext(sys.stdin.buffer) if str(path) == STANDARD else path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    with opened as file:
        yield file


@contextmanager
def _created(path: Path) -> Iterator[BinaryIO]:
    if str(path) == STANDARD:
        yield sys.stdout.buffer
        return
    require_writable(path)
    with replacing(path, confidential=True) as scratch, scratch.open("wb") as file:
        yield file
