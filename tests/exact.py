"""The best release by two other means, which import nothing from the product.

Both give the greatest utility, then the fewest drops, then the least total shift.
"""

from collections import defaultdict
from itertools import combinations, product

import numpy as np
import oracle
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import dok_array


def merit(original, release, policy):
    was = {row.id: row.time for row in original}
    return (
        round(oracle.score(original, release, policy)["utility"], 6),
        len(release) - len(original),
        -sum(abs(row.time - was[row.id]) for row in release),
    )


def epsilon(row, policy):
    return policy.epsilon_by_type.get(row.type, policy.epsilon)


def allowed(release, policy):
    pairs = combinations(release, 2)
    if any(a.time > b.time and (a.type, b.type) in policy.causal for a, b in pairs):
        return False
    return not oracle.hard_matches(release, policy)


def by_exhaustion(rows, policy):
    """Try every time and the drop for every event."""
    fates = [
        [None, *(row._replace(time=row.time + d) for d in range(-reach, reach + 1))]
        for row in rows
        for reach in [epsilon(row, policy)]
    ]
    releases = ([row for row in chosen if row] for chosen in product(*fates))
    return max(merit(rows, release, policy) for release in releases if allowed(release, policy))


class Program:
    """Linear expressions are dictionaries, in which the key None is the constant."""

    def __init__(self):
        self.size, self.rows = 0, []

    def binary(self):
        self.size += 1
        return {self.size - 1: 1}

    def at_least_zero(self, expression):
        self.rows.append(expression)

    def all_of(self, parts):
        both = self.binary()
        for part in parts:
            self.at_least_zero(add(part, scaled(both, -1)))
        self.at_least_zero(add(both, *(scaled(part, -1) for part in parts), {None: len(parts) - 1}))
        return both

    def maximise(self, goal):
        matrix, costs = dok_array((len(self.rows), self.size)), np.zeros(self.size)
        for number, row in enumerate(self.rows):
            for column in row.keys() - {None}:
                matrix[number, column] = row[column]
        for column in goal.keys() - {None}:
            costs[column] = -goal[column]
        rows = LinearConstraint(matrix, [-row.get(None, 0) for row in self.rows])
        found = milp(
            costs, integrality=1, bounds=Bounds(0, 1), constraints=rows, options={"mip_rel_gap": 0}
        )
        assert found.success
        best = goal.get(None, 0) - costs @ found.x.round()
        self.at_least_zero(add(goal, {None: 1e-4 - best}))
        return round(best, 6)


def add(*expressions):
    total = defaultdict(float)
    for expression in expressions:
        for key, factor in expression.items():
            total[key] += factor
    return total


def scaled(expression, by):
    return {key: by * factor for key, factor in expression.items()}


def opposite(truth):
    return add({None: 1}, scaled(truth, -1))


def by_program(rows, policy):
    """One binary for each event and tick, and one for each tuple of events that could match."""
    program, window = Program(), policy.window
    at = {
        row: {row.time + d: program.binary() for d in range(-reach, reach + 1)}
        for row in rows
        for reach in [epsilon(row, policy)]
    }
    kept = {row: add(*at[row].values()) for row in rows}
    for row in rows:
        program.at_least_zero(opposite(kept[row]))
    known = {}

    def when(a, b, name, test):
        """Both events are released, at times that pass a test."""
        if (a, b, name) not in known:
            known[a, b, name] = truth = program.binary()
            for row in a, b:
                program.at_least_zero(add(kept[row], scaled(truth, -1)))
            for s, here in at[a].items():
                fitting = add(*(there for t, there in at[b].items() if test(s, t)))
                program.at_least_zero(add(truth, opposite(here), scaled(fitting, -1)))
                program.at_least_zero(add(opposite(truth), opposite(here), fitting, {None: -1}))
        return known[a, b, name]

    def windows(s, t):
        return oracle.windows_holding([rows[0]._replace(time=x) for x in (s, t)], None, window)

    def candidates(pattern, private):
        """Each tuple that some times make a match, with the truth of its being one."""

        def fits(s, t):
            in_time = pattern.within is None or t - s <= pattern.within
            return s <= t and in_time and (not window or bool(windows(s, t)))

        for chosen in product(*([r for r in rows if r.type == type] for type in pattern.types)):
            ends = chosen[0], chosen[-1]
            if len({r.key for r in chosen}) > 1 or len(set(chosen)) < len(chosen):
                continue
            if any(min(at[a]) > max(at[b]) for a, b in combinations(chosen, 2)):
                continue
            if not any(fits(s, t) for s in at[ends[0]] for t in at[ends[1]]):
                continue
            parts = [when(*ends, pattern.name, fits)]
            for a, b in combinations(chosen, 2):
                tie = a.id < b.id or (private and a.type != b.type)
                parts.append(when(a, b, tie, lambda s, t, tie=tie: s < t + tie))
            yield chosen, program.all_of(parts)

    def overlaps(pattern, match, s, t):
        if window:
            held = windows(s, t)
            return bool(held) and match[0].time < held[0][1] and match[-1].time >= held[0][0]
        return pattern.within is None or (match[0].time <= t and match[-1].time >= s)

    utility, wanted = [], []
    for pattern in policy.public:
        before = oracle.matches(rows, pattern, window, False)
        wanted += [(match, pattern.weight) for match in before]
        for chosen, truth in candidates(pattern, False):
            utility.append(scaled(truth, pattern.weight * (1 if chosen in before else -1)))
    for pattern in policy.private:
        for chosen, truth in candidates(pattern, True):
            if pattern.criticality == 1:
                program.at_least_zero(scaled(truth, -1))
                continue
            utility.append(scaled(truth, -pattern.criticality))
            for match, weight in wanted:
                if match[0].key == chosen[0].key and pattern.criticality:
                    test = lambda s, t, p=pattern, m=match: overlaps(p, m, s, t)  # noqa: E731
                    near = when(chosen[0], chosen[-1], (pattern.name, match), test)
                    utility.append(
                        scaled(program.all_of([truth, near]), -weight * pattern.criticality)
                    )
    for a, b in combinations(rows, 2):
        if a.key == b.key and (a.type, b.type) in policy.causal:
            program.at_least_zero(scaled(when(b, a, False, lambda s, t: s < t), -1))

    shift = add(*(scaled(x, -abs(t - row.time)) for row in rows for t, x in at[row].items()))
    goals = add(*utility), add(*kept.values(), {None: -len(rows)}), shift
    return tuple(map(program.maximise, goals))
