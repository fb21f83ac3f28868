"""`optimal` against exhaustive search and a second program, and what it claims to have proved."""

import random
from dataclasses import replace

import exact
import oracle
from cases import seq, setup_for

from pac import Stream, TickPolicy
from pac.driver.bulk import drive
from pac.model.window import Window
from pac.proof import prove
from pac.score import Evaluator


def crowded(seed, events, epsilon, span):
    """One key with a private match, where shifts, drops, ties and window edges all matter."""
    draw = random.Random(seed)
    types = "ABCD"[: draw.randint(2, 4)]
    while True:
        times = [draw.randint(-2, span) for _ in range(events)]
        given = Stream.from_columns([""] * events, draw.choices(types, k=events), times)
        size, bounded = draw.randint(2, 8), draw.choice([0, 0.5, 1] if events < 9 else [0.9, 1])

        def pattern(name, bounded=bounded, **worth):
            chosen = "".join(draw.choices(types, k=draw.choice([1, 2, 2, 2, 2, 2, 3, 3])))
            within = draw.randint(0, 6) if draw.random() < bounded else None
            return replace(seq(chosen, within=within, **worth), name=name)

        hopping = Window("time", size, draw.randint(1, size + 2), parts=draw.choice([1, 1, 2]))
        policy = TickPolicy(
            private=tuple(
                pattern(f"P{n}", criticality=draw.choice([1, 1, 1, 0.1, 0.5]))
                for n in range(draw.randint(1, 2))
            ),
            public=tuple(
                pattern(f"Q{n}", weight=draw.choice([1, 2, 3, 7, 0.5]))
                for n in range(draw.randint(0, 5))
            ),
            window=draw.choice([None, None, Window("time", size, size), hopping]),
            epsilon=epsilon,
            epsilon_by_type={
                type: draw.randint(0, epsilon) for type in types if draw.random() < 0.3
            },
            causal=frozenset((a, b) for a in types for b in types if draw.random() < 0.1),
        )
        if any(oracle.matches(oracle.rows(given), p, policy.window, True) for p in policy.private):
            return given, policy


def solved(events, policy, delay="all", **params):
    """The merit of the release with the gate off, and its proof."""
    setup = setup_for("optimal", events, policy, delay=delay, unresolved="reveal", params=params)
    outcome, evaluator = drive(events, setup), Evaluator(events, policy)
    release = oracle.rows(outcome.release)
    assert exact.allowed(sorted(release), policy)
    proof = prove(events, setup, outcome, evaluator, evaluator.score(outcome.release))
    return exact.merit(oracle.rows(events), release, policy), proof
