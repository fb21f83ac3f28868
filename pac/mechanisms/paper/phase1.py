"""Phase 1, utility maximisation (section 4.1): which pairs to reverse, and which to keep.

The paper describes it in words alone, so this integer program is ours:

- Each adjacent pair of a private match has a binary, which is 1 if the pair is reversed. A causal
  pair, a pair of one type and a pair whose order an earlier step fixed have none. With
  `skip_far_pairs`, nor has a pair that is too far apart for epsilon.
- A public match is lost, at the cost of its weight, if any two of its events are reversed or the
  plan gives up one of its pairs. Events that did not match become a false match if the plan
  reverses all their pairs that are in the wrong order, and no other pair of them.
- A private match with no reversed pair costs the penalty of equation 3. A hard one costs more than
  all else together, so it is left only if no plan hides it, and the others are still hidden.
- Among equally good plans, the one with fewer reversals wins.
- R is the adjacent pairs of the public matches that stay, and the causal pairs.

A plan that fails adds a constraint. If N and R form a cycle, or a chain that is too long for
epsilon, later plans leave out one of its reversals or give up the public matches of one of its
pairs. If the shifts make a new private match, later plans have to hide that too.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, pairwise

from pac.matching.view import Match, View
from pac.model.pattern import Pattern
from pac.model.plugin import Pair
from pac.model.tick_policy import TickPolicy
from pac.model.work import spend
from pac.solvers.program import Program, Variable
from pac.solvers.solver import Solver


@dataclass(frozen=True)
class Plan:
    """The output of Phase 1."""

    reverse: tuple[Pair, ...]
    """The paper's N: the pairs to reverse. Each is two neighbours of a private match, in order."""
    keep: tuple[Pair, ...]
    """The paper's R: the pairs whose order must be kept."""

    def hides(self, match: Match) -> bool:
        return any(pair in self.reverse for pair in pairwise(match.ids))


Affected = Callable[[frozenset[str]], tuple[Pattern, ...]]
"""Gives the public patterns whose pairs matter in R, if events of some types may be shifted."""


class Phase1:
    """Finds the best plan for a step, given what was wrong with the plans before it."""

    def __init__(
        self,
        view: View,
        solver: Solver,
        *,
        skip_far_pairs: bool = True,
        affected: Affected | None = None,
    ) -> None:
        self._affected = affected or affected_patterns(view.policy)
        self._view, self._solver, self._skip_far_pairs = view, solver, skip_far_pairs
        self._causal = _causal_pairs(view)
        self._cuts: list[Plan] = []
        self._options: dict[Match, list[Pair]] = {}
        self._due: set[Pair] = set()
        self._public: list[Match] = []
        self._near: list[Match] = []
        self._consider(view.private, due=view.conflicts)

    def best_plan(self) -> Plan:
        """Return the plan of the highest utility. The last resort is to reverse nothing."""
        if not self._due:
            return Plan((), ())
        program = Program(self._solver)
        reverse = {pair: program.binary() for pair in self._candidates}
        flips = {pair: reverse[pair] for pair in self._flips}
        give_up = self._add_cuts(program, reverse)
        causes = {match: _causes_of_loss(match, flips, give_up) for match in self._public}
        _charge_false_negatives(program, causes)
        _charge_false_positives(program, flips, self._near, self._view)
        _charge_exposure(program, reverse, self._options, self._view)
        if (values := program.solve()) is None:
            return Plan((), ())
        staying = (match for match, of in causes.items() if not any(values[v] for v in of))
        keep = [p for match in staying for p in pairwise(match.ids) if self._view.is_open(p[0])]
        chosen = tuple(pair for pair, variable in reverse.items() if values[variable])
        return Plan(chosen, tuple(dict.fromkeys(keep + self._causal)))

    def due_part(self, plan: Plan) -> Plan:
        """Remove a plan's reversals in the look-ahead, which a later step will decide.

        They were planned only so that this window's choice suits them.
        """
        return Plan(tuple(pair for pair in plan.reverse if pair in self._due), plan.keep)

    def rule_out(self, parts: Iterable[Plan]) -> None:
        """Let no later plan hold all the pairs of one of these parts."""
        self._cuts += parts

    def unplanned_matches(self, plan: Plan, after: View) -> list[Match]:
        """Return the private matches that a plan's shifts made, or moved into the window."""
        made = [match for match in after.private if match not in self._options]
        return list(dict.fromkeys(made + list(filter(plan.hides, after.conflicts))))

    def avoid(self, matches: list[Match]) -> None:
        """Treat private matches that a plan has made like those of the closing window."""
        self._consider(matches, due=matches)

    def _consider(self, matches: list[Match], due: list[Match]) -> None:
        for match in matches:
            self._options[match] = list(filter(self._is_option, pairwise(match.ids)))
        self._due.update(pair for match in due for pair in self._options[match])
        if self._due:
            events = (self._view.event(id) for match in self._options for id in match.ids)
            patterns = self._affected(frozenset(event.type for event in events))
            self._public = list(filter(_in_input_order, self._view.public_of(patterns)))
            self._near = [m for m in self._view.near_matches(self._flips) if not _in_input_order(m)]

    @property
    def _candidates(self) -> list[Pair]:
        return list(dict.fromkeys(pair for pairs in self._options.values() for pair in pairs))

    @property
    def _flips(self) -> list[Pair]:
        """The candidates that are not reversed already."""
        return [pair for pair in self._candidates if not self._is_reversed(pair)]

    def _is_reversed(self, pair: Pair) -> bool:
        first, second = map(self._view.event, pair)
        return second.time < first.time

    def _is_option(self, pair: Pair) -> bool:
        """Return whether a plan may put, or leave, the second event before the first."""
        view, step, policy = self._view, self._view.step, self._view.policy
        first, second = map(view.event, pair)
        if self._is_reversed(pair):
            return True
        within_reach = step.leeway(second, policy)[0] < step.leeway(first, policy)[1]
        return (
            view.is_open(first.id)
            and view.is_open(second.id)
            # For two events of one type, a swap would only rename the match.
            and (first.type != second.type or view.index[second.id] < view.index[first.id])
            and pair not in step.order
            and not ((first.type, second.type) in policy.causal and first.id < second.id)
            and (within_reach or not self._skip_far_pairs)
        )

    def _add_cuts(self, program: Program, reverse: dict[Pair, Variable]) -> dict[Pair, Variable]:
        """Demand that each part loses a reversal, or a pair of R with all its public matches.

        Return the binary that gives up each such pair.
        """
        give_up: dict[Pair, Variable] = defaultdict(program.binary)
        fixed = self._view.step.order.union(self._causal)
        for part in self._cuts:
            terms = {give_up[pair]: 1 for pair in part.keep if pair not in fixed}
            terms |= {reverse[pair]: -1 for pair in part.reverse}
            program.require(terms, 1 - len(part.reverse))
        return dict(give_up)


