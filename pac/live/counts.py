"""Count what has become of a live stream's events."""

from dataclasses import dataclass


@dataclass
class Counts:
    """The counts of events so far. An event that is still held counts only in `events`."""

    events: int = 0
    released: int = 0
    shifted: int = 0
    dropped: int = 0
    withheld: int = 0
    added: int = 0
    retyped: int = 0
