"""Flink judges each form of the pattern language, and each place where it differs is pinned."""

from itertools import permutations, product
from pathlib import Path
from typing import NamedTuple

import language_oracle as oracle
import pandas as pd
import pytest
from quotes import unquoted

import pac
from pac.benchmarks.flink import forms
from pac.benchmarks.flink.verdict import form_faults, read_counts
from pac.benchmarks.settings import INPUT, Flink
from pac.datasets.random_policies import random_log
from pac.flink.driver_files import write_events
from pac.flink.engine import Search, list_matches
from pac.flink.translation import Branch, Call, translate
from pac.io.log import Log
from pac.model.duration import Clock
from pac.model.language.expansion import Alternative
from pac.score import count_matches

pytestmark = pytest.mark.thorough

MECHANISMS = Flink(private=1, public=0, epsilon=0, within=1, seed=0).form_mechanisms
COLUMNS = {"key": "key", "type": "type", "time": "time"}
TEXTS = [
    *forms.FORMS.values(),
    "OR(SEQ(A[value > 0], B), SEQ(A, B[value <= 2])) WITHIN 4",
    "SEQ(A, AND(B, C)) NEXT",
    "SEQ(A, OR(SEQ(B, C), D)) NEXT",
    "AND(A{2,}, B) STRICT",
    "SEQ(SEQ(A, B){2,})",
    "SEQ(OR(A, B){3,}) WITHIN 3",
    "SEQ(A[value in (0, 3)], !OR(C, D), !X, B[value >= 2])",
    "SEQ(!*, A, B, !*) WITHIN 4",
]
RANDOM_TEXTS = [random_log(seed)[1]["private"]["P0"]["pattern"] for seed in range(12)]


def policy(**patterns):
    return pac.Policy.from_dict({"columns": COLUMNS, "tick": 1, **patterns})


def pattern(text):
    return policy(private={"p": text}).in_ticks(Clock()).private[0]


def our_counts(events, text):
    """The public count and the private one."""
    log = Log.read(events, policy(public={"q": text}, private={"p": text}))
    return tuple(count_matches(log.stream, log.policy).values())


def by_oracle(events, text, *, private):
    found = oracle.matches(oracle.rows(events), text, None, private)
    return sorted(tuple(row.id for row in match) for match in found)


def in_order(tables):
    return pd.concat(tables).sort_values("time", kind="stable", ignore_index=True)