def affected_patterns(policy: TickPolicy) -> Affected:
    """Return a policy's `Affected`. It keeps its answers, since most steps ask the same."""

    @lru_cache(maxsize=1024)
    def affected(shifted: frozenset[str]) -> tuple[Pattern, ...]:
        if policy.cadence:
            return policy.public
        # With no later window to carry R to, only those matter to which a shift can be passed on.
        types = set(shifted).union(*policy.causal)
        while True:
            patterns = policy.public_with(types)
            more = {type for pattern in patterns for type in pattern.types} - types
            if not more:
                return patterns
            types |= more

    return affected


def _in_input_order(match: Match) -> bool:
    """Tell a match of the input from a false positive of an earlier step, by its events' order."""
    return all(first < second for first, second in pairwise(match.ids))


def _causes_of_loss(
    match: Match, flips: dict[Pair, Variable], give_up: dict[Pair, Variable]
) -> tuple[Variable, ...]:
    """Return the binaries that lose a public match: reversing or giving up a pair of it."""
    spend(1)
    return (
        *(flips[pair] for pair in combinations(match.ids, 2) if pair in flips),
        *(give_up[pair] for pair in pairwise(match.ids) if pair in give_up),
    )


def _charge_false_negatives(program: Program, causes: dict[Match, tuple[Variable, ...]]) -> None:
    """Charge each lost public match its weight. Matches with the same causes share a variable."""
    weights: dict[tuple[Variable, ...], float] = defaultdict(float)
    for match, variables in causes.items():
        weights[variables] += match.pattern.weight
    for variables, weight in weights.items():
        program.pay_if_any(variables, weight)


def _charge_false_positives(
    program: Program, flips: dict[Pair, Variable], near_matches: list[Match], view: View
) -> None:
    """Charge a near match its weight if all its inverted pairs are reversed, and no others."""
    for match in near_matches:
        gained, needed = {program.binary(match.pattern.weight): 1}, 0
        for first, second in combinations(match.ids, 2):
            if view.index[first] > view.index[second]:
                gained[flips[second, first]] = -1
                needed += 1
            elif (first, second) in flips:
                gained[flips[first, second]] = 1
        program.require(gained, 1 - needed)


def _charge_exposure(
    program: Program, reverse: dict[Pair, Variable], options: dict[Match, list[Pair]], view: View
) -> None:
    """Charge an exposed soft match by equation 3, and a hard one more than all else together."""
    hideable = {match: [reverse[p] for p in pairs] for match, pairs in options.items() if pairs}
    for match, hiding in hideable.items():
        if not match.pattern.hard:
            program.any_of([*hiding, program.binary(view.price(match))])
    program.prefer_few(reverse.values())
    price = program.total_cost + 1
    for match, hiding in hideable.items():
        if match.pattern.hard:
            program.any_of([*hiding, program.binary(price)])


def _causal_pairs(view: View) -> list[Pair]:
    """Return the causes and effects that are close enough for a shift to reverse them."""
    events, policy, pairs = view.step.open, view.policy, []
    for index, cause in enumerate(events):
        if cause.type in policy.causes:
            for later in range(index + 1, len(events)):
                spend(1)
                effect = events[later]
                if effect.time > cause.input_time + 3 * policy.max_epsilon:
                    break
                if (cause.type, effect.type) in policy.causal and cause.id < effect.id:
                    pairs.append((cause.id, effect.id))
    return pairs
