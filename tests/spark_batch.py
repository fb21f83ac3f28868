"""Compare a release that was made in parts with that of one process."""

import pickle
import random
from collections import defaultdict
from dataclasses import dataclass, replace
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pyarrow as pa

import pac
from pac.api.run import RunOptions
from pac.api.sharing import Sharing
from pac.model.choices import DEFAULT_DELAY
from pac.model.policy import as_policy
from pac.spark.batch.request import Request
from pac.spark.batch.run import protect_parts

POLICY = {
    "types": {"high": {"event": "glucose", "value": ">180"}},
    "epsilon": "40min",
    "public": {"routine": "SEQ(meal, insulin) WITHIN 2h", "check": "SEQ(insulin, walk) WITHIN 3h"},
    "private": {"correction": "SEQ(high, insulin) WITHIN 1h"},
}
SHARED = POLICY | {
    "consumers": {
        "clinic": {"public": ["routine"], "pseudonyms": True},
        "coach": {"public": ["check"]},
    }
}


def diary(patients=25, seed=0, events=14):
    """Return a log with ties within and between keys. The column `n` numbers its rows."""
    rng = np.random.default_rng(seed)
    minutes = 5 * rng.integers(0, 9, (patients, events)).cumsum(axis=1).ravel()
    table = pd.DataFrame(
        {
            "patient": [f"p{n}" for n in range(patients) for _ in range(events)],
            "event": rng.choice(["meal", "glucose", "glucose", "insulin", "walk"], len(minutes)),
            "time": pd.Timestamp("2026-03-02 08:01") + pd.to_timedelta(minutes, unit="min"),
            "value": rng.integers(60, 300, len(minutes)),
        }
    )
    return table.iloc[rng.permutation(len(table))].reset_index(drop=True).assign(n=table.index)


def policy_for(mechanism):
    if mechanism == "generalise":
        return POLICY | {"generalise": {"insulin": "care", "meal": "care"}}
    return POLICY | {"window": {"time": "2h"}} if mechanism in ("decoys", "pattern-dp") else POLICY


def as_on_an_executor(function):
    if not find_spec("pyspark"):
        return function
    from pac.spark.batch.pickling import pickled

    return pickle.loads(pickled(function))


@dataclass
class LocalParts:
    """Does in this process what `SparkParts` does, and shuffles whatever Spark leaves unordered."""

    values: dict
    count: int

    def map(self, function):
        function = as_on_an_executor(function)
        return self.map_numbered(lambda _, value: function(value))

    def map_numbered(self, function):
        return replace(self, values={n: function(n, value) for n, value in self.values.items()})

    def cached(self):
        return replace(self, values=pickle.loads(pickle.dumps(self.values)))

    def by_number(self):
        return dict(sorted(self.values.items()))

    def collect(self):
        return list(self.by_number().values())

    def only(self, numbers):
        return replace(self, values={number: self.values[number] for number in numbers})

    def zip(self, other):
        return self.map_numbered(lambda number, value: (value, other.values[number]))

    def exchange(self, count, split):
        sent = [piece for part in self.values.items() for piece in split(*part)]
        random.Random(0).shuffle(sent)
        received = defaultdict(list)
        for number, piece in sent:
            received[number].append(piece)
        return LocalParts(dict(received), count)


def in_parts(table, policy, parts, *, order="n", key="patient", history=None, **options):
    """Protect a table in parts without Spark. The release's `events` has a table for each file."""
    rng = np.random.default_rng(parts)
    shuffled = table.iloc[rng.permutation(len(table))]
    codes, keys = pd.factorize(shuffled[key])
    numbers = rng.integers(0, parts, len(keys))[codes]
    rows = pa.Table.from_pandas(shuffled, preserve_index=False).replace_schema_metadata()
    tables = LocalParts({n: rows.filter(numbers == n) for n in set(numbers.tolist())}, parts)
    defaults = dict.fromkeys(["mechanism", "params", "seed", "history", "keep_all", "keep"])
    defaults |= {"delay": DEFAULT_DELAY, "unresolved": "drop", "skip_bad_rows": False, "jobs": 1}
    policy, options = as_policy(policy, pac.Policy), RunOptions(**defaults | options)
    sharing = Sharing.of(policy, policy, None, options.seed, keeps_columns=False)
    request = Request.of(rows, policy, options, sharing, order)
    return protect_parts(tables, len(rows), request, history, lambda files, _: files.collect())


def rows_of(events):
    """Return the rows of a pandas table, a Spark DataFrame or a list of files, in their order."""
    if isinstance(events, pd.DataFrame):
        table = events
    else:
        table = pa.concat_tables(events) if isinstance(events, list) else events.toArrow()
        table = table.to_pandas(integer_object_nulls=True)
    return table.astype(object).where(table.notna(), None).to_dict("records")


def assert_same(release, expected):
    assert rows_of(release.events) == rows_of(expected.events)
    for name in "score", "changes", "by_type", "certificate", "qos_bound":
        assert getattr(release, name) == getattr(expected, name), name
    assert list(release.consumers) == list(expected.consumers)
    for name, part in expected.consumers.items():
        assert rows_of(release.consumers[name].events) == rows_of(part.events)
        assert release.consumers[name].score == part.score
