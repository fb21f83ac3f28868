"""Word the warnings and notices about a release, from counts that add up over keys."""

from collections.abc import Collection, Iterable, Iterator

from pac.io.log import Log
from pac.model.policy import Policy
from pac.model.stream import Stream
from pac.score import Score

# The first and last time of a shorter log say little about the period that it covers.
_LONG_LOG = 100


def exposure_warnings(score: Score) -> Iterator[str]:
    if score.exposed:
        yield f"the release still holds private matches: {score.exposed}"


def visible_edit_warnings(
    policy: Policy, kept_columns: list[str], *, left_alone: int, added: int, retyped: int
) -> Iterator[str]:
    """Warn of released rows that show where an edit was made."""
    if left_alone:
        yield (
            f"starts or completions that lost their other row, and so stand out: {left_alone}; "
            "`lifecycle: complete` releases one row for each activity"
        )
    if (policy.types or kept_columns) and added:
        yield (
            "added events stand out, since they have the policy's name for their type, and "
            "nothing in the columns that are kept or that a rule tests"
        )
    if retyped:
        yield (
            "retyped events can show where a match was hidden, since they have a general type, and "
            "nothing in the columns that are kept or that a rule tests; release these rows only "
            "once, or another release may show their old types"
        )


def count_outside(release: Stream, first: int, last: int) -> int:
    """Count the events before one tick or after another."""
    return int(((release.time < first) | (release.time > last)).sum())


def outside_period_notices(events: int, outside: int) -> Iterator[str]:
    """Point out events that were moved outside the period that the input covers."""
    if outside and events >= _LONG_LOG:
        yield (
            "events released before the input's first time or after its last, where they stand "
            f"out to whoever knows the period: {outside}"
        )


def ambiguous_time_notices(withheld: int) -> Iterator[str]:
    if withheld:
        yield (
            "events withheld because their local times occur twice, and the release would not "
            f"show which is meant: {withheld}"
        )


def respelling_notices(respelt: int) -> Iterator[str]:
    if respelt:
        yield f"times respelt in the one layout that shifted times have too: {respelt}"


def fixed_value_notices(log: Log) -> Iterator[str]:
    """Name the columns in which a mechanism that decides the whole log writes fixed values."""
    if fixed := sorted(map(str, log.used_columns - {*log.roles.key, *log.roles.time})):
        yield f"wrote one fixed value for each type into: {', '.join(fixed)}"


def column_notices(
    columns: Iterable[str], released: Collection[str], spread: list[str]
) -> Iterator[str]:
    """Say how the released table differs from the input in its columns."""
    if spread:
        names = ", ".join(map(str, spread))
        yield f"copied to all rows of each key, so as not to mark its first event: {names}"
    if left_out := [str(column) for column in columns if column not in released]:
        yield f"left out the columns that the policy does not use: {', '.join(left_out)}"
