"""Define what `pac.spark.protect` returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pac.api import protecting
from pac.score import Score


@dataclass(frozen=True, kw_only=True)
class ConsumerRelease:
    """One consumer's part of a joint release. Only `events` is fit to share."""

    events: Any
    """A Spark DataFrame of its rows, under pseudonyms if the policy asks for them."""
    released: int
    """How many rows that has."""
    score: Score
    """The score of these rows, for its own public patterns and all private ones."""


@dataclass(frozen=True, kw_only=True)
class Release(protecting.Release):
    """A `pac.Release` whose `events` is a Spark DataFrame. Its counts are those of all parts."""

    events: Any
    consumers: Mapping[str, ConsumerRelease] = field(default_factory=dict)  # type: ignore[assignment]
    _free: Callable[[], object] = field(default=lambda: None, repr=False)

    def unpersist(self) -> None:
        """Free the executors' copy of the release. A later use computes the same rows again."""
        self._free()

    def _released_to(self, consumer: str) -> int:
        return self.consumers[consumer].released
