"""The release gate against brute force."""

import oracle
from cases import seq, spelt, stream

from pac import TickPolicy, gate
from pac.model.window import Window
from pac.testing import random_case


def passed(events, policy):
    return events.take(gate.admitted(events, policy))


def test_withholds_exactly_the_events_that_complete_a_hard_match():
    withheld = 0
    for seed in range(500):
        case = random_case(seed, events=18)
        expected = oracle.gate(oracle.rows(case.stream), case.policy)
        assert oracle.rows(passed(case.stream, case.policy)) == expected, seed
        withheld += len(case.stream) - len(expected)
    assert withheld > 500


def test_a_tied_event_can_complete_a_match_from_its_first_position():
    assert spelt(passed(stream("C@5 B@5 A@5"), TickPolicy(private=(seq("ABC"),)))) == "C B"


def test_a_withheld_event_takes_no_place_in_a_count_window():
    policy = TickPolicy(private=(seq("AB"),), window=Window("events", 2, 2))
    assert spelt(passed(stream("A B B C B"), policy)) == "A C B"


def test_simple_sequences_and_others_withhold_as_one_gate():
    policy = TickPolicy(private=(seq("AA"), seq("AB"), seq("CA"), seq("DD"), seq("ED")))
    assert spelt(passed(stream("A@1 A@2 B@3 E@4 D@5 D@6"), policy)) == "A E"
    near = TickPolicy(private=(seq("AA", within=2), seq("AB", within=2), seq("CA", within=2)))
    assert spelt(passed(stream("A@1 A@3 B@5 C@9 A@11 A@12"), near)) == "A B C A"
