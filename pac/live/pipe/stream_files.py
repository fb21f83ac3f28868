"""Open the files or pipes around a `Filter`, and run it. This needs Unix."""

import gc
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TextIO

from pac.consumers.outputs import output_paths
from pac.io.source import STANDARD
from pac.live.filter import Filter
from pac.live.pipe.consumer_sinks import SUFFIX, ConsumerSinks
from pac.live.pipe.lines import LineReader
from pac.live.pipe.processor import LineProcessor
from pac.live.pipe.safepoint import NAME, Safepoints
from pac.live.pipe.sinks import Rejects, Sink
from pac.model.consumer_settings import ConsumerSettings
from pac.model.errors import InputError

REJECTS = "pac-rejects.jsonl"
JOINT = "joint-release.jsonl"
_OBJECTS_PER_COLLECTION = 50_000


@dataclass(frozen=True, kw_only=True)
class StreamFiles:
    """Where `pac stream` reads and writes."""

    input: Path
    output: Path
    state: Path | None = None
    rejects: Path | None = None
    follow: bool = False
    idle: float | None = None
    """The seconds without input after which all held events are released."""
    consumers: Mapping[str, ConsumerSettings] = field(default_factory=dict)
    """If there are any, the output is a folder."""
    hand_over: bool = False

    def __post_init__(self) -> None:
        if self.input.is_dir():
            raise InputError(f"{self.input} is a folder; --input takes one file of JSON Lines")
        if str(self.rejects) == STANDARD:
            raise InputError("the rejects are confidential, so they go to a file and not to stdout")
        if self.follow and str(self.input) == STANDARD:
            raise InputError("--follow needs a file as --input")
        if self.state and self.idle:
            raise InputError("--idle-timeout goes by the clock, so --state could not repeat it")
        if self.hand_over and not (self.state and (self.state / NAME).exists()):
            raise InputError(
                "--hand-over needs the --state of the stream whose policy is to change"
                + (f"; {self.state} holds none" if self.state else "")
            )
        if (
            self.consumers
            and self.state
            and self.state.resolve().is_relative_to(self.output.resolve())
        ):
            raise InputError("the state is confidential, so keep it outside the consumers' folder")
        if self.output.is_dir() and not self.consumers:
            raise InputError(
                f"{self.output} is a folder, which only a policy with consumers writes"
            )
        if self.state and any(map(_is_pipe, [self.input, *self._outputs])):
            raise InputError("--state needs files as --input and --output: a pipe cannot be reread")

    @property
    def rejects_file(self) -> Path:
        return self.rejects or (self.state or Path()) / REJECTS

    @property
    def written(self) -> list[Path]:
        """The files that a run writes."""
        in_state = [self.state / NAME, self.state / JOINT] if self.state else []
        return [*self._outputs, self.rejects_file, *in_state]

    @property
    def _outputs(self) -> list[Path]:
        return list(output_paths(self.output, self.consumers, SUFFIX).values()) or [self.output]

    def _sink(self, stack: ExitStack, path: Path, permissions: int = 0o666) -> Sink:
        flags = os.O_CREAT | (os.O_RDWR | os.O_APPEND if self.state else os.O_WRONLY)
        sink = Sink(*_opened(path, flags, sys.stdout, stack, permissions))
        if not self.state and str(path) != STANDARD:
            # O_TRUNC would empty the file before it is locked.
            sink.clear()
        return sink

    def run(self, filter: Filter, notify: Callable[[str], None]) -> LineProcessor:
        """Run the filter to the end of the input, and return the processor for its counts."""
        with ExitStack() as stack:
            lines = LineReader(
                *_opened(self.input, os.O_RDONLY, sys.stdin, stack), follow=self.follow
            )
            safepoints = None
            if self.state:
                safepoints = stack.enter_context(closing(Safepoints(self.state)))
            # Streams that only happen to start in the same folder must not keep each other out.
            shared = not (self.rejects or self.state)
            rejects = stack.enter_context(closing(Rejects(self.rejects_file, shared=shared)))
            joint = self.state / JOINT if self.state else Path(os.devnull)
            output = (
                self._sink(stack, joint, 0o600)
                if self.consumers
                else self._sink(stack, self.output)
            )
            parts = ConsumerSinks(
                self.output, partial(self._sink, stack), resumable=bool(self.state)
            )
            processor = LineProcessor(
                filter, lines, output, parts, rejects, safepoints, notify, self.hand_over
            )
            # What is loaded by now stays, so the garbage collector need not look at it again.
            gc.freeze()
            stack.callback(gc.unfreeze)
            # The objects of one batch of lines are soon freed, and need no look either.
            stack.callback(gc.set_threshold, *gc.get_threshold())
            gc.set_threshold(_OBJECTS_PER_COLLECTION)
            processor.run(self.idle)
        return processor


def _is_pipe(path: Path) -> bool:
    return str(path) == STANDARD or (path.exists() and not path.is_file())


def _opened(
    path: Path, flags: int, standard: TextIO, stack: ExitStack, permissions: int = 0o666
) -> tuple[int, str]:
    """Open a file or take the standard stream, and return its descriptor and its name."""
    if str(path) == STANDARD:
        return standard.fileno(), standard.name.strip("<>")
    try:
        if flags & os.O_CREAT:
            path.parent.mkdir(parents=True, exist_ok=True)
        fd = os.open(path, flags, permissions)
        stack.callback(os.close, fd)
    except OSError as error:
        raise InputError(f"cannot open {path}: {error.strerror}") from None
    return fd, str(path)
