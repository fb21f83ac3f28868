"""What compiled code can do with `Tables`, and that it stays within them and can be stopped."""

import pickle
import signal

import pytest

from pac.solvers import tables
from pac.solvers.jit import entry_point
from pac.solvers.jit_signals import handle_signals
from pac.solvers.tables import Number, TableFullError, Tables, add, record, rows, table, truncate


class Squares(Tables):
    pairs = table(record("root square"))
    total = Number()


@entry_point
def add_squares(squares: Squares, count, start, stop, last):
    truncate(squares.pairs, 0)
    for root in range(count):
        pair = squares.pairs[add(squares.pairs)]
        pair.root, pair.square = root, pair.square + root * root
    squares.total = squares.pairs[last].root
    for pair in rows(squares.pairs, start, stop):
        squares.total += pair.square


@entry_point
def count_far(squares: Squares):
    while squares.total < 10**9:
        squares.total += 1
        handle_signals()


def test_a_full_table_grows_and_its_new_rows_are_empty(monkeypatch):
    monkeypatch.setattr(tables, "_FIRST_CAPACITY", 3)
    squares = Squares()
    with pytest.raises(TableFullError):
        add_squares(squares, 5, 2, 4, 4)
    squares.grow()
    add_squares(squares, 5, 2, 4, 4)
    assert squares.pairs.array.tolist() == [(n, n * n) for n in range(5)]
    assert squares.total == 4 + 4 + 9


def test_a_pickled_copy_has_memory_of_its_own():
    squares = Squares()
    add_squares(squares, 3, 0, 3, 0)
    copy = pickle.loads(pickle.dumps(squares))
    assert (copy.pairs.array.tolist(), copy.total) == (squares.pairs.array.tolist(), 5)
    add_squares(copy, 4, 0, 4, 0)
    assert [(len(each.pairs), each.total) for each in (squares, copy)] == [(3, 5), (4, 14)]


@pytest.mark.parametrize("places", [(0, 0, 5), (0, 0, -1), (0, 6, 0), (-1, 2, 0), (3, 2, 0)])
def test_no_row_outside_a_table_can_be_reached(places):
    with pytest.raises(IndexError):
        add_squares(Squares(), 5, *places)


def test_a_signal_stops_compiled_code():
    squares = Squares()
    squares.total = 10**9
    count_far(squares)

    def stop_once_counting(*_):
        if squares.total:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise TimeoutError

    squares.total, before = 0, signal.signal(signal.SIGALRM, stop_once_counting)
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    with pytest.raises(TimeoutError):
        count_far(squares)
    signal.signal(signal.SIGALRM, before)
    assert 0 < squares.total < 10**9
