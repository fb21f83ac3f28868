"""Run one mechanism with one seed over a study's grid, and score each release."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import cache, lru_cache
from typing import get_args

from pac import registry
from pac.datasets.dataset import Dataset
from pac.driver.bulk import drive
from pac.driver.changes import Changes
from pac.driver.setup import Setup
from pac.model.duration import Duration
from pac.model.plugin import Status
from pac.model.policy import WindowSetting
from pac.model.tick_policy import TickPolicy
from pac.score import Evaluator, Score
from pac.study.schema import Point

Row = dict[str, object]


def run_grid(data: Dataset, mechanism: str, seed: int, points: Iterable[Point]) -> Iterator[Row]:
    """A row for each point. Neighbouring points share all the work that they have in common."""
    method, stream = registry.load(mechanism), data.stream

    @lru_cache(maxsize=1)
    def evaluator(point: Point) -> Evaluator:
        return Evaluator(stream, workload(data, seed, point))

    @lru_cache(maxsize=1)
    def built(point: Point) -> Setup:
        setup = Setup.build(workload(data, seed, point), method, stream, seed=seed)
        # A mechanism keeps no state, so a step that another delay or gate repeats has one answer.
        return replace(setup, decide=cache(setup.decide))

    @cache
    def measure(point: Point) -> Row:
        setup = built(_without(point, "delay", "unresolved"))
        delay = setup.policy.look_ahead(point.delay, data.clock)
        outcome = drive(stream, replace(setup, delay=delay, gate=point.unresolved == "drop"))
        score = evaluator(_without(point, "delay", "unresolved", "epsilon")).score(outcome.release)
        return _row(score, Changes.of(stream, outcome, setup.policy))

    ignored = ["epsilon"] * (not method.shifts) + ["delay"] * (method.trigger == "event")
    for point in points:
        measured = measure(_without(point, *ignored))
        yield {"mechanism": mechanism, "seed": seed, **point.model_dump(), **measured}


def _without(point: Point, *settings: str) -> Point:
    """The point with some settings at their defaults."""
    return Point.from_dict(point.model_dump(exclude=set(settings)))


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


def _row(score: Score, changes: Changes) -> Row:
    counts = asdict(changes)
    steps, at_stake = counts.pop("steps"), score.tp + score.fn
    return {
        "qos": score.qos,
        "exposed": score.exposed,
        "withheld": counts.pop("withheld"),
        # With no public match in the input there is nothing to divide by.
        "utility": score.utility / at_stake if at_stake else None,
        "tp": score.tp,
        "fp": score.fp,
        "fn": score.fn,
        "false_positives": sum(part.gained for part in score.public.values()),
        "false_negatives": sum(part.lost for part in score.public.values()),
        "private_matches": sum(part.found for part in score.private.values()),
        **counts,
        **{
            f"status_{status.replace('-', '_')}": steps.get(status, 0)
            for status in get_args(Status)
        },
    }
