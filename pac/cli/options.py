"""Define the options that several commands share, in groups."""

import inspect
import json
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

import pac
from pac.cli.outputs import refuse_overwrite
from pac.io.formats import FORMATS
from pac.model.choices import DEFAULT_DELAY, DateOrder, DecimalMark, EpochUnit, Unresolved

if TYPE_CHECKING:
    import pandas as pd

    from pac.model.policy import PartialPolicy

_Kind = TypeVar("_Kind", bound="PartialPolicy")


def expand_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Replace each dataclass parameter of a command by its fields, so that Typer sees them."""
    parameters = inspect.signature(command).parameters
    kinds = {name: parameter.annotation for name, parameter in parameters.items()}
    groups: dict[str, Any] = {name: kind for name, kind in kinds.items() if is_dataclass(kind)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [p for name, own in parameters.items() for p in fields.get(name, {name: own}).values()]

    @wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field: values.pop(field) for field in fields[name]})
        command(**values)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in flat]
    run.__dict__["__signature__"] = inspect.Signature(keywords)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run


def option(metavar: str | None, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help)


def one_of(choices: Iterable[str]) -> str:
    """Join the choices as in "a, b or c"."""
    *others, last = choices
    return f"{', '.join(others)} or {last}" if others else last


PolicyFile = Annotated[Path, option("P", "The policy, as YAML.", "--policy")]
Report = Annotated[Path | None, option("R.json", "Save the summary as JSON. It is confidential.")]
AsJson = Annotated[bool, option(None, "Print only a JSON object on stdout.", "--json")]
Epsilon = Annotated[str | None, option("E", "The largest shift, in place of the policy's.")]


@dataclass(frozen=True, kw_only=True)
class ReaderOptions:
    """The options for reading events. They override the same settings in the policy."""

    skip_bad_rows: Annotated[
        bool,
        option(None, "Leave out the rows that cannot be read, and count them.", "--skip-bad-rows"),
    ] = False
    time_column: Annotated[
        list[str] | None, option("COL", "The time column. Give it twice for a date and a time.")
    ] = None
    type_column: Annotated[list[str] | None, option("COL", "The column of the type.")] = None
    key_column: Annotated[list[str] | None, option("COL", "The column of the key.")] = None
    column_names: Annotated[str | None, option("A,B,C", "Names for a file with no header.")] = None
    date_order: Annotated[DateOrder | None, option(None, "How to read 05/03/2022.")] = None
    epoch: Annotated[EpochUnit | None, option(None, "The unit of times since 1970.")] = None
    decimal: Annotated[DecimalMark | None, option(None, "The decimal mark of numbers.")] = None
    timezone: Annotated[
        str | None, option("ZONE", "The zone of local times, such as Europe/Berlin.")
    ] = None
    encoding: Annotated[str | None, option("NAME", "The encoding, such as cp1250.")] = None
    separator: Annotated[str | None, option("CHAR", "One character, tab or space.")] = None
    sheet: Annotated[
        str | None, option("NAME", "The sheet of a workbook, or the list in a JSON file.")
    ] = None
    header_row: Annotated[int | None, option("N", "The header's line; 0 for none.")] = None

    def policy(self, path: Path | None, kind: type[_Kind]) -> _Kind:
        """Load the policy, and apply these options to it."""
        from pac.model.policy import as_policy
        from pac.model.zone import checked_name

        policy = as_policy(path, kind)
        roles = {"time": self.time_column, "type": self.type_column, "key": self.key_column}
        roles["names"] = self.column_names.split(",") if self.column_names else None
        named = {role: tuple(given) for role, given in roles.items() if given}
        marks = {"date_order": self.date_order, "epoch": self.epoch, "decimal": self.decimal}
        chosen: dict[str, str] = {name: given for name, given in marks.items() if given}
        if self.timezone is not None:
            chosen["timezone"] = checked_name(self.timezone)
        columns = policy.columns.model_copy(update=named)
        return policy.model_copy(update={"columns": columns, **chosen})

    def read_files(self, files: list[Path]) -> "pd.DataFrame":
        return pac.read(
            files[0] if len(files) == 1 else files,
            encoding=self.encoding,
            separator=self.separator,
            sheet=self.sheet,
            header_row=self.header_row,
            skip_bad_rows=self.skip_bad_rows,
        )


@dataclass(frozen=True, kw_only=True)
class InputFiles(ReaderOptions):
    """The files of events, with the options for reading them."""

    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE",
            help=f"The events, as {one_of(format.title for format in FORMATS.values())}, gzipped "
            "or not. Give - for stdin, or several files or a folder, such as a file for each key.",
        ),
    ]

    def read(self) -> "pd.DataFrame":
        return self.read_files(self.files)

    def refuse_overwrite(self, outputs: list[Path | None], *others: Path | None) -> None:
        refuse_overwrite(outputs, [*self.files, *others])


@dataclass(frozen=True, kw_only=True)
class KeepOptions:
    """The options that release more columns than the policy uses."""

    keep: Annotated[list[str] | None, option("COL", "Release this column too.")] = None
    keep_all: Annotated[bool, option(None, "Release every column.", "--keep-all")] = False

    @property
    def arguments(self) -> dict[str, Any]:
        """The keyword arguments for the library's functions."""
        return {"keep": self.keep or (), "keep_all": self.keep_all}


