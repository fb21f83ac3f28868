"""The queueing model of `protect_stream`, against cases that can be worked out by hand."""

import math
import random

import pytest

from pac import InputError
from pac.spark.streaming.capacity import StreamCosts, largest_share

COSTS = StreamCosts(batch=0.7, row=1e-5, decision=0.4, event=5e-5)


def progress(rows, events):
    seconds = COSTS.batch + COSTS.row * rows + COSTS.decision * (events > 0) + COSTS.event * events
    metrics = {"pac": {"events": events}}
    return {"numInputRows": rows, "batchDuration": 1000 * seconds, "observedMetrics": metrics}


def test_the_costs_are_recovered_from_runs_at_two_rates():
    runs = [progress(rows, events) for rows in (100, 9000) for events in [0, 2 * rows] * 3]
    assert vars(StreamCosts.fit(runs)) == pytest.approx(vars(COSTS), abs=1e-9)
    with pytest.raises(InputError, match="at least twice"):
        StreamCosts.fit(runs[:6] * 2)


def test_with_long_periods_the_delay_is_three_batches_and_the_decision():
    rate, period = 5_000, 600.0
    batch = COSTS.batch / (1 - COSTS.row * rate)
    decision = COSTS.decision + COSTS.event * rate * period
    # The row waits for part of one micro-batch, is read by a second, and counts in the third.
    for probability in 0.1, 0.9:
        delay = COSTS.delay(rate, 1, period=period, probability=probability)
        assert 2 * batch <= delay - decision <= 3 * batch


def test_the_answer_is_the_fewest_executors_that_keep_the_delay():
    count = COSTS.executors(30_000, 6, period=5)
    assert COSTS.delay(30_000, count, period=5) <= 6 < COSTS.delay(30_000, count - 1, period=5)
    assert COSTS.delay(30_000, 1, period=5) == math.inf
    assert COSTS.executors(10, 2 * COSTS.batch, period=5, groups=4) is None


@pytest.mark.parametrize(("groups", "executors"), [(64, 1), (64, 2), (64, 8), (16, 16)])
def test_the_busiest_executors_share_is_that_of_random_hashes(groups, executors):
    draw = random.Random(0)
    placings = (draw.choices(range(executors), k=groups) for _ in range(500))
    mean = sum(max(map(each.count, range(executors))) for each in placings) / 500
    assert largest_share(groups, executors) == pytest.approx(mean / groups, rel=0.05)
