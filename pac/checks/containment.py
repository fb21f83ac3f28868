"""Find the public patterns that contain a private one. No mechanism can keep their matches."""

from collections.abc import Iterator

from pac.model.pattern import contains
from pac.model.tick_policy import TickPolicy


def containments(policy: TickPolicy) -> Iterator[tuple[str, bool]]:
    """A message for each, and whether every match of the public pattern is affected."""
    for public in policy.public:
        for private in policy.sensitive:
            if contains(public.types, private.types):
                always = policy.entails(public, private)
                which = "each of its matches" if always else "a match of it that is as quick"
                fate = "is lost" if private.hard else "is lost or reveals one"
                start = f"the public pattern {public.name!r} contains the private {private.name!r}"
                yield f"{start}, so {which} {fate}", always
