"""Choose a solver for integer programs, HiGHS or GLPK, and report its failures."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Literal, get_args

from pac.model.errors import InputError, SolverError, unknown
from pac.solvers.problem import Problem, Solution

__all__ = ["Problem", "Solution", "Solver", "SolverName", "make_solver", "remembering"]

SolverName = Literal["highs", "glpk"]
Solver = Callable[[Problem], Solution]

_solved: ContextVar[dict[tuple[str, Problem], Solution]] = ContextVar("solved")


def make_solver(name: str) -> Solver:
    """Return a solver that proves optimality and gives the same answer on every run.

    It raises a `SolverError` if it ends in any other way than with a proof or at the node limit.
    """
    return partial(_solve, name, _backend(name))


def _solve(name: str, backend: Solver, problem: Problem) -> Solution:
    solved = _solved.get(None)
    if solved and (known := solved.get((name, problem))):
        return known
    with _reporting_failure(name):
        solution = backend(problem)
    if solved is not None:
        solved[name, problem] = solution
    return solution


@contextmanager
def remembering() -> Iterator[None]:
    """Solve no problem twice within the block. A sweep meets the same few again and again."""
    token = _solved.set({})
    try:
        yield
    finally:
        _solved.reset(token)


@contextmanager
def _reporting_failure(name: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # PuLP raises many kinds, such as for a solution that is cut off.
        other = "highs" if name == "glpk" else "glpk"
        raise SolverError(
            f"the solver {name} failed ({str(error) or type(error).__name__}); "
            f"try the other one, with --param solver={other}"
        ) from error


def _backend(name: str) -> Solver:
    """Load only the solver that is asked for."""
    if name not in get_args(SolverName):
        raise unknown("solver", str(name), get_args(SolverName))
    if name == "highs":
        from pac.solvers import highs

        return highs.solve
    from pac.solvers import glpk

    if not glpk.is_installed():
        raise InputError("the solver glpk needs the program glpsol (Debian: glpk-utils)")
    return glpk.solve
