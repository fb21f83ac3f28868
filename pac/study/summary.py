"""The few lines with which a run ends."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping

import pandas as pd

from pac.study.reference import DIFFERENT, EQUAL, MISSING, NEW, WITHIN

WIDTH = 100


def verdict_lines(claims: pd.DataFrame) -> Iterator[str]:
    """A line for each claim and, where its cases part ways, one for each of their verdicts."""
    indent = max(map(len, claims["claim"]), default=0)
    for name, cases in claims.groupby("claim", sort=False):
        verdicts = cases.groupby("verdict", sort=False)["case"].agg("; ".join)
        verdict = verdicts.index[0] if len(verdicts) == 1 else "by case"
        yield _wrapped(f"{name:>{indent}}  {verdict:<14}  ", cases["says"].iloc[0])
        if len(verdicts) > 1:
            for verdict, named in verdicts.items():
                yield _wrapped(" " * (indent + 20), f"{verdict}: {named}")


def comparison_lines(standings: Mapping[str, list[str]], unlike: list[str]) -> Iterator[str]:
    """`standings` has the result of `compare` for each table; `unlike` says how this run is."""
    counts = Counter(standing for table in standings.values() for standing in table)
    if counts[DIFFERENT]:
        result = "differ from the reference"
    elif counts[WITHIN]:
        result = "lie within the reference's intervals"
    elif counts[EQUAL]:
        result = "equal the reference" + " where both have them" * bool(
            counts[NEW] + counts[MISSING]
        )
    else:
        result = "have no reference"
    shares = ", ".join(
        f"{counts[s]} {s}" for s in (EQUAL, WITHIN, DIFFERENT, NEW, MISSING) if counts[s]
    )
    yield _wrapped(
        "Numbers: ", f"timings aside, they {result}" + f" ({shares})" * bool(shares) + "."
    )
    if differing := [name for name, table in standings.items() if DIFFERENT in table]:
        yield _wrapped(" " * 9, f"They differ in {', '.join(differing)}.")
    if unlike:
        yield _wrapped(" " * 9, f"Unlike the reference, this run has {' and '.join(unlike)}.")


def _wrapped(start: str, text: str) -> str:
    return textwrap.fill(text, WIDTH, initial_indent=start, subsequent_indent=" " * len(start))
