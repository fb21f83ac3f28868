"""The consumer agrees with a naive interpreter, whichever optimisations are on."""

import os
from collections import Counter
from itertools import product

import pandas as pd
import pytest
from consumer_cases import SETUP, TABLES, random_case
from consumer_oracle import Interpreter, TooManyEventsError

import pac
from pac.active import cost_choice, matcher
from pac.active.cache import SubqueryCache
from pac.active.rewriter import Rewriter, StepTest

SEEDS = range(*map(int, os.environ.get("PAC_CONSUMER_SEEDS", "0 50").split()))


@pytest.fixture
def used(monkeypatch):
    """Make the optimisations go on and off within a short stream, and count their uses."""
    counts = Counter()
    monkeypatch.setattr(cost_choice, "PERIOD", 2)
    monkeypatch.setattr(matcher, "FEWEST_BETWEEN_SWEEPS", 1)

    def spy(owner, name, label):
        method = getattr(owner, name)

        def counted(self, *arguments):
            hits = getattr(self, "hits", 0)
            answer = method(self, *arguments)
            counts[label(answer, getattr(self, "hits", 0) - hits)] += 1
            return answer

        monkeypatch.setattr(owner, name, counted)

    spy(SubqueryCache, "__call__", lambda _, hits: "hit" if hits else "miss")
    spy(StepTest, "holds", lambda *_: "moved")
    spy(Rewriter, "may_fire", lambda may, _: "kept" if may else "pruned")
    return counts


def rows_of(table):
    return [
        tuple(None if pd.isna(cell) else cell for cell in row) for row in table.to_numpy(object)
    ]


def from_table(case, **switches):
    events = pd.DataFrame(case.rows, dtype=object)
    done = pac.consume(case.text, events, queries=case.shown, **switches)
    return rows_of(done.results), [rows_of(done.tables[t]) for t in TABLES], +Counter(done.fired)


def live(case, **switches):
    with pac.Consumer(case.text, queries=case.shown, **switches) as consumer:
        results = []
        for number, row in enumerate(case.rows):
            if number % 3 == 0:
                results += consumer.advance(row["time"])
            results += consumer.push(row)
        results += consumer.flush()
        tables = [consumer.select(f"SELECT * FROM {table}") for table in TABLES]
        return [tuple(result.values()) for result in results], tables, +Counter(consumer.fired)


def test_random_rules_give_the_results_and_tables_of_the_naive_interpreter(used):
    seen = Counter()
    for seed in SEEDS:
        case = random_case(seed)
        try:
            naive = Interpreter(SETUP, case.queries, case.rules, case.shown).run(case.rows)
        except TooManyEventsError:
            continue
        results = [tuple(result.values()) for result in naive.results]
        expected = results, list(map(naive.table, TABLES)), naive.fired
        for run, rewrite, cache in product([from_table, live], [False, True], [False, True]):
            before = used.copy()
            found = run(case, rewrite=rewrite, cache=cache)
            assert found == expected, f"{seed=} {run.__name__} {rewrite=} {cache=}\n{case.text}"
            now = used - before
            assert rewrite or not now["moved"] + now["pruned"]
            assert cache or not now["hit"]
            seen.update(now.keys())
        seen.update(cases=1, with_results=bool(results), cascades=len(naive.seen) > len(case.rows))
    print(dict(seen))
    assert seen["cases"] > 0.8 * len(SEEDS)
    assert seen["with_results"] > 0.4 * len(SEEDS)
    assert min(seen[use] for use in ("hit", "moved", "pruned", "cascades")) > 0.03 * len(SEEDS)
