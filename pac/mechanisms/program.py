"""A small integer program, stated with PuLP and solved by HiGHS or GLPK."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, get_args

import pulp

from pac.model.errors import InputError, unknown

Solver = Literal["highs", "glpk"]
Variable = Any
"""PuLP ships no type information."""

MAX_NODES = 2_000
"""HiGHS stops its search here. GLPK can limit only its time, which would not be repeatable."""


def make_solver(name: str) -> Any:
    """A PuLP solver that proves optimality and gives the same answer on every run."""
    if name not in get_args(Solver):
        raise unknown("solver", str(name), get_args(Solver))
    if name == "glpk":
        solver = pulp.GLPK_CMD(msg=False)
        if not solver.available():
            raise InputError("the solver glpk needs the program glpsol (Debian: glpk-utils)")
        return solver
    return pulp.HiGHS(
        msg=False,
        threads=1,
        gapRel=0,
        mip_max_nodes=MAX_NODES,
        # On programs this small, the heuristic takes longer than the proof.
        mip_heuristic_run_feasibility_jump=False,
    )


class Program:
    """Minimises a weighted sum of integer variables."""

    def __init__(self, solver: Any) -> None:
        self._solver = solver
        self._problem = pulp.LpProblem(sense=pulp.LpMinimize)
        self._costs: dict[Variable, float] = {}
        self.proved = False
        """Whether the last solution is known to be optimal."""

    def integer(self, *, most: int, cost: float = 0.0) -> Variable:
        """A variable from 0 to `most`."""
        # PuLP orders variables by name, and the order decides among equal optima.
        variable = self._problem.add_variable(f"x{len(self._costs):07}", 0, most, pulp.LpInteger)
        self._costs[variable] = cost
        return variable

    def binary(self, cost: float = 0.0) -> Variable:
        return self.integer(most=1, cost=cost)

    def require(self, terms: Mapping[Variable, int], at_least: int) -> None:
        """Demand that a weighted sum of variables reaches a value."""
        sum_ = pulp.LpAffineExpression(terms)
        self._problem.addConstraint(pulp.LpConstraint(sum_, pulp.LpConstraintGE, rhs=at_least))

    def any_of(self, variables: Iterable[Variable]) -> None:
        self.require(dict.fromkeys(variables, 1), 1)

    def pay_if_any(self, variables: Iterable[Variable], cost: float) -> None:
        """Charge once if any of the binaries is 1."""
        causes = list(variables)
        if len(causes) == 1:
            self._costs[causes[0]] += cost
        elif causes:
            paid = self.binary(cost)
            for cause in causes:
                self.require({paid: 1, cause: -1}, 0)

    def prefer_few(self, variables: Iterable[Variable]) -> None:
        """Break ties towards fewer ones, at a cost too small to outweigh any other."""
        counted = list(variables)
        least = min((cost for cost in self._costs.values() if cost > 0), default=1.0)
        for variable in counted:
            self._costs[variable] += max(min(least, 1.0) / 100 / len(counted), 1e-6)

    @property
    def total_cost(self) -> float:
        """The sum of all costs so far: a larger cost outranks them together."""
        return sum(self._costs.values())

    def solve(self) -> dict[Variable, int] | None:
        """The best values found, or None if there are none."""
        self._problem.setObjective(pulp.LpAffineExpression(self._costs))
        try:
            self._problem.solve(self._solver)
            found = self.proved = self._problem.sol_status == pulp.LpSolutionOptimal
        except KeyError:
            # PuLP has copied the values by then, but has no name for HiGHS's node limit.
            found, self.proved = self._problem.valid(eps=1e-6), False
        if not found:
            return None
        return {variable: round(variable.varValue or 0) for variable in self._costs}