@dataclass(frozen=True, kw_only=True)
class ConsumerOptions:
    """The options for a policy with `consumers`."""

    consumer: Annotated[
        list[str] | None, option("NAME", "Write only this consumer's part; repeat for more.")
    ] = None
    pseudonym_key: Annotated[
        Path | None,
        option("KEY", "Your own file from `pac keygen`, which keeps pseudonyms from run to run."),
    ] = None

    def chosen(self, policy: "pac.Policy") -> "pac.Policy":
        """Return the policy with only the consumers whose parts are to be written."""
        from pac.consumers.routing import with_consumers

        return with_consumers(policy, self.consumer or None)

    def arguments(self) -> dict[str, Any]:
        """Read the key, and return the keyword arguments for the library's functions."""
        from pac.cli.keys import read_key

        key = read_key(self.pseudonym_key) if self.pseudonym_key else None
        return {"consumers": self.consumer or None, "pseudonym_key": key}


@dataclass(frozen=True, kw_only=True)
class MechanismOptions:
    """The options that choose the mechanism and set it up."""

    mechanism: Annotated[
        str | None,
        option(
            "M",
            "stealth (the default with an epsilon), suppress-window (the default without), "
            "crowd (which bounds what an attacker can infer), another that `pac list` shows, or "
            "your own as module:object.",
        ),
    ] = None
    param: Annotated[
        list[str] | None, option("NAME=VALUE", "A mechanism's own parameter, as in solver=glpk.")
    ] = None
    epsilon: Epsilon = None
    delay: Annotated[str, option("D", "The look-ahead: a percentage, a span, or all.")] = (
        DEFAULT_DELAY
    )
    seed: Annotated[int | None, option("N", "Make a random mechanism repeatable.")] = None
    history: Annotated[Path | None, option("FILE", "Past events to learn from.")] = None
    unresolved: Annotated[
        Unresolved, option(None, "What the gate does with a private match that is not hidden.")
    ] = "drop"
    jobs: Annotated[int, option("N", "Share the keys among this many processes.")] = 1

    def arguments(self, source: ReaderOptions) -> dict[str, Any]:
        """Read the history, and return the keyword arguments for the library's functions."""
        allow_local_plugins([self.mechanism or ""])
        return {
            "mechanism": self.mechanism,
            "params": dict(map(_parse_param, self.param or ())),
            "epsilon": self.epsilon,
            "delay": self.delay,
            "seed": self.seed,
            "history": source.read_files([self.history]) if self.history else None,
            "unresolved": self.unresolved,
            "skip_bad_rows": source.skip_bad_rows,
            "jobs": self.jobs,
        }

    def protect(
        self,
        events: "pd.DataFrame",
        policy: "pac.Policy",
        source: InputFiles,
        keep_options: KeepOptions,
        **more: Any,
    ) -> "pac.Release":
        return pac.protect(
            events, policy, **keep_options.arguments, **self.arguments(source), **more
        )


def allow_local_plugins(names: list[str]) -> None:
    """Let a plug-in that is named as `module:object` be imported from the current folder."""
    if any(":" in name for name in names):
        sys.path.append(str(Path.cwd()))


def _parse_param(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise pac.InputError(f"--param takes NAME=VALUE, not {text!r}")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value
