"""Run one mechanism with one seed over a study's grid, and score each release."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from typing import get_args

from pac import registry
from pac.datasets.dataset import Dataset
from pac.driver.bulk import drive
from pac.driver.changes import Changes
from pac.driver.setup import Setup
from pac.model.duration import Duration
from pac.model.plugin import Mechanism, Status
from pac.model.policy import WindowSetting
from pac.model.tick_policy import TickPolicy
from pac.score import Evaluator
from pac.study.schema import Point

Row = dict[str, object]


def run_grid(data: Dataset, mechanism: str, seed: int, points: Iterable[Point]) -> Iterator[Row]:
    """A row for each point. Those that differ only in what the mechanism ignores share a run."""
    method, measured = registry.load(mechanism), dict[Point, Row]()
    for point in points:
        effective = _effective(point, method)
        if effective not in measured:
            measured[effective] = _measure(data, method, seed, effective)
        yield {"mechanism": mechanism, "seed": seed, **point.model_dump(), **measured[effective]}


def _effective(point: Point, mechanism: Mechanism) -> Point:
    unused: dict[str, object] = {} if mechanism.shifts else {"epsilon": 0.0}
    if mechanism.trigger == "event":
        unused["delay"] = "0"
    return point.model_copy(update=unused)


def workload(data: Dataset, seed: int, point: Point) -> TickPolicy:
    """The policy that a seed draws, which is the same for every mechanism."""
    private, public = data.draw(seed, point.private, point.public)
    window = {"time": point.window, "hop": point.hop}
    return TickPolicy(
        private=tuple(replace(pattern, criticality=point.criticality) for pattern in private),
        public=tuple(public),
        window=WindowSetting.from_dict(window).in_ticks(data.clock) if point.window else None,
        epsilon=data.clock.ticks(Duration.parse(point.epsilon)),
    )


def _measure(data: Dataset, mechanism: Mechanism, seed: int, point: Point) -> Row:
    stream, policy = data.stream, workload(data, seed, point)
    setup = Setup.build(
        policy,
        mechanism,
        stream,
        clock=data.clock,
        delay=point.delay,
        unresolved=point.unresolved,
        seed=seed,
    )
    started = time.perf_counter()
    outcome = drive(stream, setup)
    seconds = time.perf_counter() - started
    score = Evaluator(stream, policy).score(outcome.release)
    changes = asdict(Changes.of(stream, outcome, policy))
    steps, at_stake = changes.pop("steps"), score.tp + score.fn
    return {
        "qos": score.qos,
        "exposed": score.exposed,
        "withheld": changes.pop("withheld"),
        # With no public match in the input there is nothing to divide by.
        "utility": score.utility / at_stake if at_stake else None,
        "tp": score.tp,
        "fp": score.fp,
        "fn": score.fn,
        "false_positives": sum(part.gained for part in score.public.values()),
        "false_negatives": sum(part.lost for part in score.public.values()),
        "private_matches": sum(part.found for part in score.private.values()),
        **changes,
        **{
            f"status_{status.replace('-', '_')}": steps.get(status, 0)
            for status in get_args(Status)
        },
        "seconds": round(seconds, 4),
    }
