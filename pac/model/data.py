"""What a data set is, and what it hands to a study."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from os import PathLike

import pandas as pd

from pac.model.errors import InputError
from pac.model.parameters import Parameters
from pac.model.policy import PolicyLike


@dataclass(frozen=True)
class Data:
    """A table that `protect` reads, and the patterns to study on it.

    They are the `patterns` if there are any, or else the policy's if it has private ones and `mine`
    is None, or else the table's frequent sequences.
    """

    events: pd.DataFrame
    policy: PolicyLike | None = None
    _: KW_ONLY
    patterns: Sequence[Sequence[str]] = ()
    """Sequences of types, which each seed deals into private and public ones."""
    mine: Mapping[str, object] | None = None
    """The `top`, `length` and `within` for `pac.mine`."""
    twins: Sequence[Sequence[str]] = ()
    """Keys that share events, and so must not be split between an attacker's training and test."""
    order_only: bool = False
    """Whether the times are made up, so that an attacker is shown only the order."""
    skip_bad_rows: bool = False
    more_patterns: Sequence[Sequence[str]] = ()
    """Further sequences, from which a `scenario` may also take its public patterns."""
    key_per_seed: bool = False
    """Whether each key is the number of a seed, and is the whole stream of that seed's runs."""


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """A source of events. `build(**params)` returns `Data`, or just the table.

    If `build` has a parameter `seed`, it gets each run's seed.
    """

    build: Callable[..., Data | pd.DataFrame]
    citation: str = ""
    files: tuple[str, ...] = ()
    """Those that `build` reads, so that an edit to one runs its studies again."""
    dates: bool | None = None
    """Whether its times are dates, so that a span in the wrong unit is refused early."""

    @cached_property
    def parameters(self) -> Parameters:
        return Parameters(self.build)

    def __call__(self, **params: object) -> Data:
        made = self.build(**self.parameters.checked(params))
        if not isinstance(made, Data | pd.DataFrame):
            raise InputError(
                f"a data set returns pac.Data or a DataFrame, not {type(made).__name__}"
            )
        return made if isinstance(made, Data) else Data(made)


def dataset(
    *,
    citation: str = "",
    files: str | PathLike[str] | Iterable[str | PathLike[str]] = (),
    dates: bool | None = None,
) -> Callable[[Callable[..., Data | pd.DataFrame]], Dataset]:
    """Declare a `build` function as a `Dataset`."""
    paths = tuple(map(str, [files] if isinstance(files, str | PathLike) else files))
    return lambda build: Dataset(build=build, citation=citation, files=paths, dates=dates)
