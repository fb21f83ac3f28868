"""Draw policies with consumers, and judge their files with the brute-force oracle."""

import random
from itertools import combinations

import language_oracle as oracle
import pandas as pd

import pac
from pac.datasets.random_policies import random_log

COLUMNS = ["key", "type", "time", "value", "n"]


def loads(settings, *, live=False):
    try:
        (pac.Filter if live else pac.Policy.from_dict)(settings)
    except pac.InputError:
        return False
    return True


def with_random_consumers(settings, draw, names="xyz"):
    public = list(settings["public"])
    chosen = {name: draw.sample(public, draw.randint(0, min(2, len(public)))) for name in names}
    return settings | {"consumers": {name: {"public": own} for name, own in chosen.items()}}


def case(seed, *, live=False, **options):
    """Return a table whose column `n` numbers its rows, and a policy with consumers that loads."""
    for attempt in range(1000):
        table, settings = random_log(1000 * seed + attempt, **options)
        settings = with_random_consumers(settings, random.Random(seed))
        if settings["public"] and loads(settings, live=live):
            table = table.sort_values("time", kind="stable", ignore_index=True)
            return table.assign(n=table.index), settings
    raise AssertionError(seed)


def as_rows(records):
    return oracle.rows(pd.DataFrame(list(records), columns=COLUMNS))


def unions(parts):
    """Yield the records of each set of consumers, with each event once. None has two times."""
    for size in range(1, len(parts) + 1):
        for some in combinations(parts.values(), size):
            union = {}
            for record in (record for part in some for record in part):
                assert union.setdefault(record["n"], record) == record
            yield sorted(union.values(), key=lambda record: (record["time"], record["n"]))
