"""Name and write the files of `pac protect`: one release, or a folder with each consumer's part."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import pandas as pd

import pac
from pac.consumers.outputs import is_named_like_a_release, output_paths
from pac.io.atomic import replacing, writing
from pac.io.files import output_format
from pac.io.formats import FORMATS, Format
from pac.io.source import STANDARD
from pac.io.table import origin_of
from pac.model.keys import ENCRYPTED_SUFFIX


@dataclass(frozen=True)
class ReleaseFiles:
    _output: Path
    _format: Format
    _follows_input: bool
    """Whether the release is to have the input's format, if that is text."""
    _parts: Mapping[str, Path]

    @classmethod
    def of(cls, output: Path, asked: Format | None, policy: pac.Policy) -> Self:
        format = output_format(output, asked)
        suffix = FORMATS[format].suffixes[0]
        parts = output_paths(output, policy.consumers, suffix, ENCRYPTED_SUFFIX)
        return cls(output, format, str(output) == STANDARD and not asked, parts)

    @property
    def paths(self) -> list[Path]:
        return list(self._parts.values()) or [self._output]

    def for_input(self, events: pd.DataFrame) -> Self:
        """Return these files with the input's format, if they go to stdout and that is text."""
        format = origin_of(events).format
        if self._follows_input and format in FORMATS and FORMATS[format].is_text:
            return replace(self, _format=format)
        return self

    def write(self, release: pac.Release) -> None:
        """Write the release. No part takes its name before all are written."""
        if not self._parts:
            policy = release.reading.applied_to(release.policy)
            pac.write(release.events, self._output, format=self._format, policy=policy)
        with ExitStack() as stack:
            for name, path in self._parts.items():
                if str(path) != STANDARD:
                    stack.enter_context(writing(self._output))
                    path = stack.enter_context(replacing(path))
                release.consumers[name].write(path, format=self._format)

    def warnings(self) -> Iterator[str]:
        """Warn of files in the folder that may be parts of another release."""
        if not (self._parts and str(self._output) != STANDARD):
            return
        present = (path for path in self._output.iterdir() if path not in self.paths)
        if others := sorted(path.name for path in present if is_named_like_a_release(path)):
            yield (
                f"{self._output} still holds {', '.join(others)}; share only the files that were "
                "just written, since an earlier release, a report or a ledger shows the edits"
            )
