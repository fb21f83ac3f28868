"""Prepare a data set for studies: load it, convert its times to ticks, and find its patterns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pac import registry
from pac.api.mining import mine
from pac.datasets.prepared import Prepared
from pac.io.log import Log
from pac.io.table import table_error
from pac.model.data import Data
from pac.model.duration import Duration
from pac.model.errors import error_context
from pac.model.pattern import Query
from pac.model.policy import PartialPolicy, as_policy, subtypes_of
from pac.study.entries import ConsumerEntry

_MINED_PER_LENGTH = 10


def prepare(
    plugin: str, params: dict[str, Any], consumer: Mapping[str, Any] | None = None
) -> Prepared:
    """Call a data set's plug-in, and mine patterns if it asks for that or brings none.

    `consumer` has the keys of a `ConsumerEntry`.
    """
    data = registry.datasets.load(plugin)(**params)
    policy = as_policy(data.policy, PartialPolicy)
    within = None
    pool = [tuple(types) for types in data.patterns]
    if not pool and (data.mine is not None or not policy.private):
        pool, within, policy = _mine_patterns(data, policy)
    if pool and subtypes_of(policy):
        # The pool replaces the policy's patterns, whose conditions would split the pool's types.
        policy = PartialPolicy.from_dict(
            policy.to_dict() | dict.fromkeys(["private", "public", "consumers"])
        )
    log = Log.read(data.events, policy, skip_bad_rows=data.skip_bad_rows)
    if not len(log.stream):
        raise table_error(data.events, "there is no event")
    clock = log.times.clock
    prepared = Prepared(
        _in_table_order(log),
        [tuple(map(policy.spell, types)) for types in pool],
        clock,
        policy,
        within=clock.ticks(within) if within else None,
        twins=[list(keys) for keys in data.twins],
        order_only=data.order_only,
        key_per_seed=data.key_per_seed,
        more_patterns=[tuple(map(policy.spell, types)) for types in data.more_patterns],
    )
    if consumer is None:
        return prepared
    from pac.study.decisions.preparation import with_consumer

    with error_context("consumer"):
        return with_consumer(prepared, log, ConsumerEntry.from_dict(consumer))


def _mine_patterns(
    data: Data, policy: PartialPolicy
) -> tuple[list[tuple[str, ...]], Duration, PartialPolicy]:
    """Return the frequent sequences, their WITHIN, and the policy with any missing epsilon set."""
    options: dict[str, Any] = {"top": _MINED_PER_LENGTH, **(data.mine or {})}
    found = mine(data.events, policy, skip_bad_rows=data.skip_bad_rows, **options)
    pool = [Query.parse(text).types for text in found.sequences["pattern"]]
    epsilon = policy.epsilon or found.policy.epsilon
    return pool, Duration.parse(found.within), policy.model_copy(update={"epsilon": epsilon})


def _in_table_order(log: Log) -> pd.DataFrame:
    """Return the events in their original order, so that reading them again breaks ties alike."""
    stream = log.stream.take(np.argsort(log.row_of_id[log.stream.id]))
    keys, types = (pd.array(names, dtype="str") for names in (stream.key_names, stream.type_names))
    return pd.DataFrame({"key": keys[stream.key], "type": types[stream.type], "time": stream.time})
