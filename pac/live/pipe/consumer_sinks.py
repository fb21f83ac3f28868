"""Write each consumer's lines to its own file or pipe, encrypted if the policy says so."""

from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass
from pathlib import Path

from pac.consumers.outputs import output_paths
from pac.driver.saved_state import SavedState
from pac.io.cells import Record
from pac.io.formats.json_lines import dump_lines
from pac.live.pipe.sinks import Sink
from pac.model.consumer_settings import ConsumerSettings
from pac.model.errors import error_context

SUFFIX = ".jsonl"


@dataclass
class _Part:
    sink: Sink
    public_key: str | None = None
    encrypted_ahead: int = 0
    """How many of the next lines a killed run has written. Encryption is random, so they are
    counted and not compared. The joint release is compared instead."""

    def write(self, records: list[Record]) -> None:
        if self.public_key is None:
            self.sink.write_or_refuse(dump_lines(records))
            return
        from pac.consumers.encryption import encrypt_lines

        written = min(self.encrypted_ahead, len(records))
        self.encrypted_ahead -= written
        lines = dump_lines(records[written:]).split(b"\n")[:-1]
        self.sink.write_or_refuse(encrypt_lines(lines, self.public_key))

    def resume(self, offset: int, crc: int, encrypted_ahead: int) -> None:
        self.sink.resume_output(offset, crc)
        if self.public_key:
            whole, unfinished = self.sink.lines_ahead()
            self.sink.write(whole)
            self.sink.cut_fragment(unfinished)
            self.encrypted_ahead = encrypted_ahead + whole.count(b"\n")


class ConsumerSinks:
    """The consumers' files in one folder. Without consumers, it does nothing."""

    def __init__(self, folder: Path, open_sink: Callable[[Path], Sink], *, resumable: bool) -> None:
        self._folder, self._open_sink, self._resumable = folder, open_sink, resumable
        self._parts: dict[str, _Part] = {}

    def open(
        self, consumers: Mapping[str, ConsumerSettings], saved: SavedState | None = None
    ) -> None:
        """Go on with these consumers, from their `saved` positions or else with an empty file."""
        parts = {}
        for name, path in output_paths(self._folder, consumers, SUFFIX).items():
            part = parts[name] = self._parts.get(name) or _Part(self._open_sink(path))
            part.public_key = consumers[name].encrypt
            if saved and name in saved:
                part.resume(*saved[name])
            elif self._resumable and name not in self._parts:
                with error_context(f"the consumer {name!r} needs a new file, or a new name"):
                    part.sink.require_empty()
        self._parts = parts

    def write(self, records: Mapping[str, list[Record]]) -> None:
        for name, own in records.items():
            if own:
                self._parts[name].write(own)

    @property
    def ahead(self) -> Sink | None:
        """A file with lines that a killed run wrote, and that this run has not reached."""
        parts = self._parts.values()
        return next((part.sink for part in parts if part.sink.ahead or part.encrypted_ahead), None)

    def save(self) -> SavedState:
        """Flush the files to disk, and return their positions."""
        for part in self._parts.values():
            part.sink.sync()
        return {
            name: [*astuple(part.sink.position), part.encrypted_ahead]
            for name, part in self._parts.items()
        }
