"""Read the reference results, and find what a page fails to quote of them."""

from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]


def reference(name):
    return pd.read_csv(ROOT / f"results/reference/{name}.csv")


def table_body(rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def has_table(page, rows):
    """Return whether the page has a table with exactly these rows."""
    return f"---|\n{table_body(rows)}\n" in (ROOT / page).read_text() + "\n"


def unquoted(page, phrases):
    """Return the phrases that the page lacks, wherever its lines break."""
    text = " ".join((ROOT / page).read_text().split())
    return [phrase for phrase in phrases if phrase not in text]
