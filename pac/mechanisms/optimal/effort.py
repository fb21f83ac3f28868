"""How much work the planner puts into each thing, in the units of `pac.model.work`."""

from dataclasses import dataclass

from pac.mechanisms.solver import Solver


@dataclass(frozen=True)
class Effort:
    solver: Solver
    factor: float = 1.0

    def listing(self, events: int) -> float:
        """For the matches of a scene. More than that is left to a plan that lists none."""
        return max(1.0, self.factor) * (400_000 + 1_000 * events)

    @property
    def search(self) -> float:
        return self.factor * 100_000

    @property
    def milp(self) -> float:
        return self.factor * 300_000

    @property
    def milp_rules(self) -> float:
        """A conflict with more rules is not tried."""
        return self.factor * 500

    @property
    def block(self) -> float:
        """For one attempt to improve a plan."""
        return self.factor * 10_000
