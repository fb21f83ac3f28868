"""The paper's synthetic stream and its random patterns (section 5.1)."""

import numpy as np
import pandas as pd

LENGTHS = range(2, 11)


def type_names(types: int) -> list[str]:
    return [f"T{number:02}" for number in range(1, types + 1)]


def generate_events(*, events: int, types: int, mu: float, sigma: float, seed: int) -> pd.DataFrame:
    """One key, in which the gaps of each type are N(mu, sigma), rounded, and at least one tick."""
    random = np.random.default_rng([seed, 0])
    times = random.integers(0, max(1, round(mu)), (1, types))
    # Draw until every type has passed the last event, so that none of them ends early.
    while (times <= times[-1].min()).sum() < events:
        gaps = np.rint(random.normal(mu, sigma, (events // types + 1, types))).astype(np.int64)
        times = np.vstack([times, times[-1] + np.maximum(gaps, 1).cumsum(axis=0)])
    first = np.argsort(times, axis=None, kind="stable")[:events]
    names = np.array(type_names(types))[first % types]
    return pd.DataFrame({"key": "", "type": names, "time": times.ravel()[first]})


def generate_patterns(*, patterns: int, types: int, seed: int) -> list[tuple[str, ...]]:
    """Different patterns of 2 to 10 types, with no type twice in one."""
    random, found = np.random.default_rng([seed, 1]), dict[tuple[str, ...], None]()
    while len(found) < patterns:
        length = random.choice(LENGTHS)
        found[tuple(random.choice(type_names(types), length, replace=False).tolist())] = None
    return list(found)
