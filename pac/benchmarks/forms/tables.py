"""Format the leads of the target `forms`."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pac.benchmarks.forms.leads import BASE, CELL, CONTROL, OURS, PAPERS
from pac.reports.pages import Section, interval_text

FORM_LABELS = {
    "plain": "Plain",
    "or": "OR",
    "and": "AND",
    "repeat": "Repeat",
    "condition": "Condition",
    "inner": "Inner negation",
    "trailing": "Trailing negation",
    "leading": "Leading negation",
    "next": "NEXT",
    "strict": "STRICT",
}
TITLES = {"private": "Private patterns in the form", "all": "All patterns in the form"}

_Rows = dict[Any, dict[Any, Any]]
"""The rows of one cell of the grid, by mechanism."""


def sections(leads: pd.DataFrame) -> Iterator[Section]:
    """Yield the leads for each value of `rewritten`, and then the counts behind them."""
    cells = {
        cell: rows.set_index("mechanism").to_dict("index")
        for cell, rows in leads.groupby(CELL, sort=False)
    }
    for rewritten, title in TITLES.items():
        rows = [_lead_row(rows) for rows in cells.values() if rows[BASE]["rewritten"] == rewritten]
        yield Section(title, "", pd.DataFrame(rows))
    yield Section("Counts over all seeds", "", pd.DataFrame(map(_count_row, cells.values())))


def _lead_row(rows: _Rows) -> dict[str, str]:
    base = rows[BASE]
    cells = {"Form": FORM_LABELS[base["form"]], "QoS of suppression": f"{base['qos']:.3f}"}
    for name in OURS, PAPERS:
        cells[f"{name}: lead"] = _estimate(rows[name], "lead", places=3)
        cells[f"{name}: % won back"] = _estimate(rows[name], "won_back", places=0, factor=100)
    return cells | {f"{CONTROL}: lead": _estimate(rows[CONTROL], "lead", places=3)}


def _estimate(row: dict[Any, Any], name: str, *, places: int, factor: int = 1) -> str:
    if not row["applicable"]:
        return "n/a"
    mean, low, high = (factor * row[name + end] for end in ("", "_low", "_high"))
    return interval_text(mean, low, high, places)


def _count_row(rows: _Rows) -> dict[str, str]:
    def each(count: str, *names: str) -> str:
        return " / ".join(
            f"{rows[n][count]:,.0f}" if rows[n]["applicable"] else "n/a" for n in names
        )

    return {
        "Rewritten": rows[BASE]["rewritten"],
        "Form": FORM_LABELS[rows[BASE]["form"]],
        "Private matches": each("private_matches", BASE),
        "Public matches": each("public_matches", BASE),
        "Steps": each("steps", BASE),
        "Fell back": each("fallback_steps", BASE, OURS, PAPERS),
        "Withheld": each("withheld", BASE, OURS, PAPERS, CONTROL),
        "Exposed": f"{sum(row['exposed'] for row in rows.values() if row['applicable']):,.0f}",
    }
