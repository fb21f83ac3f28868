"""The queueing model of `protect_stream`, against cases that can be worked out by hand."""

import math
from collections import Counter

import pandas as pd
import pytest
from quotes import ROOT, reference, unquoted
from sklearn.utils import murmurhash3_32

from pac import InputError
from pac.benchmarks.spark import stream_report
from pac.spark.streaming.capacity import StreamCosts
from pac.spark.streaming.placement import label_of, largest_share

COSTS = StreamCosts(batch=0.7, row=1e-5, decision=0.4, event=5e-5, state=2e-5)


def progress(rate, periods):
    """A micro-batch that reads for a second, and releases some periods of 3 s."""
    events = 3 * rate * periods
    seconds = COSTS.batch + COSTS.row * rate + COSTS.event * events
    seconds += (COSTS.decision + COSTS.state * rate) * (periods > 0)
    return {
        "runId": rate,
        "inputRowsPerSecond": rate,
        "numInputRows": rate,
        "batchDuration": 1000 * seconds,
        "observedMetrics": {"pac": {"events": events}},
    }


def test_the_costs_are_recovered_from_runs_at_two_rates():
    runs = [progress(rate, periods) for rate in (100, 9000) for periods in [0, 1, 0, 2] * 2]
    runs[1]["inputRowsPerSecond"] = 0
    assert vars(StreamCosts.fit(runs)) == pytest.approx(vars(COSTS), abs=1e-9)
    with pytest.raises(InputError, match="about twice"):
        StreamCosts.fit(runs[:8])


def test_if_every_release_has_one_period_the_events_take_the_cost_of_the_state():
    fitted = StreamCosts.fit(progress(rate, n) for rate in (100, 9000) for n in [0, 1] * 3)
    assert (fitted.state, fitted.event) == pytest.approx((0, COSTS.event + COSTS.state / 3))


def test_with_long_periods_the_delay_is_three_batches_and_the_decision():
    rate, period = 5_000, 600.0
    batch = COSTS.batch / (1 - COSTS.row * rate)
    decision = COSTS.decision + COSTS.state * rate + COSTS.event * rate * period
    # The row waits for part of one micro-batch, is read by a second, and counts in the third.
    for probability in 0.1, 0.9:
        delay = COSTS.delay(rate, 1, period=period, probability=probability)
        assert 2 * batch <= delay - decision <= 3 * batch


def test_the_answer_is_the_fewest_executors_that_keep_the_delay():
    count = COSTS.executors(30_000, 6, period=5)
    assert COSTS.delay(30_000, count, period=5) <= 6 < COSTS.delay(30_000, count - 1, period=5)
    assert COSTS.delay(30_000, 1, period=5) == math.inf
    assert COSTS.executors(10, 2 * COSTS.batch, period=5, groups=4) is None


@pytest.mark.parametrize(("groups", "executors"), [(32, 2), (32, 3), (32, 32), (1000, 7), (3, 8)])
def test_sparks_hash_spreads_the_groups_evenly(groups, executors):
    loads = Counter(murmurhash3_32(label_of(group), 42) % executors for group in range(groups))
    assert max(loads.values()) == math.ceil(groups / executors)
    assert max(loads.values()) / groups == largest_share(groups, executors)


def test_a_periods_delay_ends_with_the_micro_batch_that_releases_it():
    run = pd.DataFrame({"before": [3, 5, 7], "watermark": [5, 7, 16], "end": [6.5, 9, 20]})
    assert stream_report.PERIOD == 4
    assert stream_report.period_delays(run) == [6.5 - 4, 20 - 8, 20 - 12, 20 - 16]


def test_the_rate_for_the_check_needs_two_executors():
    rate = stream_report.rate_that_needs_two(COSTS)
    assert COSTS.executors(rate, stream_report.CHECKED_DELAY, period=stream_report.PERIOD) == 2


def test_the_page_and_the_tables_follow_from_the_recorded_micro_batches():
    batches = reference("spark_streaming/batches")
    assert stream_report.as_markdown(batches) in (ROOT / "docs/spark-streaming.md").read_text()
    delays = stream_report.tables(batches)["delays"]
    pd.testing.assert_frame_equal(delays, reference("spark_streaming/delays"))
    one, two = delays.query("use == 'check'").itertuples()
    assert two.measured_p95 <= stream_report.CHECKED_DELAY < one.measured_p95
    phrase = f"took {two.measured_p95} s where the model said {two.predicted_p95} s"
    assert unquoted("docs/spark-streaming.md", [phrase]) == []
