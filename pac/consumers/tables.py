"""Take each consumer's rows from the table of a joint release, and score them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from io import BytesIO
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from pac.consumers.pseudonyms import Pseudonyms, refuse_tested_keys
from pac.consumers.routing import Routing
from pac.io.files import open_output, output_format, write, write_to
from pac.io.formats import Format
from pac.io.log import Log
from pac.io.nested_columns import renested, with_nested
from pac.io.table import origin_of
from pac.model.keys import ENCRYPTED_SUFFIX
from pac.model.policy import Policy
from pac.model.stream import Ints, Stream
from pac.score import Evaluator, Score


@dataclass(frozen=True, kw_only=True)
class ConsumerRelease:
    """One consumer's part of a joint release. Only `events` is fit to share."""

    events: pd.DataFrame
    """Its rows, under pseudonyms if the policy asks for them. They are not encrypted."""
    score: Score
    """The score of these rows, for its own public patterns and all private ones."""
    public_key: str | None
    """The key to which `write` encrypts, if the policy has one for this consumer."""
    _policy: Policy = field(repr=False)

    def write(self, path: str | PathLike[str], *, format: Format | None = None) -> None:
        """Write the events as `pac.write` does, and encrypt them if there is a `public_key`."""
        if self.public_key is None:
            return write(self.events, path, format=format, policy=self._policy)
        from pac.consumers.encryption import encrypt

        plain = BytesIO()
        chosen = output_format(Path(str(path).removesuffix(ENCRYPTED_SUFFIX)), format)
        write_to(plain, self.events, chosen, self._policy)
        with open_output(Path(path)) as file:
            file.write(encrypt(plain.getvalue(), self.public_key))
        return None


PartBuilder = Callable[[pd.DataFrame], ConsumerRelease]
"""Takes the table of the joint release, and returns one consumer's part."""


def prepare_parts(
    log: Log, release: Stream, policy: Policy, pseudonyms: Pseudonyms
) -> Mapping[str, PartBuilder]:
    """Score each consumer's events, and return what builds its part without the streams."""
    return dict(_parts(log, release, policy, pseudonyms)) if policy.consumers else {}


def _parts(
    log: Log, release: Stream, policy: Policy, pseudonyms: Pseudonyms
) -> Iterator[tuple[str, PartBuilder]]:
    if len(log.stream):
        refuse_tested_keys(policy, log.roles)
    routing = Routing(policy)
    row_in_table = np.argsort(release.released_order())
    key_columns, for_writing = log.roles.key, log.reading.applied_to(policy)
    for name, consumer in policy.consumers.items():
        gets = np.array([routing.gets(name, type) for type in release.type_names], dtype=bool)
        events = np.flatnonzero(gets[release.type])
        part = release.take(events)
        own = tuple(pattern for pattern in log.policy.public if pattern.name in consumer.public)
        score = Evaluator(log.stream, replace(log.policy, public=own)).score(part)
        if consumer.pseudonyms:
            part = replace(part, key_names=tuple(pseudonyms(name, key) for key in part.key_names))
        # Tied rows go by the keys that the consumer sees, or their order would show the real ones.
        order = part.released_order()
        keys = np.array(part.key_names, dtype=object)[part.key[order]]
        new_cells = dict.fromkeys(key_columns if consumer.pseudonyms else (), keys)
        finish = partial(
            ConsumerRelease, score=score, public_key=consumer.encrypt, _policy=for_writing
        )
        yield name, partial(_build, finish, row_in_table[events[order]], new_cells)


def _build(
    finish: Callable[..., ConsumerRelease],
    rows: Ints,
    new_cells: Mapping[str, np.ndarray],
    joint: pd.DataFrame,
) -> ConsumerRelease:
    table = joint.iloc[rows].reset_index(drop=True)
    if new_cells:
        table = with_nested(table, new_cells)
        paths = origin_of(table).paths
        for column, cells in new_cells.items():
            table[column] = pd.Series(cells, dtype=str)
        table = renested(table, paths)
        table.attrs.clear()
    return finish(events=table)
