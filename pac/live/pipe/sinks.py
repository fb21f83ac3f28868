"""Write the output and the rejects. After a crash, compare with what a file already holds."""

import json
import os
import select
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pac.io.atomic import writing
from pac.io.write_lock import lock
from pac.live.pipe.lines import Position
from pac.model.errors import InputError

_BLOCK = 1 << 16


class Sink:
    """A file or a pipe. Writes block while its reader is behind, so that nothing piles up.

    A file is locked against other runs, except those for which it is also `shared`.
    """

    def __init__(self, fd: int, name: str, *, shared: bool = False) -> None:
        self.fd, self.name = fd, name
        self.position = Position()
        self.is_file = stat.S_ISREG(os.fstat(fd).st_mode)
        self.ahead = 0
        """The number of bytes that a killed run wrote after its last safepoint."""
        if self.is_file:
            with writing(name):
                lock(fd, shared=shared)

    @property
    def size(self) -> int:
        return os.fstat(self.fd).st_size

    def clear(self) -> None:
        if self.is_file:
            with writing(self.name):
                os.ftruncate(self.fd, 0)

    def resume(self, position: Position) -> None:
        """Go back to a saved position. What follows it is compared, and never written again."""
        self.position = position
        self.ahead = max(0, self.size - position.offset)

    def resume_output(self, offset: int, crc: int) -> None:
        """Go back to a saved position, if the file still begins as it did."""
        written = Position(offset, crc)
        if not written.matches(self.fd):
            raise InputError(f"{self.name} is not the output that the state is for")
        self.cut_zeros(offset)
        self.resume(written)

    def require_empty(self) -> None:
        if self.size:
            raise InputError(
                f"{self.name} is not empty, and there is no state for it; going on could release "
                "its events twice, at different times"
            )

    def diverged(self) -> InputError:
        return InputError(
            f"{self.name} holds other events than this run releases, so the output, the input or "
            "the mechanism has changed since the crash; nothing more was written"
        )

    def write_or_refuse(self, data: bytes) -> None:
        if not self.write(data):
            raise self.diverged()

    def lines_ahead(self) -> tuple[bytes, bytes]:
        """Return the whole lines after the position, and the start of an unfinished last line."""
        starts = range(self.position.offset, self.size, _BLOCK)
        data = b"".join(os.pread(self.fd, _BLOCK, start) for start in starts)
        cut = data.rfind(b"\n") + 1
        return data[:cut], data[cut:]

    def lines_behind(self) -> Iterator[bytes]:
        """Yield the lines before the position, from the last to the first."""
        rest = b""
        for stop in range(self.position.offset, 0, -_BLOCK):
            start = max(0, stop - _BLOCK)
            rest, *lines = (os.pread(self.fd, stop - start, start) + rest).split(b"\n")
            yield from filter(None, reversed(lines))
        if rest:
            yield rest

    def cut_zeros(self, offset: int) -> None:
        """Cut the file at its first zero byte from `offset` on, as a power cut can leave them."""
        for start in range(offset, self.size, _BLOCK):
            if (zero := os.pread(self.fd, _BLOCK, start).find(b"\0")) >= 0:
                os.ftruncate(self.fd, start + zero)
                return

    def cut_fragment(self, fragment: bytes) -> None:
        """Remove an unfinished line, if that is all that lies after the position."""
        offset = self.position.offset
        if 0 < self.ahead == len(fragment) and os.pread(self.fd, self.ahead, offset) == fragment:
            with writing(self.name):
                os.ftruncate(self.fd, offset)
            self.ahead = 0

    def write(self, data: bytes) -> bool:
        """Write data. Return False, and write nothing, if the file has other bytes here."""
        with writing(self.name):
            old = b""
            if self.ahead:
                old = os.pread(self.fd, min(len(data), self.ahead), self.position.offset)
                if not data.startswith(old):
                    return False
            left = memoryview(data)[len(old) :]
            while left:
                select.select([], [self.fd], [])
                with suppress(BlockingIOError):
                    left = left[os.write(self.fd, left) :]
        self.ahead -= len(old)
        self.position.advance(data)
        return True

    def sync(self) -> None:
        if self.is_file:
            with writing(self.name):
                os.fsync(self.fd)


class Rejects:
    """The file of rejected lines, which only ever grows. A run without any leaves no new file.

    Several runs may append to a `shared` file. Any other is created at once, so as to be locked.
    """

    def __init__(self, path: Path, *, shared: bool) -> None:
        self.path, self._shared = path, shared
        self._sink: Sink | None = None
        is_new = not path.exists()
        if is_new and not os.access(path.parent, os.W_OK):
            raise InputError(f"cannot write {path}; name another file with --rejects")
        self._remove_if_empty = is_new and not shared
        if not (is_new and shared):
            self._open()

    def add(self, number: int, reason: str, line: bytes) -> None:
        # The escapes keep bytes that are not UTF-8.
        text = line.removesuffix(b"\n").decode(errors="surrogateescape")
        entry = json.dumps({"line": number, "reason": reason, "text": text}).encode() + b"\n"
        sink = self._sink or self._open()
        if not sink.write(entry):
            sink.resume(Position(sink.size))
            sink.write(entry)

    def save(self) -> int:
        """Flush the file to disk, and return the offset from which to resume."""
        if not self._sink:
            return 0
        self._sink.sync()
        return self._sink.position.offset

    def resume(self, offset: int) -> None:
        if self._sink and offset <= self._sink.position.offset:
            self._sink.resume(Position(offset))

    def close(self) -> None:
        if not self._sink:
            return
        if self._remove_if_empty and not self._sink.size:
            with suppress(OSError):
                self.path.resolve().unlink()
        os.close(self._sink.fd)

    def _open(self) -> Sink:
        with writing(self.path):
            fd = os.open(self.path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        self._sink = sink = Sink(fd, str(self.path), shared=self._shared)
        if sink.is_file:
            with writing(self.path):
                if os.fstat(fd).st_uid != os.geteuid():
                    raise InputError("another user owns it, and could read it")
                os.fchmod(fd, 0o600)
        sink.resume(Position(sink.size))
        return sink
