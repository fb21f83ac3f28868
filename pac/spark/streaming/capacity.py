"""Say how many executors a protected stream needs, from measured costs and a queueing model.

The query is a queue with gated bulk service: each micro-batch takes all rows that came during the
one before. So a slow micro-batch makes the next one longer, and the model follows that chain.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from pac.model.errors import InputError
from pac.spark.streaming.placement import largest_share

METRICS = "pac"
"""The name of the counts among the observed metrics of a query's progress."""
DEFAULT_GROUPS = 32

_DECISIONS = 1_000
_WARM_UP = 100
_SHORTEST_BATCH = 0.01


@dataclass(frozen=True, kw_only=True)
class StreamCosts:
    """What a query costs on one executor with one core, in seconds."""

    batch: float
    """For each micro-batch, however few rows it has."""
    row: float
    """For each row that a micro-batch reads."""
    decision: float
    """For each micro-batch in which the watermark enters a new period, so that filters run."""
    event: float
    """For each event that the filters then take."""
    state: float = 0.0
    """For each decision and each event a second. The filters' state grows with the rate, and is
    loaded and stored once, however many periods are due."""
    spread: float = 0.0
    """The standard deviation of the logarithm of a micro-batch's time over its expected time."""

    def __post_init__(self) -> None:
        if not all(0 <= cost < math.inf for cost in vars(self).values()):
            raise InputError("a cost has to be a number that is not negative")

    @classmethod
    def fit(cls, progress: Iterable[Mapping[str, Any]]) -> Self:
        """Fit the costs to the `recentProgress` of queries that ran at two or more rates.

        The queries have to run on one executor with one core. Leave out their first micro-batches,
        up to the first that releases an event, since the state is still small in those. Only a
        micro-batch that releases several periods tells `state` from `event`. Without one, `event`
        takes both, and the model is too slow near an executor's limit.
        """
        batches = [each for each in progress if METRICS in each["observedMetrics"]]
        rows = np.array([each["numInputRows"] for each in batches])
        events = np.array([each["observedMetrics"][METRICS]["events"] for each in batches])
        seconds = np.array([max(each["batchDuration"], 1) / 1000 for each in batches])
        decides = events > 0
        work = np.column_stack([np.ones(len(batches)), rows, decides, events])
        rates = _rates(batches)
        if len(batches) < 8 or np.linalg.matrix_rank(work) < 4 or not _differ(rates):
            raise InputError(
                "the costs need eight or more micro-batches, with and without decided events, "
                "at rates of which one is about twice another or more"
            )
        has_several_periods = _differ(events[decides] / rates[decides])
        work = np.column_stack([work, decides * rates * has_several_periods])
        # Noise grows with a micro-batch's length, so the relative errors are minimised.
        costs, _ = nnls(work / seconds[:, None], np.ones(len(batches)))
        batch, row, decision, event, state = map(float, costs)
        spread = float(np.log(seconds / (work @ costs)).std())
        return cls(batch=batch, row=row, decision=decision, event=event, state=state, spread=spread)

    def delay(
        self,
        rate: float,
        executors: int,
        *,
        period: float,
        groups: int = DEFAULT_GROUPS,
        probability: float = 0.95,
    ) -> float:
        """Return the seconds within which a period's events are written, once they are due.

        They are due when the row arrives that takes the watermark into the next period. The result
        holds with the given probability, and is infinite if the executors cannot keep up.

        Args:
            rate: events a second.
            period: the seconds between two releases, which a notice of the query gives.
        """
        if not (rate > 0 and period > 0 and executors > 0 and groups > 0 and 0 < probability < 1):
            raise InputError("the numbers have to be above 0, and the probability below 1")
        busiest = rate * largest_share(groups, executors)
        if busiest * (self.row + self.event) >= 1:
            return math.inf
        return float(np.quantile(self._delays(busiest, period), probability))

    def executors(
        self,
        rate: float,
        delay: float,
        *,
        period: float,
        groups: int = DEFAULT_GROUPS,
        probability: float = 0.95,
    ) -> int | None:
        """Return the fewest executors of one core that keep a `delay`, or None if no number does.

        More executors than groups are of no use.
        """
        for count in range(1, groups + 1):
            found = self.delay(rate, count, period=period, groups=groups, probability=probability)
            if found <= delay:
                return count
        return None

    def _delays(self, rate: float, period: float) -> list[float]:
        """Return the delay of many periods in turn, on the executor that gets this rate."""
        rng = np.random.default_rng(0)
        delays: list[float] = []
        now = read_until = 0.0
        decided = decisions = 0
        while decisions < _WARM_UP + _DECISIONS:
            # The watermark of a micro-batch comes from the rows of those before it.
            due = math.floor(read_until / period)
            seconds = self.batch + self.row * rate * (now - read_until)
            if due > decided:
                seconds += self.decision + self.state * rate
                seconds += self.event * rate * period * (due - decided)
            seconds = max(seconds, _SHORTEST_BATCH)
            read_until = now
            now += seconds * rng.lognormal(-(self.spread**2) / 2, self.spread)
            if due > decided:
                if decisions >= _WARM_UP:
                    step = -(-(due - decided) // 100)
                    delays += [now - period * n for n in range(decided + 1, due + 1, step)]
                decided, decisions = due, decisions + 1
            elif (idle := (decided + 1) * period - now - 20 * seconds) > 0:
                # The micro-batches in the middle of a long period are all alike.
                now, read_until = now + idle, read_until + idle
        return delays


def _differ(values: np.ndarray) -> bool:
    """Return whether all values are above 0, and one is nearer to twice another than to it."""
    return bool(0 < 1.5 * values.min() < values.max())


def _rates(batches: Sequence[Mapping[str, Any]]) -> np.ndarray:
    """Return the usual rows a second of each micro-batch's query."""
    runs = pd.Series([str(each["runId"]) for each in batches])
    rates = pd.Series([each["inputRowsPerSecond"] for each in batches], dtype=float)
    return rates.where(rates > 0).groupby(runs).transform("median").fillna(0).to_numpy()
