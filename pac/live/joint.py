"""Mark each record of a live stream's joint release with its consumers, and split the release."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from pac.consumers.pseudonyms import Pseudonyms, refuse_tested_keys
from pac.consumers.routing import Routing
from pac.io.cells import Record
from pac.io.paths import nested
from pac.live.reader import RecordReader
from pac.model.errors import InputError
from pac.model.policy import Policy


class JointRecord(Record):
    """A record of the joint release, which also knows what each consumer gets of it."""

    __slots__ = ("parts", "tick")
    tick: int
    parts: Mapping[str, tuple[str, Record]]
    """By consumer, the key and the record as that consumer sees them."""


class Router:
    """Makes the `JointRecord` of each released event."""

    def __init__(self, policy: Policy, pseudonyms: Pseudonyms, reader: RecordReader) -> None:
        refuse_tested_keys(policy, reader.roles)
        self._policy, self._routing, self._layout = policy, Routing(policy), reader.layout
        self._pseudonym = lru_cache(4096)(pseudonyms)

    def joint(self, record: Record, key: str, type: str, tick: int) -> JointRecord:
        joint = JointRecord(record)
        joint.tick = tick
        joint.parts = {
            name: self._renamed(record, name, key) if consumer.pseudonyms else (key, record)
            for name, consumer in self._policy.consumers.items()
            if self._routing.gets(name, type)
        }
        return joint

    def _renamed(self, record: Record, consumer: str, key: str) -> tuple[str, Record]:
        pseudonym, fields, paths = (
            self._pseudonym(consumer, key),
            self._layout.key,
            self._layout.paths,
        )
        key_paths = {name: tuple(paths[name]) for name in fields if name in paths}
        return pseudonym, nested(record | dict.fromkeys(fields, pseudonym), key_paths)


def split(records: Iterable[Record], consumers: Iterable[str]) -> dict[str, list[Record]]:
    """Return each consumer's records. The records of one tick have to come in one call."""
    parts: dict[str, list[tuple[int, str, Record]]] = {name: [] for name in consumers}
    for joint in records:
        if not isinstance(joint, JointRecord):
            raise InputError("split takes the very records that a filter with consumers returned")
        for name, (key, record) in joint.parts.items():
            parts.setdefault(name, []).append((joint.tick, key, record))
    # Tied records go by the keys that the consumer sees, or their order would show the real ones.
    return {
        name: [dict(record) for *_, record in sorted(part, key=lambda entry: entry[:2])]
        for name, part in parts.items()
    }
