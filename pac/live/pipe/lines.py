"""Read a stream's lines as they come, with bounded memory, until it ends or a signal stops it."""

import os
import select
import signal
import stat
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO

from pac.model.errors import InputError

LONGEST_LINE = 1_000_000
_CHUNK = 1 << 16
# More than a pipe holds, so that a stop loses no line that was sent before it.
_LAST_CHUNKS = 17
_POLL = 0.05


@dataclass
class Position:
    """How far a file has been read or written, with a checksum of the bytes up to there."""

    offset: int = 0
    crc: int = 0

    def advance(self, data: bytes) -> None:
        self.offset += len(data)
        self.crc = zlib.crc32(data, self.crc)

    def matches(self, fd: int) -> bool:
        """Return whether a file begins with the bytes that this position has passed."""
        found = Position()
        while data := os.pread(fd, min(_CHUNK, self.offset - found.offset), found.offset):
            found.advance(data)
        return found == self


class LineReader:
    """Reads lines with their line feeds. A line that is too long comes in several pieces."""

    def __init__(self, fd: int, name: str, *, follow: bool = False) -> None:
        self.fd, self.name = fd, name
        self.position = Position()
        self.is_file = stat.S_ISREG(os.fstat(fd).st_mode)
        self._follow = follow and self.is_file
        self.rest = b""
        """The start of a line that has no end yet."""
        self.stopped = False
        """Whether a signal came before the end of the input."""
        self.one_by_one = False
        """Whether each batch is to be a single line."""

    def seek(self, position: Position) -> None:
        """Go on from a saved position, if the file still begins with the same bytes."""
        if not position.matches(self.fd):
            raise InputError(
                f"{self.name} does not begin as the input did when the state was saved"
            )
        os.lseek(self.fd, position.offset, os.SEEK_SET)
        self.position = position

    def batches(self, stop_fd: int, idle: float | None) -> Iterator[list[bytes] | None]:
        """Yield the lines that have arrived, or None after `idle` seconds without input.

        Stop at the end of the input, or when `stop_fd` becomes readable.
        """
        for chunk in self._chunks(stop_fd, idle):
            if chunk is None:
                yield None
                continue
            data = self.rest + chunk
            lines = list(iter(partial(BytesIO(data).readline, LONGEST_LINE), b""))
            is_whole = lines[-1].endswith(b"\n") or len(lines[-1]) == LONGEST_LINE
            self.rest = b"" if is_whole else lines.pop()
            while self.one_by_one and len(lines) > 1:
                self.position.advance(lines[0])
                yield [lines.pop(0)]
            self.position.advance(b"".join(lines))
            yield lines

    def take_rest(self) -> list[bytes]:
        """Return the unfinished last line, if there is one, and count it as read."""
        rest, self.rest = self.rest, b""
        self.position.advance(rest)
        return [rest] if rest else []

    def _chunks(self, stop_fd: int, idle: float | None) -> Iterator[bytes | None]:
        while stop_fd not in (ready := select.select([self.fd, stop_fd], [], [], idle)[0]):
            chunk = self._read() if ready else None
            if chunk != b"":
                yield chunk
            elif not self._follow:
                return
            elif not self._wait_for_growth(stop_fd, idle):
                yield None
        self.stopped = True
        if not self.is_file:
            yield from self._chunks_already_sent()

    def _chunks_already_sent(self) -> Iterator[bytes]:
        for _ in range(_LAST_CHUNKS):
            is_ready = select.select([self.fd], [], [], 0)[0]
            chunk = self._read() if is_ready else b""
            if not chunk:
                return
            yield chunk

    def _wait_for_growth(self, stop_fd: int, idle: float | None) -> bool:
        """Wait for the file to grow or for a signal. Return False if `idle` seconds pass first."""
        end = self.position.offset + len(self.rest)
        start = time.monotonic()
        while (size := os.fstat(self.fd).st_size) == end:
            if select.select([stop_fd], [], [], _POLL)[0]:
                break
            if idle and time.monotonic() - start >= idle:
                return False
        if size < end:
            raise InputError(f"{self.name} has become shorter, so it cannot be followed")
        return True

    def _read(self) -> bytes:
        try:
            return os.read(self.fd, _CHUNK)
        except OSError as error:
            raise InputError(f"cannot read {self.name}: {error.strerror}") from None


@contextmanager
def stop_signals() -> Iterator[int]:
    """Yield a descriptor that SIGTERM or SIGINT makes readable. A second signal is fatal."""
    stop_fd, write_fd = os.pipe()
    numbers = signal.SIGTERM, signal.SIGINT

    def request_stop(*_: object) -> None:
        os.write(write_fd, b"!")
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)

    before = {number: signal.signal(number, request_stop) for number in numbers}
    try:
        yield stop_fd
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        os.close(stop_fd)
        os.close(write_fd)
