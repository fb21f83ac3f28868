"""What a mechanism costs beside lost matches: how long events wait, and the processor's time."""

import gc
import os
import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from pac.driver.edit_log import EditLog
from pac.driver.lane import Lane
from pac.driver.setup import Setup
from pac.model.stream import Event, Stream

_Result = TypeVar("_Result")


def first_events(stream: Stream, count: int) -> Stream:
    return stream.take(np.arange(len(stream)) < count)


def mean_wait(stream: Stream, setup: Setup) -> float | None:
    """The ticks from an event's arrival until it is final, if each key were a live stream."""
    waits = []
    for key, name in enumerate(stream.key_names):
        if events := stream.events(*stream.key_bounds[key : key + 2].tolist()):
            waits += _waits(Lane(setup, name, EditLog()), events)
    return float(np.mean(waits)) if waits else None


def _waits(lane: Lane, events: list[Event]) -> list[int]:
    waits: list[int] = []

    def record(now: int, final: list[Event]) -> None:
        waits.extend(now - event.input_time for event in final if event.id >= 0)

    def close_windows(until: float) -> None:
        while (due := lane.due_time) is not None and due <= until:
            record(due, lane.advance(due))

    for event in events:
        close_windows(event.time)
        lane.push([event])
        record(event.time, lane.advance(event.time))
    close_windows(np.inf)
    # What no clock would release waits for the key's last event.
    record(events[-1].time, lane.flush())
    return waits


def with_cpu_seconds(action: Callable[[], _Result]) -> tuple[_Result, float]:
    """The processor's time depends far less on other jobs than the clock's. Solvers' counts too."""

    def now() -> float:
        spent = os.times()
        return time.process_time() + spent.children_user + spent.children_system

    gc.collect()
    start = now()
    return action(), now() - start