LOG = forms.random_events(keys=80, seed=1)
TIED = forms.random_events(keys=60, seed=2).assign(time=lambda rows: rows["time"] // 2 * 2)


def arrival_orders(events):
    """Copy each key with few ties once for each order of them. `origin` is the copied row."""
    places, keys = [], []
    for key, rows in events.groupby("key"):
        orders = list(product(*map(permutations, rows.groupby("time").groups.values())))
        for number, order in enumerate(orders if 1 < len(orders) <= 8 else []):
            places += [place for tied in order for place in tied]
            keys += [f"{key} {number}"] * len(rows)
    return in_order([events.loc[places].assign(key=keys, origin=places)])


ORDERS = arrival_orders(TIED)


def few_keys_with_a_match(text):
    """Mechanisms take long, so each gets only keys that have something to hide."""
    keys = LOG["key"][[match[0] for match in by_oracle(LOG, text, private=False)]].unique()[:2]
    return LOG[LOG["key"].isin(keys)].reset_index(drop=True)


def as_translated(chain):
    return chain


def exclusive(chain):
    """A user who copies the number after WITHIN."""
    return tuple(Call("within", c.argument - 1) if c.method == "within" else c for c in chain)


def or_more(chain):
    return tuple(c._replace(method="timesOrMore") if c.method == "times" else c for c in chain)


def without_rivals(chain):
    """A user who writes each alternative as a pattern that knows nothing of the others."""
    negations = {n for n, call in enumerate(chain) if call.method == "notFollowedBy"}
    return tuple(call for n, call in enumerate(chain) if not {n, n - 1} & negations)


class Case(NamedTuple):
    text: str
    events: str
    """Each is a type and, unless it comes a tick after the one before, @ and its time."""
    public: int
    private: int
    flink: int
    written: object = as_translated

    def table(self, key):
        rows, time = [], 0
        for type, _, given in (event.partition("@") for event in self.events.split()):
            time = int(given) if given else time + 1
            rows.append((key, type, time, 0))
        return pd.DataFrame(rows, columns=["key", "type", "time", "value"])

    def branches(self):
        return [
            Branch(*(chain and self.written(chain) for chain in branch))
            for branch in translate(pattern(self.text))
        ]


TRAILING = "SEQ(A, !N) WITHIN 5"
CAUTIOUS = {
    "tied steps": Case("SEQ(A, B)", "B@1 A@1", 0, 1, 0),
    "tied blocker": Case("SEQ(A, !N, B)", "A@1 N@2 B@2", 0, 1, 0),
    "steps at the bound": Case("SEQ(A, B) WITHIN 5", "A@1 B@6", 1, 1, 0, exclusive),
    "blocker is the last step": Case("SEQ(A, !B, B)", "A B B", 1, 1, 1),
    "blocker is an inner step": Case("SEQ(A, !B, B, C)", "A B C", 1, 1, 0),
    "blocker within a repeat": Case("SEQ(B{2,}, !N, C)", "B N B C", 1, 1, 0),
    "blocker at the deadline": Case(TRAILING, "A@1 N@6", 0, 0, 0),
    "blocker after the deadline": Case(TRAILING, "A@1 N@7", 1, 1, 1),
    "end of the stream": Case(TRAILING, "A@1000", 1, 1, 1),
    "no timer at time 0": Case(TRAILING, "A@0", 1, 1, 0),
    "larger matches": Case("SEQ(A, B{2,}, C)", "A B B B C", 3, 3, 4, or_more),
}
LEAKS = {
    "trailing bound": Case(TRAILING, "A@1 N@6", 0, 0, 1, exclusive),
    "leading bound": Case("SEQ(!N, A) WITHIN 5", "N@1 A@6", 0, 0, 1, exclusive),
    "longer strict run": Case("SEQ(A, B{2,}, C) STRICT", "A B B B C", 0, 0, 1, or_more),
    "longer next run": Case("SEQ(A, B{2,}, C, !N, D) NEXT", "A B B C N B C D", 0, 0, 1, or_more),
    "separate choices": Case(
        "SEQ(A, OR(SEQ(B, C), SEQ(D, E))) NEXT", "A D B C", 0, 0, 1, without_rivals
    ),
}
CASES = CAUTIOUS | LEAKS

CELLS = ["mg", "MG,x:y", "7", "7.0", "-0.5", "+12", "", None]
CELL_TESTS = {
    "SEQ(A[unit = mg])": [0],
    "SEQ(A[unit in ('MG,x:y', 7)])": [1, 2, 3],
    "SEQ(A[unit in ('<0', '>7')])": [4, 5],
}


@pytest.fixture(scope="module")
def releases():
    return {
        form: forms.form_streams(few_keys_with_a_match(text), text, MECHANISMS, seed=0)
        for form, text in forms.FORMS.items()
    }


@pytest.fixture(scope="module")
def flink(jars, releases):
    """Each search with its matches, by name. One job serves all, because it is slow to start."""
    cells = pd.DataFrame({"key": "k", "type": "A", "time": range(len(CELLS)), "unit": CELLS})
    asked = {
        "logs": Search(in_order([LOG, ORDERS]), list(map(pattern, TEXTS))),
        "random": Search(LOG, list(map(pattern, RANDOM_TEXTS))),
        "cells": Search(cells, list(map(pattern, CELL_TESTS))),
        "cases": Search(
            in_order(case.table(name) for name, case in CASES.items()),
            [branch for case in CASES.values() for branch in case.branches()],
        ),
    }
    for form, text in forms.FORMS.items():
        asked[form] = forms.form_search(releases[form], text, seed=0)
    found = list_matches(list(asked.values()), jars)
    return {name: pair for name, *pair in zip(asked, asked.values(), found, strict=True)}


@pytest.mark.slow
@pytest.mark.parametrize("text", TEXTS)
def test_flink_finds_our_public_matches(flink, text):
    search, found = flink["logs"]
    matches = found[TEXTS.index(text)]
    assert matches == by_oracle(search.events, text, private=False)
    assert len(matches) == our_counts(search.events, text)[0] > 0


@pytest.mark.slow
def test_flink_finds_no_more_than_we_do_for_random_patterns(flink):
    equal = 0
    for text, matches in zip(RANDOM_TEXTS, flink["random"][1], strict=True):
        ours = by_oracle(LOG, text, private=False)
        assert set(matches) <= set(ours), text
        equal += matches == ours != []
    assert equal > len(RANDOM_TEXTS) / 2


@pytest.mark.slow
def test_in_any_arrival_order_flink_finds_only_private_matches(flink):
    search, found = flink["logs"]
    origin, by_reordering = search.events["origin"].dropna().astype(int).to_dict(), 0
    for text, matches in zip(TEXTS, found, strict=True):
        seen = {tuple(sorted(map(origin.get, match))) for match in matches if match[0] in origin}
        allowed = by_oracle(TIED, text, private=True)
        assert len(allowed) == our_counts(TIED, text)[1], text
        assert seen <= set(allowed), text
        by_reordering += bool(seen - set(by_oracle(TIED, text, private=False)))
    assert by_reordering > len(TEXTS) / 2


@pytest.mark.slow
@pytest.mark.parametrize("form", forms.FORMS)
def test_flink_finds_private_matches_in_the_input_and_in_no_release(flink, releases, form):
    search, found = flink[form]
    table = pd.DataFrame(forms.form_rows(form, releases[form], search, found))
    assert list(form_faults(table)) == []
    assert table["stream"].tolist() == [INPUT, *MECHANISMS]
    assert set(search.events["stream"][[match[0] for match in found[0]]]) == {INPUT}


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_where_flink_differs(flink, name):
    (search, found), case = flink["cases"], CASES[name]
    own = (m for b in case.branches() for m in found[search.patterns.index(b)])
    count = sum(search.events["key"][match[0]] == name for match in own)
    assert (*our_counts(case.table(name), case.text), count) == case[2:5]


@pytest.mark.parametrize("case", LEAKS.values(), ids=LEAKS)
def test_the_streams_in_which_another_reading_finds_a_match_are_released(case):
    events = case.table("k")[list(COLUMNS)]
    release = pac.protect(events, policy(private={"p": case.text}), mechanism="gate-only")
    assert release.events.to_numpy().tolist() == events.to_numpy().tolist()


@pytest.mark.parametrize("name", ["trailing bound", "leading bound"])
def test_a_second_pattern_with_a_shorter_bound_hides_from_an_exclusive_one(name):
    case = LEAKS[name]
    both = policy(private={"p": case.text, "shorter": case.text.replace("5", "4")})
    release = pac.protect(case.table("k"), both, mechanism="gate-only")
    assert release.events["type"].tolist() == ["N"]


@pytest.mark.slow
def test_flink_tests_the_raw_cells(flink):
    assert flink["cells"][1] == [[(row,) for row in rows] for rows in CELL_TESTS.values()]


def spelt(chain):
    return ".".join(f"{c.method}({'' if c.argument is None else c.argument})" for c in chain)


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ("SEQ(A, OR(B, C[v > 1]))", "followedByAny().where(B).or(C[v > 1])"),
        ("SEQ(A, B{3,})", "followedByAny().where(B).times(3).allowCombinations()"),
        ("SEQ(A, B{3,}) NEXT", "followedBy().where(B).times(3)"),
        ("SEQ(A, B{3,}) STRICT", "next().where(B).times(3).consecutive()"),
        ("SEQ(A, !N, B)", "notFollowedBy().where(N).followedByAny().where(B)"),
        ("SEQ(A, !N) WITHIN 5", "notFollowedBy().where(N).within(6)"),
    ],
)
def test_a_form_that_flink_has_is_one_pattern_with_flinks_own_call(text, calls):
    ((chain, unless),) = translate(pattern(text))
    assert (spelt(chain), unless) == (f"begin().where(A).{calls}", None)


