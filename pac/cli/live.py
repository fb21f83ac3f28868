"""Run `pac stream` with its own options, and make its summary and its report."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pac.api.report import CONFIDENTIAL, REPORT_FORMAT
from pac.cli import summary
from pac.cli.options import option
from pac.cli.outputs import refuse_overwrite
from pac.io.source import STANDARD
from pac.model.errors import InputError, error_context

if TYPE_CHECKING:
    from pac.live.filter import Filter

_LONGEST_IDLE = 10**8


@dataclass(frozen=True, kw_only=True)
class StreamOptions:
    """The options for the files and pipes of `pac stream`."""

    input: Annotated[Path, option("F", "Read this file instead of stdin.")] = Path(STANDARD)
    output: Annotated[
        Path,
        option(
            "F", "Write this file instead of stdout. With consumers, a folder.", "--output", "-o"
        ),
    ] = Path(STANDARD)
    state: Annotated[
        Path | None, option("DIR", "Keep safepoints here, to resume after a crash.")
    ] = None
    hand_over: Annotated[
        bool,
        option(
            None,
            "Go on from --state although the policy's patterns, weights or consumers have changed.",
            "--hand-over",
        ),
    ] = False
    follow: Annotated[bool, option(None, "Wait for the input file to grow.", "--follow")] = False
    rejects: Annotated[
        Path | None,
        option(
            "F",
            "Write late and broken lines to this file. By default it is pac-rejects.jsonl, in the "
            "--state folder or else the current one.",
        ),
    ] = None
    idle_timeout: Annotated[
        str | None, option("D", "Release all held events after this long without input, as in 30s.")
    ] = None

    def run(self, filter: "Filter", report: Path | None, *inputs: Path | None) -> dict[str, object]:
        """Run the filter, print the summary, and return the report's content.

        The `report` and the other outputs must not overwrite any of the `inputs`.
        """
        from pac.live.filter import run_of
        from pac.live.pipe.stream_files import StreamFiles

        files = StreamFiles(
            input=self.input,
            output=self.output,
            state=self.state,
            rejects=self.rejects,
            follow=self.follow,
            idle=self._idle_seconds(),
            consumers=run_of(filter).settings.policy.consumers,
            hand_over=self.hand_over,
        )
        refuse_overwrite([*files.written, report], [self.input, *inputs])
        processor = files.run(filter, summary.note)
        unfinished = processor.lines.stopped and processor.lines.is_file
        summary.to_stderr(summary.stream_text(filter, processor.rejected, files.rejects_file))
        if unfinished:
            then = "; the same command goes on from there" if self.state else ""
            summary.note(f"stopped before the end of the input{then}")
        if processor.rejected and not filter.counts.events and not processor.lines.stopped:
            raise InputError("no line was an event that could be read")
        return {
            "confidential": CONFIDENTIAL,
            "format": REPORT_FORMAT,
            "mechanism": filter.mechanism,
            "finished": not unfinished,
            "changes": run_of(filter).plain_counts,
            "other_transitions": filter.other_transitions,
            **({"hand_over": asdict(processor.hand_over)} if processor.hand_over else {}),
            "rejected": processor.rejected,
            "warnings": filter.warnings,
            "notices": filter.notices,
        }

    def _idle_seconds(self) -> float | None:
        from pac.model.duration import Duration

        if self.idle_timeout is None:
            return None
        with error_context("--idle-timeout"):
            seconds = Duration.parse(self.idle_timeout).amount
            if not 0 < seconds < _LONGEST_IDLE:
                raise InputError("give a time above 0, such as 30s")
        return float(seconds)
