"""Settle, from a stream's schema alone, everything that all groups of keys have to share."""

import json
import pickle
import uuid
from dataclasses import dataclass, field
from typing import Any, Self, cast

from pac.driver.config import DriverConfig
from pac.driver.saved_state import SavedState
from pac.io.cells import Record
from pac.io.paths import Path
from pac.live.filter import Filter, run_of
from pac.live.layout import RecordLayout
from pac.live.stream import LiveStream
from pac.model.duration import Duration
from pac.model.errors import InputError, error_context
from pac.spark.batch.pickling import pickled
from pac.spark.streaming.timeline import TimeKind, Timeline


@dataclass(frozen=True, kw_only=True)
class StreamPlan:
    """What the driver sends to every executor. It is confidential: it has the seed."""

    filter: bytes = field(repr=False)
    """A pickled filter that knows the layout, the tick and the seed, and whose mechanism has learnt
    from the history. It has no event."""
    timeline: Timeline
    lateness: int
    """In milliseconds."""
    hold: int
    """How many ticks after its new time every event is stable, whatever was edited near it."""
    period: int
    """The watermark is rounded down to a multiple of this many milliseconds."""
    groups: int
    has_heartbeat: bool
    takes_census: bool
    """Whether the groups have to draw what one process would, which needs a given seed."""
    settings: str
    """What a checkpoint has to agree with, as JSON."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Lets an executor keep the filter that it has unpickled for this plan."""

    def new_filter(self) -> Filter:
        filter, state = cast(tuple[Filter, SavedState], pickle.loads(self.filter))
        filter.restore(state)
        return filter

    @classmethod
    def settle(
        cls,
        filter: Filter,
        kind: TimeKind,
        *,
        lateness: object,
        groups: int,
        order: str | None,
        heartbeat: str | None,
        schema: str,
    ) -> Self:
        """Make the plan for a filter that has been started."""
        settings, stream = run_of(filter).settings, stream_of(filter)
        clock, config = stream.reader.times.clock, stream.config
        timeline = Timeline.of(kind, settings.policy, clock)
        with error_context("lateness"):
            late = timeline.milliseconds(clock.exact(Duration.parse(lateness)))
        hold = longest_hold(config)
        assert config.cadence is not None
        own = {
            "lateness": late,
            "number of groups": groups,
            "order": order,
            "heartbeat": heartbeat,
            "schema of the released columns": schema,
        }
        return cls(
            filter=_pickled_filter(filter),
            timeline=timeline,
            lateness=late,
            hold=hold,
            # Spark takes no timeout of 0, which is where a period of 1 would put the first.
            period=max(2, timeline.milliseconds(max(config.cadence.length, config.max_move))),
            groups=groups,
            has_heartbeat=heartbeat is not None,
            takes_census=settings.seed is not None and groups > 1,
            settings=json.dumps({"filter": settings.fingerprint(), "query": own}),
        )


def _pickled_filter(filter: Filter) -> bytes:
    """Pickle a filter with its built mechanism. Its stream has caches, so that goes as a state."""
    run, state = run_of(filter), filter.save()
    stream, run.stream = run.stream, None
    try:
        return pickled((filter, state))
    finally:
        run.stream = stream


def stream_of(filter: Filter) -> LiveStream:
    """Return the stream of a filter that has been started."""
    stream = run_of(filter).stream
    assert stream is not None
    return stream


def path_of(layout: RecordLayout, name: str) -> Path:
    """Return the column of a field, followed by the names that lead to it inside that column."""
    return tuple(layout.paths.get(name, (name,)))


def cell_at(record: Record, path: Path) -> Any:
    cell: Any = record
    for name in path:
        cell = cell[name]
    return cell


def longest_hold(config: DriverConfig) -> int:
    """Return a number of ticks after which a driver has released every event, by its new time.

    A driver releases an event sooner if no conflict is near. That moment would show the conflicts.
    """
    cadence, mechanism = config.cadence, config.mechanism
    if cadence is None or config.delay is None or cadence.by != "time":
        raise InputError(
            "count windows hold an event for as long as the next ones take, which the watermark "
            "cannot bound; use a time window or WITHIN"
        )
    if mechanism.trigger == "event" and (mechanism.shifts or mechanism.adds):
        raise InputError(
            "a mechanism that shifts or adds events as each one arrives may hold them until the "
            "key's next, which the watermark cannot bound; give it another trigger"
        )
    # An open event lies in a window that has not closed, or was moved back out of one.
    undecided = cadence.length + config.delay + config.max_move
    # A final event waits for as far back as an open one may yet be moved, or a new one be added.
    overtaken = config.max_move + (cadence.length if mechanism.adds else 0)
    # The driver and the gate each wait one more tick for ties.
    return undecided + overtaken + (config.longest_wait or 0) + 2
