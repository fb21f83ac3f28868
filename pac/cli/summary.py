"""Results as text for a terminal."""

from collections.abc import Iterable, Mapping

from pac.api import Release
from pac.model.policy import Policy


def match_table(counts: Mapping[str, int], policy: Policy) -> str:
    rows = [("pattern", "kind", "matches")]
    for name, count in counts.items():
        rows.append((_plain(name), "private" if name in policy.private else "public", str(count)))
    names, kinds, numbers = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(f"{a:<{names}}  {b:<{kinds}}  {c:>{numbers}}" for a, b, c in rows)


def describe(release: Release) -> str:
    changes, score = release.changes, release.score
    edits = {"shifted": changes.shifted, "dropped": changes.dropped}
    rare = {"added": changes.added, "left without their cause": changes.orphans}
    edits |= {what: count for what, count in rare.items() if count}
    found = sum(part.found for part in score.private.values())
    lines = [
        f"{release.mechanism} released {changes.released} of {changes.events} events: "
        + ", ".join(f"{count} {what}" for what, count in edits.items()),
        f"private matches in the input: {found}",
        f"qos {score.qos:.3f}, exposed {score.exposed}, withheld {changes.withheld}",
    ]
    return "\n".join(lines + notes(release.notices))


def notes(notices: Iterable[str]) -> list[str]:
    return [f"note: {_plain(notice)}" for notice in notices]


def _plain(text: str) -> str:
    """Text from a user's file, without the control characters that a terminal would obey."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
