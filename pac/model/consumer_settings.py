"""Define an entry of a policy's `consumers`, and refuse the policies that cannot have any."""

from collections.abc import Collection, Iterable, Mapping
from typing import Annotated

from pydantic import BeforeValidator

from pac.model.errors import InputError, unknown
from pac.model.keys import checked_public_key
from pac.model.language.syntax import ANY_TYPE
from pac.model.pattern import Pattern, blocking_types, fold
from pac.model.schema import Schema, as_list


class ConsumerSettings(Schema):
    """What one consumer gets of the joint release. A list of patterns alone is a short form."""

    public: Annotated[tuple[str, ...], BeforeValidator(as_list)]
    """The names of the public patterns whose rows it needs."""
    pseudonyms: bool = False
    """Whether its keys are replaced by keyed hashes, which differ between consumers."""
    encrypt: Annotated[str, BeforeValidator(checked_public_key)] | None = None
    """The public key to which its file or its lines are encrypted."""

    @classmethod
    def expand(cls, value: object) -> object:
        if isinstance(value, Mapping):
            for name in (n for n in ("encrypt", "pseudonyms") if value.get(n, True) is None):
                raise InputError(f"`{name}` is empty; fill it in, or leave it out")
        return {"public": value} if isinstance(value, list | tuple | str) else value


def check_consumers(consumers: Mapping[str, ConsumerSettings], public: Collection[str]) -> None:
    """Refuse an unknown public pattern, and two names that could stand for one file."""
    if len(set(map(fold, consumers))) < len(consumers):
        raise InputError("consumers: two names differ only in letter case")
    for name, consumer in consumers.items():
        for pattern in (pattern for pattern in consumer.public if pattern not in public):
            raise InputError(f"consumers.{name}: {unknown('public pattern', pattern, public)}")


def refuse_unsafe_parts(private: Iterable[Pattern], *, counts_events: bool) -> None:
    """Refuse a policy under which leaving out any row at all can make a private match."""
    if counts_events:
        raise InputError(
            "consumers: leaving out one consumer's rows would move the count windows, and so could "
            "make a private match; use a time window or WITHIN"
        )
    for pattern in (pattern for pattern in private if ANY_TYPE in blocking_types(pattern)):
        raise InputError(
            f"consumers: any event blocks the private pattern {pattern.name!r}, so leaving rows "
            "out could make a match of it; name its blockers instead of `!*` or STRICT"
        )
