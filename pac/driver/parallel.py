"""Share work among processes."""

import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

from pac.model.errors import InputError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_inherited: list[Callable[[Any], Any]] = []


def check_jobs(jobs: object) -> None:
    if isinstance(jobs, bool) or not isinstance(jobs, int) or jobs < 1:
        raise InputError(f"jobs must be a whole number from 1 up, not {jobs!r}")
    if jobs > 1 and "fork" not in multiprocessing.get_all_start_methods():
        raise InputError("this system cannot fork, so jobs has to be 1")


def in_parallel(
    function: Callable[[_Item], _Result], items: Sequence[_Item], jobs: int
) -> Iterator[_Result]:
    """Like `map`. The processes are forks, since a built mechanism is a closure of any size."""
    workers = min(jobs, len(items), 2 * (os.cpu_count() or 1))
    if workers <= 1:
        yield from map(function, items)
        return
    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(workers, fork, _inherited.append, (function,)) as pool:
        yield from pool.map(_call, items)


def _call(item: Any) -> Any:
    return _inherited[-1](item)
