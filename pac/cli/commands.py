"""Define the commands. Their docstrings are their help texts.

A command imports the library only when it runs, so that the help and the other commands need not
wait for that.
"""

import json
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import pac
from pac.cli import summary
from pac.cli.consume import ConsumeOptions
from pac.cli.live import StreamOptions
from pac.cli.options import (
    AsJson,
    ConsumerOptions,
    Epsilon,
    InputFiles,
    KeepOptions,
    MechanismOptions,
    PolicyFile,
    ReaderOptions,
    Report,
    allow_local_plugins,
    expand_option_groups,
    one_of,
    option,
)
from pac.cli.outputs import refuse_report_on_stdout, save_report, saving_report
from pac.cli.study import StudyOptions
from pac.io.atomic import write_text, writing
from pac.io.formats import Format
from pac.io.source import STANDARD

_PLOT_SUFFIXES = ".png", ".pdf", ".svg"

app = typer.Typer(
    help="Hide private patterns in event streams. For a new log: mine, check, protect, audit.",
    no_args_is_help=True,
    add_completion=False,
    # A traceback with local variables would print the user's events.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def command(*examples: str, name: str | None = None) -> Callable[[Callable[..., None]], object]:
    """Return a decorator that registers a command, with these examples at the end of its help."""
    # Click keeps the lines of a paragraph that starts with \b.
    epilog = "\n  ".join(["\b\nExamples:", *examples])
    return lambda function: app.command(name, epilog=epilog)(expand_option_groups(function))


@command(
    "pac mine log.xes.gz -o policy.yaml",
    "pac mine diaries/data-* --column-names date,time,code,value --within 6h",
)
def mine(
    *,
    policy_file: Annotated[
        Path | None, option("P", "A policy to start from. It needs no private pattern.", "--policy")
    ] = None,
    output: Annotated[
        Path | None, option("OUT", "Write a starter policy to this new file.", "--output", "-o")
    ] = None,
    top: Annotated[int, option("N", "How many sequences of each length to list.")] = 5,
    length: Annotated[int, option("N", "The length of the longest sequences.")] = 3,
    within: Annotated[
        str | None,
        option(
            "D", "The longest span of a sequence; by default a few typical gaps between events."
        ),
    ] = None,
    source: InputFiles,
) -> None:
    """List the frequent sequences, and draft a policy."""
    from pac.model.policy import PartialPolicy

    piped = str(output) == STANDARD
    if output and not piped and output.is_file():
        raise pac.InputError(
            f"{output} exists, and may hold your edits; remove it or choose another name"
        )
    policy = source.policy(policy_file, PartialPolicy)
    mined = pac.mine(
        source.read(),
        policy,
        top=top,
        length=length,
        within=within,
        skip_bad_rows=source.skip_bad_rows,
    )
    summary.to_stderr(*summary.reading_lines(mined.reading))
    print(mined.policy_text.rstrip() if piped else summary.mine_text(mined))
    notices = list(mined.notices)
    if output and not piped:
        with writing(output):
            write_text(output, mined.policy_text)
        advice = "; its private pattern is only an example, so put your own in its place"
        notices.append(f"wrote {output}" if policy.private else f"wrote {output}{advice}")
    summary.to_stderr(*summary.remark_lines(mined.warnings, notices))


@command(
    "pac check events.csv --policy policy.yaml",
    "pac check events.csv --policy policy.yaml --epsilon 1h --keep-all",
)
def check(
    *,
    policy_file: PolicyFile,
    epsilon: Epsilon = None,
    keep_options: KeepOptions,
    source: InputFiles,
) -> None:
    """Find the mistakes in a policy for a file. Exits with 1 if there is a warning."""
    policy = source.policy(policy_file, pac.Policy)
    result = pac.check(
        source.read(),
        policy,
        epsilon=epsilon,
        skip_bad_rows=source.skip_bad_rows,
        **keep_options.arguments,
    )
    summary.to_stderr(*summary.reading_lines(result.reading))
    print(summary.check_text(result, policy))
    raise typer.Exit(not result.ok)


@command(
    "pac protect events.csv --policy policy.yaml -o released.csv --report report.json",
    "pac protect log.xes.gz --policy policy.yaml -o released.xes --keep Age",
    "pac protect march.csv --policy policy.yaml -o released.csv --ledger ledger.parquet",
    "pac protect log.csv --policy policy.yaml -o released.csv --mechanism crowd --param doubt=0.8",
    "cat events.jsonl | pac protect - --policy policy.yaml -o -",
)
def protect(
    *,
    policy_file: PolicyFile,
    output: Annotated[
        Path,
        option(
            "OUT",
            "Write the release to this file, or - for stdout. The suffix sets the format. If the "
            "policy has consumers, this is a folder, which gets a file for each.",
            "--output",
            "-o",
        ),
    ],
    asked: Annotated[
        Format | None,
        option(
            None, "The release's format. On stdout it is the input's by default.", "--output-format"
        ),
    ] = None,
    report: Report = None,
    ledger: Annotated[
        Path | None,
        option("FILE", "Record what is released, so that no later release contradicts it."),
    ] = None,
    consumer_options: ConsumerOptions,
    mechanism_options: MechanismOptions,
    keep_options: KeepOptions,
    source: InputFiles,
) -> None:
    """Write the events with the private patterns hidden."""
    from pac.cli.release_files import ReleaseFiles

    refuse_report_on_stdout(report)
    policy = source.policy(policy_file, pac.Policy)
    files = ReleaseFiles.of(output, asked, consumer_options.chosen(policy))
    inputs = policy_file, mechanism_options.history, consumer_options.pseudonym_key
    source.refuse_overwrite([*files.paths, report, ledger], *inputs)
    events = source.read()
    files = files.for_input(events)
    release = mechanism_options.protect(
        events, policy, source, keep_options, ledger=ledger, **consumer_options.arguments()
    )
    del events  # Free its memory before the release is written.
    # The proof may take long, and Ctrl-C then must not leave a release without its warnings.
    lines = *summary.reading_lines(release.reading), summary.protect_text(release)
    with saving_report(release.report(), report) if report else nullcontext():
        files.write(release)
    summary.to_stderr(*lines, *summary.remark_lines(files.warnings(), ()))


@command(
    "sensors | pac stream --policy policy.yaml --lateness 5s | consumer",
    "pac stream --policy policy.yaml --input in.jsonl --output out.jsonl --state state/",
)
def stream(
    *,
    policy_file: PolicyFile,
    stream_options: StreamOptions,
    lateness: Annotated[
        str, option("D", "Accept events that arrive up to this late, as in 5s.")
    ] = "0",
    report: Report = None,
    consumer_options: ConsumerOptions,
    mechanism_options: MechanismOptions,
    keep_options: KeepOptions,
    reader: ReaderOptions,
) -> None:
    """Hide the private patterns in JSON Lines as they arrive."""
    refuse_report_on_stdout(report)
    policy = reader.policy(policy_file, pac.Policy)
    arguments = mechanism_options.arguments(reader)
    if arguments.pop("jobs") != 1:
        summary.note("a live stream has one process, whatever --jobs says")
    arguments |= keep_options.arguments | consumer_options.arguments()
    filter = pac.Filter(policy, lateness=lateness, **arguments)
    inputs = policy_file, mechanism_options.history, consumer_options.pseudonym_key
    save_report(stream_options.run(filter, report, *inputs), report)


@command(
    "pac verify released.csv --policy policy.yaml",
    "pac verify released.csv --policy policy.yaml --input events.csv --doubt 0.5",
    "pac verify released.xes.gz --policy policy.yaml && upload released.xes.gz",
)
def verify(
    *,
    policy_file: PolicyFile,
    input_files: Annotated[
        list[Path] | None,
        option(
            "FILE",
            "The release's input, to compute its doubt. The options for a file's encoding, "
            "separator, sheet and header then describe this file. For several files, repeat it or "
            "quote a pattern.",
            "--input",
        ),
    ] = None,
    doubt: Annotated[float | None, option("D", "Fail below this doubt, from 0 to 1.")] = None,
    as_json: AsJson = False,
    source: InputFiles,
) -> None:
    """Check a release. Exits with 1 if it has a hard private match, or too little doubt."""
    policy = source.policy(policy_file, pac.Policy)
    plain = ReaderOptions(skip_bad_rows=source.skip_bad_rows)
    try:
        release = (plain if input_files else source).read_files(source.files)
    except pac.InputError as error:
        if input_files and len(source.files) > 1:
            hint = "all these files were taken for the release, so quote a pattern after --input"
            raise pac.InputError(f"{error}; {hint}") from None
        raise
    verdict = pac.verify(
        release,
        policy,
        input=source.read_files(input_files) if input_files else None,
        doubt=doubt,
        skip_bad_rows=source.skip_bad_rows,
    )
    summary.to_stderr(
        *summary.reading_lines(verdict.reading),
        *summary.remark_lines(verdict.warnings, verdict.notices),
    )
    print(json.dumps(verdict.report()) if as_json else summary.verify_text(verdict))
    raise typer.Exit(not verdict.ok)


@command(
    "pac audit events.csv --policy policy.yaml",
    "pac audit log.xes.gz --policy policy.yaml --mechanism suppress-window --report audit.json",
)
def audit(
    *,
    policy_file: PolicyFile,
    attack: Annotated[
        list[str] | None, option("A", "Run only this attack; repeat for more. By default, all run.")
    ] = None,
    report: Report = None,
    mechanism_options: MechanismOptions,
    keep_options: KeepOptions,
    source: InputFiles,
) -> None:
    """Protect the events, attack the result, and say what still leaks."""
    refuse_report_on_stdout(report)
    source.refuse_overwrite([report], policy_file, mechanism_options.history)
    allow_local_plugins(attack or [])
    policy = source.policy(policy_file, pac.Policy)
    found = pac.audit(
        source.read(),
        policy,
        attacks=attack,
        **keep_options.arguments,
        **mechanism_options.arguments(source),
    )
    save_report(found.report(), report)
    summary.to_stderr(
        *summary.reading_lines(found.reading), *summary.remark_lines(found.warnings, found.notices)
    )
    print(summary.audit_text(found))


@command(
    "pac plot events.csv --policy policy.yaml --release released.csv --key p1 -o p1.png",
    "pac plot events.csv --policy policy.yaml --mechanism suppress-window -o dropped.pdf",
)
def plot(
    *,
    policy_file: PolicyFile,
    output: Annotated[
        Path,
        option(
            "OUT",
            f"Write the plot to this {one_of(_PLOT_SUFFIXES)} file. It is confidential.",
            "--output",
            "-o",
        ),
    ],
    key: Annotated[
        str | None, option("K", "The key to draw; by default the first with a private match.")
    ] = None,
    release_file: Annotated[
        Path | None,
        option("FILE", "A release that protect wrote. By default a new one is made.", "--release"),
    ] = None,
    first: Annotated[
        int | None, option("N", "The first event to show; by default near the first private match.")
    ] = None,
    count: Annotated[int, option("N", "How many events to show at most.")] = 30,
    mechanism_options: MechanismOptions,
    source: InputFiles,
) -> None:
    """Draw a key's timeline before and after protection."""
    from pac.io.log import Log
    from pac.reports.plots.canvas import save

    if output.suffix.lower() not in _PLOT_SUFFIXES:
        raise pac.InputError(f"cannot write {output}: end the name in {one_of(_PLOT_SUFFIXES)}")
    if release_file and replace(mechanism_options, epsilon=None) != MechanismOptions():
        raise pac.InputError(
            "--release shows a finished file, so it takes no mechanism or its options"
        )
    source.refuse_overwrite([output], policy_file, mechanism_options.history, release_file)
    policy = source.policy(policy_file, pac.Policy).with_epsilon(mechanism_options.epsilon)
    events, skip = source.read(), source.skip_bad_rows
    summary.to_stderr(*summary.reading_lines(Log.read(events, policy, skip_bad_rows=skip).reading))
    release = (
        pac.read(release_file)
        if release_file
        else mechanism_options.protect(events, policy, source, KeepOptions())
    )
    canvas = pac.plot(
        events, policy, release=release, key=key, first=first, count=count, skip_bad_rows=skip
    )
    with writing(output):
        save(lambda: canvas, [output], confidential=True)
    summary.note(f"{output} shows the secret, so keep it confidential")


@command("pac match events.csv --policy policy.yaml --json")
def match(
    *,
    policy_file: PolicyFile,
    as_json: AsJson = False,
    source: InputFiles,
) -> None:
    """Count the matches of each pattern."""
    from pac.checks.refusals import refuse_mistakes
    from pac.checks.review import reading_warnings
    from pac.io.log import Log
    from pac.score import count_matches

    policy = source.policy(policy_file, pac.Policy)
    log = Log.read(source.read(), policy, skip_bad_rows=source.skip_bad_rows)
    refuse_mistakes(log, policy)
    counts = count_matches(log.stream, log.policy)
    summary.to_stderr(
        *summary.reading_lines(log.reading),
        *summary.remark_lines(reading_warnings(log, policy), ()),
    )
    print(json.dumps(counts) if as_json else summary.match_text(counts, policy))


@command(
    "pac consume rules.sql released.csv -o alerts.csv --db state.sqlite",
    "pac stream --policy policy.yaml < events.jsonl | pac consume rules.sql -",
)
def consume(
    *,
    rules: Annotated[
        Path, typer.Argument(metavar="RULES.sql", help="The tables, the queries and the rules.")
    ],
    options: ConsumeOptions,
    source: InputFiles,
) -> None:
    """Run a service's queries and rules over events, as their consumer would."""
    options.run(rules, source)


@command("pac keygen -o clinic.key")
def keygen(
    output: Annotated[
        Path, option("KEY", "Write the secret key to this new file.", "--output", "-o")
    ],
) -> None:
    """Make a consumer's pair of keys: save the secret one, and print the public one."""
    from pac.cli.keys import save_new_key

    print(save_new_key(output))


@command(
    "pac decrypt clinic.csv.age --key clinic.key -o clinic.csv",
    "mosquitto_sub -t sensors/clinic | pac decrypt - --key clinic.key",
)
def decrypt(
    *,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="An encrypted file or lines, or - for stdin.")
    ],
    key_files: Annotated[
        list[Path], option("KEY", "The file with the secret key. Repeat it for several.", "--key")
    ],
    output: Annotated[
        Path, option("OUT", "Write this file instead of stdout.", "--output", "-o")
    ] = Path(STANDARD),
    skip_bad_rows: Annotated[
        bool,
        typer.Option("--skip-bad-rows", help="Go on after a line that cannot be decrypted."),
    ] = False,
) -> None:
    """Decrypt a consumer's file, or its lines as they arrive."""
    from pac.cli.keys import decrypt_file

    decrypt_file(file, key_files, output, skip_bad=skip_bad_rows)


@command("pac study --init", "pac study study.yaml --estimate", "pac study study.yaml --cores 4")
def study(options: StudyOptions) -> None:
    """Compare mechanisms over a grid of settings, and write tables and figures."""
    options.run()


@command("pac list", "pac list --json", name="list")
def list_plugins(
    *, as_json: Annotated[bool, option(None, "Print a JSON object.", "--json")] = False
) -> None:
    """Show the installed mechanisms, attacks and data sets, with their citations."""
    from pac.cli import catalogue

    found = catalogue.entries()
    print(json.dumps(found, indent=2) if as_json else catalogue.as_text(found))
