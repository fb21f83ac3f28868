"""The commands and their options."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

import pac
from pac.cli.summary import describe, match_table, notes
from pac.driver.setup import DEFAULT_DELAY, Unresolved
from pac.io.log import Log
from pac.notices import absent_types
from pac.score import count_matches

app = typer.Typer(
    help="Hide private patterns in event streams.",
    no_args_is_help=True,
    add_completion=False,
    # A traceback with local variables would print the user's events.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

File = Annotated[Path, typer.Argument(metavar="FILE", help="The events, as CSV.")]
PolicyFile = Annotated[Path, typer.Option("--policy", metavar="P", help="The policy, as YAML.")]


@app.command(epilog="Example: pac match events.csv --policy policy.yaml")
def match(
    file: File,
    policy_file: PolicyFile,
    as_json: Annotated[bool, typer.Option("--json", help="Print only a JSON object.")] = False,
) -> None:
    """Count the matches of each pattern."""
    policy = pac.Policy.load(policy_file)
    log = Log.read(pac.read(file), policy)
    counts = count_matches(log.stream, log.policy)
    if as_json:
        print(json.dumps(counts))
    else:
        print(match_table(counts, policy))
        for line in notes(absent_types(log)):
            print(line, file=sys.stderr)


@app.command(epilog="Example: pac protect events.csv --policy policy.yaml -o released.csv")
def protect(
    file: File,
    policy_file: PolicyFile,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT", help="Where to write the release.")
    ],
    mechanism: Annotated[
        str | None,
        typer.Option(
            metavar="M",
            help="reorder-graph (the default with an epsilon), suppress-window (the default "
            "without), reorder-ilp, suppress-type, suppress-hybrid, gate-only, or a plug-in.",
        ),
    ] = None,
    param: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A mechanism's own parameter, as in solver=glpk."),
    ] = None,
    epsilon: Annotated[
        str | None, typer.Option(metavar="E", help="The largest shift, in place of the policy's.")
    ] = None,
    delay: Annotated[
        str, typer.Option(metavar="D", help="Look-ahead: a percentage, a span, or all.")
    ] = DEFAULT_DELAY,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Make a random mechanism repeatable.")
    ] = None,
    history: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Events to learn from, if not the input.")
    ] = None,
    unresolved: Annotated[
        Unresolved, typer.Option(help="What the gate does with a private match that is left.")
    ] = "drop",
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Release this column too.")
    ] = None,
    keep_all: Annotated[bool, typer.Option("--keep-all", help="Release every column.")] = False,
) -> None:
    """Write the events with the private patterns hidden."""
    for source in filter(None, [file, policy_file, history]):
        if output.exists() and source.exists() and output.samefile(source):
            raise pac.InputError(f"the output would overwrite {source}; choose another name")
    if mechanism and ":" in mechanism:
        sys.path.append(str(Path.cwd()))
    policy = pac.Policy.load(policy_file)
    release = pac.protect(
        pac.read(file),
        policy,
        mechanism=mechanism,
        params=dict(map(_parse_param, param or ())),
        epsilon=epsilon,
        delay=delay,
        seed=seed,
        history=pac.read(history) if history else None,
        unresolved=unresolved,
        keep=keep or (),
        keep_all=keep_all,
    )
    pac.write(release.events, output)
    print(describe(release), file=sys.stderr)


def _parse_param(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise pac.InputError(f"--param takes NAME=VALUE, not {text!r}")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def main() -> None:
    try:
        app()
    except pac.InputError as error:
        print(f"pac: {error}", file=sys.stderr)
        sys.exit(2)
    except pac.EditError as error:
        print(f"pac: the mechanism broke a rule, so nothing was written: {error}", file=sys.stderr)
        sys.exit(1)
