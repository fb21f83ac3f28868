"""Write a file whole or not at all."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block ends without an error."""
    if path.exists() and not path.is_file():
        # A device or a pipe, such as /dev/null, must be written to and never replaced.
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    # The name ends as the final one does, because writers choose a format by it.
    scratch = path.with_name(f".partial-{secrets.token_hex(4)}-{path.name[-100:]}")
    try:
        if path.exists():
            scratch.touch(mode=path.stat().st_mode & 0o777 | 0o200)
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def remove_scratch(folder: Path) -> None:
    """Remove the scratch files that killed writers have left anywhere in a folder."""
    for scratch in folder.rglob(f".partial-{'[0-9a-f]' * 8}-*"):
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
