"""The same rules as a mixed integer program, for conflicts on which the search is slow."""

import math
from collections.abc import Collection, Iterable, Set

from pac.mechanisms.optimal.rules import Fine, Rule, Rulebook
from pac.mechanisms.optimal.scene import Plan
from pac.mechanisms.optimal.timetable import ZERO, Link, Timetable, negated
from pac.mechanisms.program import Program, Variable
from pac.mechanisms.solver import Solver
from pac.model.work import TooMuchWorkError

# A solver's tolerances cannot tell more steps than these apart, in weight or in time.
_STEPS = 100_000


class Cover:
    """A binary for each way, of which each rule needs one. It knows nothing of times."""

    def __init__(
        self,
        book: Rulebook,
        rules: Iterable[Rule],
        solver: Solver,
        *,
        links: bool = True,
        waived: Set[Fine] = frozenset(),
        minimise: bool = True,
    ) -> None:
        """Without `links`, events are only dropped. `waived` fines cost nothing."""
        options = [
            [way for way in book.ways(rule) if links or isinstance(way.choice, int)]
            for rule in rules
            if rule.excuses.isdisjoint(waived)
        ]
        self._ways = {way.choice: way.fines for some in options for way in some}
        self.links = [choice for choice in self._ways if not isinstance(choice, int)]
        # Fines that the same choices bring about are paid together, and share a variable.
        causes: dict[Fine, list[Fine | Link]] = {}
        for choice, fines in self._ways.items():
            for fine in fines - waived:
                causes.setdefault(fine, []).append(choice)
        self._weights = {fine: book.cost[fine] // book.per_weight for fine in causes}
        self._drops = sum(not weight for weight in self._weights.values())
        # Small numbers: 1 for a drop, and more than all drops together for a step of weight.
        self._common = max(1, math.gcd(*self._weights.values()))
        self._step = max(self._common, max(self._weights.values(), default=0) // _STEPS)
        self._prices = {
            fine: weight * (self._drops + 1) / self._step or 1.0
            for fine, weight in self._weights.items()
        }
        shared: dict[tuple[Fine | Link, ...], float] = {}
        for fine, choices in causes.items():
            shared[*choices,] = shared.get((*choices,), 0) + self._prices[fine]

        self.program = program = Program(solver)
        own = {choice: shared.pop((choice,), 0) for choice in self._ways}
        self.choices = {choice: program.binary(price * minimise) for choice, price in own.items()}
        self._objective = {self.choices[choice]: price for choice, price in own.items() if price}
        for together, price in shared.items():
            self._objective[paid := program.binary(price * minimise)] = price
            for choice in together:
                program.require({paid: 1, self.choices[choice]: -1}, 0)
        for some in options:
            program.any_of(self.choices[way.choice] for way in some)
        for link in self.links:
            if link < negated(link) and negated(link) in self._ways:
                self.exclude([link, negated(link)])

    @property
    def fines(self) -> Collection[Fine]:
        return self._prices.keys()

    def exclude(self, links: Collection[Link]) -> None:
        """Forbid these links together."""
        self.program.require({self.choices[link]: -1 for link in links}, 1 - len(links))

    def pay_at_most(self, fines: Iterable[Fine]) -> None:
        limit = sum(map(self._prices.__getitem__, fines)) + 0.5
        self.program.require({paid: -price for paid, price in self._objective.items()}, -limit)

    def solve(self) -> tuple[set[Fine], set[Link]]:
        """The fines that are paid and the links that are imposed."""
        values = self.program.solve() if self.choices else ()
        if values is None:
            raise TooMuchWorkError
        chosen = {choice for choice, variable in self.choices.items() if values[variable]}
        paid = {fine for choice in chosen for fine in self._ways[choice] if fine in self._prices}
        return paid, {link for link in self.links if link in chosen}

    def least_weight(self) -> int:
        """A bound on the weight that is paid, from the linear relaxation."""
        cost = self.program.least_cost() * (1 - 1e-7) if self.choices else 0.0
        weight = max(0.0, cost - self._drops - 1e-6) / (self._drops + 1) * self._step
        return math.ceil(weight / self._common) * self._common


class Milp:
    """Solves for utility and drops, and then for the shifts. Rules join as solutions break them.

    The solver only chooses the ways. The times are then worked out in whole ticks, so that its
    tolerances cannot let a match through.
    """

    def __init__(self, book: Rulebook, rules: Iterable[Rule], solver: Solver) -> None:
        self._book, self._solver = book, solver
        self.seen = dict.fromkeys(rules)
        self.bound = 0
        """No plan costs less."""
        self.plan: Plan | None = None
        """A plan of the greatest utility with the fewest drops."""
        self._impossible: list[Collection[Link]] = []

    def run(self) -> None:
        """May run out of work, and leaves what it has found by then."""
        while self.plan is None:
            cover = self._program(None)
            paid, links = cover.solve()
            if not cover.program.proved:
                raise TooMuchWorkError
            self.bound = sum(map(self._book.cost.__getitem__, paid))
            self.plan = self._plan(paid, links)
        best, plan = paid, None
        while plan is None:
            paid, links = self._program(best).solve()
            if sum(map(self._book.cost.__getitem__, paid)) > self.bound:
                return
            plan = self._plan(paid, links)
        self.plan = min(plan, self.plan, key=lambda each: self._book.cost_of(each, self.seen))

    def _program(self, as_cheap_as: Set[Fine] | None) -> Cover:
        book, shifts = self._book, as_cheap_as is not None
        cover = Cover(book, self.seen, self._solver, minimise=not shifts)
        program, (home, earliest, latest) = cover.program, book.scene.leeways
        if as_cheap_as is not None:
            cover.pay_at_most(as_cheap_as)
        events = sorted({event for link in cover.links for event in link[:2]} - {ZERO})
        tick = max([1.0, *((latest[event] - earliest[event]) / _STEPS for event in events)])
        offset: dict[int, dict[Variable, float]] = {ZERO: {}}
        for event in events:
            later = program.real(most=(latest[event] - home[event]) / tick, cost=shifts)
            sooner = program.real(most=(home[event] - earliest[event]) / tick, cost=shifts)
            offset[event] = {later: 1, sooner: -1}
        for link in cover.links:
            a, b, gap = link
            least = earliest[b] - latest[a]
            terms = offset[b] | {variable: -factor for variable, factor in offset[a].items()}
            terms[cover.choices[link]] = (least - gap) / tick
            program.require(terms, (least - home[b] + home[a]) / tick)
        for links in self._impossible:
            cover.exclude(links)
        return cover

    def _plan(self, paid: set[Fine], links: set[Link]) -> Plan | None:
        """The plan for a solution, or None if the program has had to learn something from it."""
        book, table = self._book, Timetable()
        while broken := [r for r in book.broken(self.seen, table.moved, paid) if r in self.seen]:
            link = next(link for link in map(negated, broken[0].links) if link in links)
            if not (tighter := table.tightened(link, book.scene.leeways)):
                self._impossible.append({*table.links, link})
                return None
            table = tighter
        unknown = book.discover(table.moved, paid)
        self.seen |= dict.fromkeys(unknown)
        return None if unknown else book.plan(table.moved, paid)