def test_what_cannot_be_translated_is_named(tmp_path):
    choice = pac.Pattern("p", ("A", "B"), alternatives=(Alternative(("A",)), Alternative(("B",))))
    with pytest.raises(pac.InputError, match="needs the pattern 'p' as it was written"):
        translate(choice)
    with pytest.raises(pac.InputError, match="tests the column 'unit', which the events lack"):
        write_events(tmp_path / "events", LOG, ["unit"])


def test_the_flink_page_quotes_the_reference_counts_of_the_forms():
    root = Path(__file__).parents[1]
    page = (root / "docs/flink.md").read_text()
    table = read_counts(root / "results/reference/flink/forms.csv")
    assert list(form_faults(table)) == []
    assert list(table["stream"].unique()) == [INPUT, *MECHANISMS]
    log = table.iloc[0]
    phrases = [
        f"{table['form'].nunique()} patterns cover",
        f"{log['events']:,} events, {log['tied']} of them tied",
        f"All {len(table)} counts equal ours",
    ]
    assert unquoted("docs/flink.md", phrases) == []
    for form, rows in table.query("stream != @INPUT and exclusive > 0").groupby("form"):
        exclusive = table["exclusive"][table["form"] == form].astype(int).astype(str)[1:]
        assert f"| `{rows['pattern'].iloc[0]}` | {' | '.join(exclusive)} |" in page
        matches = table["flink"][table["form"] == form].iloc[0]
        assert unquoted("docs/flink.md", [f"has {matches} matches of each pattern"]) == []
