"""Utility as fines, and the rules that say when each is due.

Everything that lowers utility has one form: if these events are all released and these links all
hold, pay this fine. A hard rule has no fine. Rules are written only once a plan breaks them.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, pairwise
from typing import NamedTuple

from pac.mechanisms.optimal.scene import Chain, Plan, Scene
from pac.mechanisms.optimal.terms import Shape
from pac.mechanisms.optimal.timetable import ZERO, Link, negated
from pac.model.work import spend

Fine = int
"""An index into `Rulebook.cost`. An event's own number is the fine for dropping it."""


class Way(NamedTuple):
    """One way to satisfy a rule: pay a fine, or impose a link."""

    choice: Fine | Link
    fines: frozenset[Fine]
    """All that is certainly paid on this way."""


@dataclass(eq=False, slots=True)
class Rule:
    events: Chain
    links: tuple[Link, ...]
    """Without those that always hold."""
    excuses: frozenset[Fine]
    """The rule's own fine, and the drops that would end it."""
    private: bool
    ways: list[Way] | None = None


class _Public(NamedTuple):
    """A public match of the input."""

    fine: Fine
    shape: Shape
    events: Chain


class Rulebook:
    """The rules of one scene. Costs rank utility first, then drops, then ticks of shift."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self._policy = scene, scene.terms.policy
        window = self._policy.window
        self._window = window if window and window.by == "time" else None
        self.per_drop = 1 + sum([last - first for first, last in scene.free.values()])
        self.per_weight = self.per_drop * (1 + len(scene.free))
        self.cost = [self.per_drop] * len(scene.types)
        self.now = list(scene.leeways.home)
        """The times of the plan that is being looked at."""
        self.watching: dict[int, list[Rule]] = {}
        """The rules so far that a move of an event can break."""
        self._fines: dict[object, Fine] = {}
        self._rules: dict[object, Rule | None] = {}
        self._listed: dict[tuple[Shape, int], list[Chain]] = {}
        self._kept: dict[int, list[_Public]] = {}
        self._stakes: dict[int, frozenset[Fine]] = {}
        self._exits: dict[Link, Way] = {}

    def at_home(self) -> list[Rule]:
        """The rules that are broken if nothing is edited."""
        scene, rules = self.scene, []
        for shape in scene.possible(scene.terms.private):
            for chain in scene.matches(shape, scene.of_type(shape.types[0]), self.now):
                rules += self._exposed(shape, chain)
        if scene.displaced:
            rules += self._made_by(scene.displaced)
        return self._breaking(dict.fromkeys(rules), frozenset())

    def broken(
        self, rules: Iterable[Rule], moved: Mapping[int, int], paid: Set[Fine]
    ) -> list[Rule]:
        """Which of some rules, and of those known to watch a moved event, a plan breaks."""
        watched = dict.fromkeys(rules)
        for event in moved:
            watched.update(dict.fromkeys(self.watching.get(event, ())))
        spend(len(watched))
        self._move(moved)
        found = self._breaking(watched, paid)
        self._move_back(moved)
        return found

    def discover(self, moved: Mapping[int, int], paid: Set[Fine]) -> list[Rule]:
        """Every rule that a plan breaks and that holds a moved event, known or not."""
        self._move(moved)
        try:
            return self._breaking(dict.fromkeys(self._made_by(list(moved))), paid)
        finally:
            self._move_back(moved)

    def ways(self, rule: Rule) -> list[Way]:
        """The excuses, dearest first, and then the links that would end a rule."""
        if rule.ways is None:
            size, cost = len(self.scene.types), self.cost.__getitem__
            ways = [
                Way(fine, self.stakes(fine) if fine < size else frozenset([fine]))
                for fine in rule.excuses
            ]
            ways.sort(key=lambda way: -sum(map(cost, way.fines)))
            rule.ways = ways + [self._exit(negated(link)) for link in rule.links]
        return rule.ways

    def stakes(self, event: int) -> frozenset[Fine]:
        """What it costs to drop an event."""
        if event not in self._stakes:
            scene = self.scene
            for shape in scene.shapes_with(scene.types[event]):
                if not shape.private:
                    for first in scene.around(shape.types[0], event, shape.longest, 0):
                        if (shape, first) not in self._listed:
                            self._input_matches(shape, first)
            self._stakes[event] = frozenset([event, *[q.fine for q in self._kept.get(event, ())]])
        return self._stakes[event]

    def plan(self, moved: Mapping[int, int], paid: Iterable[Fine]) -> Plan:
        """The plan with these shifts, and with the drops among these fines."""
        size = len(self.scene.types)
        return {**moved, **dict.fromkeys([fine for fine in paid if fine < size])}

    def audit(self, plan: Plan, at_home: Iterable[Rule]) -> tuple[set[Fine], list[Rule]]:
        """What a plan pays for its drops, and the rules that it still breaks."""
        moved = {event: time for event, time in plan.items() if time is not None}
        paid = {fine for event in plan.keys() - moved.keys() for fine in self.stakes(event)}
        self.discover(moved, paid)
        return paid, self.broken(at_home, moved, paid)

    def cost_of(self, plan: Plan, at_home: Iterable[Rule]) -> int:
        """The cost of a plan that breaks no hard rule."""
        paid, broken = self.audit(plan, at_home)
        paid.update(max(rule.excuses) for rule in broken)
        home = self.scene.leeways.home
        shift = sum(abs(time - home[event]) for event, time in plan.items() if time is not None)
        return sum(map(self.cost.__getitem__, paid)) + shift

    def support(self, rules: Iterable[Rule]) -> set[Fine]:
        """The fines and the events on which the cost of satisfying some rules depends."""
        found: set[Fine] = set()
        for rule in rules:
            for choice, fines in self.ways(rule):
                found.update(fines, () if isinstance(choice, int) else choice[:2])
        return found - {ZERO}

    def _move(self, moved: Mapping[int, int]) -> None:
        for event, time in moved.items():
            self.now[event] = time

    def _move_back(self, moved: Iterable[int]) -> None:
        for event in moved:
            self.now[event] = self.scene.leeways.home[event]

    def _breaking(self, rules: Iterable[Rule], paid: Set[Fine]) -> list[Rule]:
        now, found = self.now, []
        for rule in rules:
            if rule.excuses.isdisjoint(paid):
                for a, b, gap in rule.links:
                    if now[b] - now[a] < gap:
                        break
                else:
                    found.append(rule)
        return found

    def _made_by(self, moved: list[int]) -> list[Rule]:
        """The rules that come of some events being elsewhere than in the input."""
        scene, now, types, causal = self.scene, self.now, self.scene.types, self._policy.causal
        rules: list[Rule] = []
        firsts: dict[Shape, set[int]] = {}
        for event in moved:
            passed = self._passed(event)
            for cause, effect in (sorted([event, other]) for other in passed if causal):
                if (types[cause], types[effect]) in causal:
                    rules += self._rule((cause, effect), [(effect, cause, 1)], None)
            # Without a time bound, only a change of order makes or breaks a match.
            turned = {(types[max(event, other)], types[min(event, other)]) for other in passed}
            for shape in scene.shapes_with(types[event]):
                if shape.longest is not None or scene.displaced or turned & shape.pairs:
                    near = scene.around(shape.types[0], event, shape.longest, 0)
                    firsts.setdefault(shape, set()).update(near)
            for public in self._publics_with(event):
                timed = public.shape.longest is not None
                if timed or scene.displaced or not passed.isdisjoint(public.events):
                    rules += self._lost(public)
        for shape, events in firsts.items():
            for chain in scene.matches(shape, sorted(events), now):
                if shape.private:
                    rules += self._exposed(shape, chain)
                elif chain not in self._input_matches(shape, chain[0]):
                    fine = self._fine((shape, chain), shape.weight)
                    rules += self._rule(chain, self._links(shape, chain), fine)
        return rules

    def _passed(self, event: int) -> set[int]:
        """The events that an event has reached or passed, or that have done so to it."""
        now, near = self.now, self.scene.neighbours(event)
        spend(len(near))
        passed = {other for other in range(near.start, event) if now[other] >= now[event]}
        return passed | {other for other in range(event + 1, near.stop) if now[other] <= now[event]}

    def _links(self, shape: Shape, chain: Chain) -> list[Link]:
        """Links that hold now, and under which these events are a match whatever else happens."""
        first, last, types = chain[0], chain[-1], self.scene.types
        links = [(a, b, int(a > b and not shape.private)) for a, b in pairwise(chain)]
        if shape.private and len(shape.needs) < len(shape.types):
            links += [
                (a, b, 1) for a, b in combinations(chain, 2) if a > b and types[a] == types[b]
            ]
        span = shape.within
        if window := self._window:
            certain = (window.size - window.hop) // window.parts
            if self.now[last] - self.now[first] <= certain:
                span = certain if span is None else min(span, certain)
            else:
                number = window.last(self.now[first])
                links += [
                    (ZERO, first, window.start(number)),
                    (last, ZERO, 1 - window.stop(number)),
                ]
        return links if span is None else [*links, (last, first, -span)]

    def _lost(self, public: _Public) -> list[Rule]:
        """The rule by which a public match of the input is now no match, if there is one."""
        fine, shape, chain = public
        now, first, last = self.now, chain[0], chain[-1]
        links = [(b, a, 1) for a, b in pairwise(chain) if now[a] > now[b]][:1]
        if not links and shape.longest is not None:
            if now[last] - now[first] > shape.longest:
                links = [(first, last, shape.longest + 1)]
            elif (window := self._window) and now[last] >= window.reach(now[first]):
                number = window.last(now[first])
                links = [(first, ZERO, 1 - window.start(number + 1))]
                links.append((ZERO, last, window.stop(number)))
        return self._rule(chain, links, fine, by_drop=False) if links else []

    def _exposed(self, shape: Shape, chain: Chain) -> list[Rule]:
        """The rules of a private match. Equation 3 is a fine for each public match in its scope."""
        links = self._links(shape, chain)
        if shape.hard:
            return self._rule(chain, links, None, private=True)
        weights: dict[tuple[Link, ...] | None, Fraction] = {(): 1 / self._policy.grain}
        for weight, overlap in self._overlaps(shape, chain):
            open_ = self._undecided(overlap)
            weights[open_] = weights.get(open_, Fraction()) + weight
        rules = []
        for more, total in weights.items():
            if more is not None:
                fine = self._fine((shape, chain, more), int(total * shape.criticality))
                rules += self._rule(chain, [*links, *more], fine, private=True)
        return rules

    def _overlaps(self, shape: Shape, chain: Chain) -> Iterator[tuple[int, list[Link]]]:
        """The public matches that a private one's scope can overlap, and the links if it does."""
        scene, window, inputs = self.scene, self._window, self.scene.inputs
        scope = window.length if window else shape.within
        for public in scene.possible(scene.terms.public):
            before = None if scope is None or public.longest is None else scope + public.longest
            for first in scene.around(public.types[0], chain[-1], before, scope):
                matches = self._input_matches(public, first)
                spend(1 + len(matches))
                for match in matches:
                    start, end = inputs[match[0]], inputs[match[-1]]
                    if window:
                        low, high = window.stop(window.first(start) - 1), window.reach(end) - 1
                        yield public.weight, [(ZERO, chain[-1], low), (chain[-1], ZERO, -high)]
                    elif scope is None:
                        yield public.weight, []
                    else:
                        yield public.weight, [(ZERO, chain[-1], start), (chain[0], ZERO, -end)]

    def _undecided(self, links: Iterable[Link]) -> tuple[Link, ...] | None:
        """The links that a plan can undo, or None if one of them holds in no plan."""
        (_, earliest, latest), open_ = self.scene.leeways, []
        for link in links:
            a, b, gap = link
            if gap > (0 if a == b else latest[b] - earliest[a]):
                return None
            if a != b and earliest[b] - latest[a] < gap:
                open_.append(link)
        return tuple(open_)

    def _rule(
        self,
        events: Chain,
        links: list[Link],
        fine: Fine | None,
        *,
        by_drop: bool = True,
        private: bool = False,
    ) -> list[Rule]:
        """The one rule with these parts, unless no plan can break it or none can avoid that."""
        key = events, fine, *links
        if key not in self._rules:
            spend(5)
            scene, open_, rule = self.scene, self._undecided(links), None
            free = [event for event in events if event in scene.free]
            if free and open_ is not None and scene.gone.isdisjoint(events):
                excuses = frozenset(free * by_drop + ([] if fine is None else [fine]))
                rule = Rule(events, open_, excuses, private)
                for event in {event for a, b, _ in open_ for event in (a, b)}:
                    self.watching.setdefault(event, []).append(rule)
            self._rules[key] = rule
        known = self._rules[key]
        return [known] if known else []

    def _fine(self, key: object, weight: int) -> Fine:
        if key not in self._fines:
            self._fines[key] = len(self.cost)
            self.cost.append(weight * self.per_weight)
        return self._fines[key]

    def _exit(self, link: Link) -> Way:
        """A link between two released events, and the public matches that it rules out."""
        if link not in self._exits:
            a, b, gap = link
            lost = [
                fine
                for fine, shape, events in (self._publics_with(a) if ZERO not in (a, b) else ())
                if b in events
                and (gap > 0 if b < a else shape.longest is not None and gap > shape.longest)
            ]
            self._exits[link] = Way(link, frozenset(lost))
        return self._exits[link]

    def _publics_with(self, event: int) -> Sequence[_Public]:
        """The input's public matches that hold an event, and none that is gone."""
        self.stakes(event)
        return self._kept.get(event, ())

    def _input_matches(self, shape: Shape, first: int) -> list[Chain]:
        if (shape, first) not in self._listed:
            scene = self.scene
            self._listed[shape, first] = chains = scene.matches(shape, [first], scene.inputs)
            for chain in filter(scene.gone.isdisjoint, chains):
                public = _Public(len(self.cost), shape, chain)
                self.cost.append(shape.weight * self.per_weight)
                for event in chain:
                    self._kept.setdefault(event, []).append(public)
        return self._listed[shape, first]
