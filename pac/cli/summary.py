"""Format the commands' results as text for a terminal."""

from __future__ import annotations

import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pac.api.report import CONFIDENTIAL
from pac.model.errors import printable

if TYPE_CHECKING:
    from pac import Filter, Policy, Release
    from pac.api.auditing import Audit
    from pac.api.checking import CheckResult, Verdict
    from pac.api.mining import Mined
    from pac.checks.certificate import Certificate
    from pac.driver.changes import Changes
    from pac.io.log import Reading
    from pac.live.counts import Counts
    from pac.proof import Proof

_TYPE_COLUMNS = "type", "shifted", "by up to", "dropped", "withheld"
_MATCHES_SHOWN = 5
_OBSTACLES = {
    "delay": "the delay (try --delay all)",
    "work": "the limit on work (try a larger --param effort, such as 30)",
    "count windows": "count windows",
    "gate": "blockers that the gate cannot count on",
}


def to_stderr(*lines: str) -> None:
    """Print lines on stderr, which keeps stdout free for the result."""
    for line in lines:
        print(line, file=sys.stderr)


def note(notice: str) -> None:
    to_stderr(*remark_lines((), [notice]))


def reading_lines(read: Reading) -> list[str]:
    """Say how many rows were read, and which columns and settings were used."""
    roles = {"time": read.time, "type": read.type, "key": read.key}
    chosen = {role: " + ".join(columns) or "none" for role, columns in roles.items()}
    chosen["time"] += "".join(f" ({name}: {value})" for name, value in read.settings.items())
    skipped = f" and skipped {read.skipped}" if read.skipped else ""
    columns = ", ".join(f"{role} = {names}" for role, names in chosen.items())
    return [
        printable(f"read {read.rows} rows{skipped}: {columns}"),
        *remark_lines((), read.notices),
    ]


def remark_lines(warnings: Iterable[str], notices: Iterable[str]) -> list[str]:
    lines = [*(f"note: {text}" for text in notices), *(f"warning: {text}" for text in warnings)]
    return list(map(printable, lines))


def match_text(counts: Mapping[str, int], policy: Policy) -> str:
    rows = [(name, _kind(name, policy), count) for name, count in counts.items()]
    return _table(("pattern", "kind", "matches"), rows, left_aligned=2)


def mine_text(mined: Mined) -> str:
    table = _table(list(mined.sequences.columns), mined.sequences.to_numpy().tolist())
    return f"the most frequent sequences within {mined.within}:\n{table}"


def check_text(found: CheckResult, policy: Policy) -> str:
    rows = [
        (name, _kind(name, policy), count, found.unreorderable.get(name, ""))
        for name, count in found.matches.items()
    ]
    table = _table(("pattern", "kind", "matches", "unreorderable"), rows, left_aligned=2)
    ending = ["no mistake found"] if found.ok else []
    return "\n".join([table, *remark_lines(found.warnings, found.notices), *ending])


def protect_text(release: Release) -> str:
    changes, score = release.changes, release.score
    if_any = {"left without their cause": changes.orphans}
    patterns: list[Sequence[object]] = [
        (name, "private", part.found, part.exposed, "", "") for name, part in score.private.items()
    ]
    patterns += [
        (name, "public", part.kept + part.lost, part.kept + part.gained, part.lost, part.gained)
        for name, part in score.public.items()
    ]
    types = [
        (
            name,
            part.shifted,
            part.largest_shift if part.shifted else "",
            part.dropped,
            part.withheld,
            *([part.retyped] if changes.retyped else []),
        )
        for name, part in release.by_type.items()
    ]
    type_columns = (*_TYPE_COLUMNS, "retyped") if changes.retyped else _TYPE_COLUMNS
    return "\n".join(
        [
            CONFIDENTIAL,
            _table(
                ("pattern", "kind", "input", "release", "lost", "gained"), patterns, left_aligned=2
            ),
            *([_table(type_columns, types)] if types else []),
            _edits_line(release.mechanism, changes, if_any),
            f"qos {score.qos:.3f}, exposed {score.exposed}, withheld {changes.withheld}",
            *([_consumers_table(release)] if release.consumers else []),
            *([_proof_line(release.proof)] if release.proof else []),
            *([_bound_line(release.qos_bound)] if release.qos_bound is not None else []),
            *(_doubt_lines(release.certificate) if release.certificate else []),
            *remark_lines(release.warnings, release.notices),
        ]
    )


def _consumers_table(release: Release) -> str:
    rows = [
        (name, len(part.events), f"{part.score.qos:.3f}", part.score.exposed)
        for name, part in release.consumers.items()
    ]
    return _table(("consumer", "rows", "qos", "exposed"), rows)


