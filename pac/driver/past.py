"""Keep only those released events of a key that can still matter."""

from collections import deque

from pac.model.stream import Event
from pac.model.window import Window


def forget_distant(past: deque[Event], cadence: Window | None) -> None:
    """Remove the events that lie more than a window's length before the last."""
    if cadence and cadence.by == "events":
        while len(past) > cadence.length:
            past.popleft()
    elif cadence and past:
        oldest = past[-1].time - cadence.length
        while past[0].time < oldest:
            past.popleft()
