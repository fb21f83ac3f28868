"""Give each unit of a block its face."""

from typing import NamedTuple

import numpy as np

from pac.mechanisms.crowd.blocks import Block
from pac.mechanisms.crowd.candidates import Candidates
from pac.mechanisms.crowd.graph import Rules
from pac.mechanisms.crowd.layout import Face, lay_out
from pac.mechanisms.crowd.program import EMPTY, OWN
from pac.mechanisms.crowd.rounding import Assignment, rounded
from pac.mechanisms.crowd.search import search
from pac.mechanisms.crowd.units import Group
from pac.model.stream import Ints

_SEARCH_SHARE = 0.7


class Shown(NamedTuple):
    """Some units of one group, and their face."""

    units: Ints
    face: Face | None
    """None if they need no crowd and could not be laid out, so that they keep their own times."""


def assign(
    block: Block, all_groups: list[Group], rules: Rules, work: float
) -> tuple[list[Shown], float]:
    """Return the units that show something, and a bound on the weight that their faces keep."""
    groups, program = [all_groups[number] for number in block.groups], block.program
    needs_crowd = program.holds.any(axis=1)
    own_values = np.array([group.weight for group in groups])
    own_faces = {}
    for number in np.flatnonzero(~needs_crowd).tolist():
        # Hiding a secret may cost matches even where it needs no crowd.
        if not groups[number].is_clean:
            face = own_faces[number] = _own_face(groups[number], rules)
            own_values[number] = _value(face, rules) if face else own_values[number]
    own_values[needs_crowd | (own_values <= 0)] = -np.inf

    group = np.repeat(np.arange(len(groups)), program.sizes)
    if needs_crowd.any():
        candidates = Candidates(groups, own_values, rules)
        solution = search(candidates, program, _SEARCH_SHARE * work)
        faces, bound = rounded(program, candidates.values, solution, (1 - _SEARCH_SHARE) * work)
    else:
        own = own_values[group]
        faces, bound = Assignment(np.where(own > 0, OWN, EMPTY), float(own[own > 0].sum()))

    order = np.lexsort((faces, group))
    starts = np.flatnonzero(np.diff(group[order], prepend=-1) | np.diff(faces[order], prepend=-1))
    shown = []
    for units, first in zip(np.split(block.units[order], starts[1:]), order[starts], strict=True):
        number, chosen = int(group[first]), int(faces[first])
        if chosen == OWN:
            face = own_faces[number] if number in own_faces else _own_face(groups[number], rules)
            shown.append(Shown(units, face))
        elif chosen != EMPTY:
            shown.append(Shown(units, candidates.cast(chosen, number)))
    return shown, bound


def _own_face(group: Group, rules: Rules) -> Face | None:
    """Lay out all of a group's matches, unless its own times are sure to keep more."""
    face = None if group.is_cut else lay_out(group.graph, group.graph.matches, rules)
    if not face or (group.is_clean and _value(face, rules) < group.weight * (1 - 1e-9)):
        return None
    is_readable = group.start is None or rules.is_unambiguous(group.start, face.graph.offsets)
    return face if is_readable else None


def _value(face: Face, rules: Rules) -> float:
    return 2 * face.kept - rules.weight(face.graph.matches)