def stream_text(filter: Filter, rejected: Mapping[str, int], path: Path) -> str:
    lines = [
        CONFIDENTIAL,
        _edits_line(filter.mechanism, filter.counts, {}),
    ]
    if others := filter.other_transitions:
        lines.append(f"left out the lines whose transition is not the one in `lifecycle`: {others}")
    if rejected:
        lines.append(printable(f"rejected {sum(rejected.values())} lines, which are in {path}:"))
        lines += [printable(f"{count:>8}  {reason}") for reason, count in rejected.items()]
    return "\n".join([*lines, *remark_lines(filter.warnings, ())])


def _edits_line(mechanism: str, changes: Changes | Counts, if_any: Mapping[str, int]) -> str:
    """Count the edits in one line. The counts in `if_any` are shown only if they are above 0."""
    edits = {"shifted": changes.shifted, "dropped": changes.dropped, "withheld": changes.withheld}
    if_any = {"retyped": changes.retyped, "added": changes.added, **if_any}
    edits |= {what: count for what, count in if_any.items() if count}
    counted = ", ".join(f"{count} {what}" for what, count in edits.items())
    if changes.added:
        return f"{mechanism} released {changes.released} events for {changes.events}: {counted}"
    return f"{mechanism} released {changes.released} of {changes.events} events: {counted}"


def _proof_line(proof: Proof) -> str:
    if proof.optimal:
        return f"proved optimal: no release has a utility above {proof.bound:.12g}"
    causes = " or ".join(_OBSTACLES[obstacle] for obstacle in proof.obstacles)
    return (
        f"not proved optimal, because of {causes}: the utility is within {proof.gap:.6g} of the "
        f"upper bound {proof.bound:.12g}; conflicts proved: {proof.proved} of {proof.conflicts}"
    )


def _bound_line(qos_bound: float) -> str:
    return f"the linear program's bound, for the faces that were tried: qos {qos_bound:.3f}"


def _doubt_lines(certificate: Certificate, asked: float | None = None) -> list[str]:
    from pac.checks.doubt_words import count_units, meanings, spelt_doubt

    if certificate.doubt is None:
        return ["doubt unknown"]
    line = f"doubt {spelt_doubt(certificate.doubt)} over {count_units(certificate)}"
    if certificate.left_out:
        line += f" ({certificate.left_out:,} left out for some pattern)"
    if asked is not None and certificate.reaches(asked):
        line += f", at least the {asked:g} asked"
    elif asked is not None and certificate.doubt < asked:
        line += f", below the {asked:g} asked"
    elif asked is not None:
        line += ", but it does not cover all released rows"
    return [line, *(printable(f"{name}: {said}") for name, said in meanings(certificate).items())]


def verify_text(found: Verdict) -> str:
    doubt = _doubt_lines(found.certificate, found.doubt_asked) if found.certificate else []
    return "\n".join([_matches_text(found), *doubt])


def _matches_text(found: Verdict) -> str:
    if not any(found.matches.values()):
        scope = " in the rows that could be read" if found.reading.skipped else ""
        return f"no hard private match{scope}"
    shown = found.events[found.events["match"] <= _MATCHES_SHOWN]
    totals = [
        f"matches of {name!r}: {count}"
        + (f" (the first {_MATCHES_SHOWN} are shown)" if count > _MATCHES_SHOWN else "")
        for name, count in found.matches.items()
        if count
    ]
    table = _table(list(shown.columns), shown.to_numpy().tolist(), left_aligned=shown.shape[1])
    return "\n".join([CONFIDENTIAL, table, *map(printable, totals)])


def audit_text(found: Audit) -> str:
    score = found.score
    parts = [f"{CONFIDENTIAL}\n{found.mechanism}: qos {score.qos:.3f}, exposed {score.exposed}"]
    for name, leak in found.leaks.items():
        lines = [f"{name}: {leak.verdict}", *leak.reasons]
        parts.append(
            "\n".join(
                textwrap.fill(
                    printable(line), 100, initial_indent="  " if n else "", subsequent_indent="  "
                )
                for n, line in enumerate(lines)
            )
        )
    if found.crowd:
        parts.append(textwrap.fill(printable(found.crowd.advice), 100, break_on_hyphens=False))
    return "\n\n".join([*parts, "These attacks show what leaks at least. Another may find more."])


def _kind(name: str, policy: Policy) -> str:
    return "private" if name in policy.private else "public"


def _table(header: Sequence[str], rows: Iterable[Sequence[object]], left_aligned: int = 1) -> str:
    """Lay out a table, with the first `left_aligned` columns aligned left and the others right."""
    cells = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    layout = "  ".join(
        f"{{:{'<' if n < left_aligned else '>'}{width}}}" for n, width in enumerate(widths)
    )
    return "\n".join(layout.format(*row).rstrip() for row in cells)
