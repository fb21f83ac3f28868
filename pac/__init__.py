"""Hide private patterns in event streams."""

from pac.api import Release, match, protect
from pac.io.table import read, write
from pac.matching.view import Match, View
from pac.model.errors import EditError, InputError
from pac.model.pattern import Pattern
from pac.model.plugin import Decide, Edit, Mechanism, Step, mechanism
from pac.model.policy import Policy
from pac.model.stream import Event, Stream
from pac.model.tick_policy import TickPolicy

__all__ = [
    "Decide",
    "Edit",
    "EditError",
    "Event",
    "InputError",
    "Match",
    "Mechanism",
    "Pattern",
    "Policy",
    "Release",
    "Step",
    "Stream",
    "TickPolicy",
    "View",
    "match",
    "mechanism",
    "protect",
    "read",
    "write",
]
