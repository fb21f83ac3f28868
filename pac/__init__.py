"""Hide private patterns in event streams."""

from pac.api import Release, match, protect
from pac.io.table import read, write
from pac.matching.view import Match, View
from pac.model.attack import Attack, Knowledge, Suspect, Windows, attack
from pac.model.errors import EditError, InputError
from pac.model.pattern import Pattern
from pac.model.plugin import Decide, Edit, Mechanism, Step, mechanism
from pac.model.policy import Policy
from pac.model.stream import Event, Stream
from pac.model.tick_policy import TickPolicy

__all__ = [
    "Attack",
    "Decide",
    "Edit",
    "EditError",
    "Event",
    "InputError",
    "Knowledge",
    "Match",
    "Mechanism",
    "Pattern",
    "Policy",
    "Release",
    "Step",
    "Stream",
    "Suspect",
    "TickPolicy",
    "View",
    "Windows",
    "attack",
    "match",
    "mechanism",
    "protect",
    "read",
    "write",
]
