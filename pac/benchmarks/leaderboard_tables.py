"""Format the leaderboard's ranking as plain tables, as Markdown and as LaTeX."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pac.benchmarks.leaderboard import ALPHA, BEHIND
from pac.reports import latex
from pac.reports.pages import Section, brief_interval, markdown_table
from pac.reports.study_tables import status_text
from pac.study.measures import MEASURES, Measure, shown_in
from pac.study.statistics import STATUSES

_TIE, _FRONT = "†", "★"
_TIE_MEANS = (
    "not significantly different from the best on that data set "
    f"(paired t-tests at {ALPHA:.0%}, with Holm's correction over all pairs)"
)
_FRONT_MEANS = "of those that expose no match, none beats it on both mean QoS and attack AUC"
LEGEND = f"{_TIE}: {_TIE_MEANS}. {_FRONT}: {_FRONT_MEANS}."
_SIDE_BY_SIDE = MEASURES["qos"], MEASURES["auc"]

_Rows = dict[str, dict[Any, Any]]
"""A mechanism's rows of the ranking on one data set, by measure."""


def _by_dataset(ranking: pd.DataFrame) -> dict[str, dict[str, _Rows]]:
    """Return the ranking's rows by data set, by mechanism in the order of place, and by measure."""
    nested: dict[str, dict[str, _Rows]] = {}
    for row in ranking.to_dict("records"):
        nested.setdefault(row["dataset"], {}).setdefault(row["mechanism"], {})[row["measure"]] = row
    return nested


def _by_mean_place(ranking: pd.DataFrame) -> list[str]:
    places = ranking[ranking["measure"] == "qos"].groupby("mechanism", sort=False)["place"]
    return list(places.mean().sort_values(kind="stable").index)


def _exposing(ranking: pd.DataFrame) -> set[str]:
    return set(ranking.query("measure == 'exposed' and mean > 0")["mechanism"])


def _is_tied(row: dict[Any, Any]) -> bool:
    return pd.notna(row["significant"]) and not row["significant"]


def _marked(row: dict[Any, Any], text: str) -> str:
    return f"{text}{_TIE}" if _is_tied(row) else text


def overview(ranking: pd.DataFrame) -> pd.DataFrame:
    """Return each mechanism's QoS and AUC on each data set, and whether it exposes matches."""
    order = _by_mean_place(ranking)
    table = pd.DataFrame({"Mechanism": order}, index=order)
    for dataset, mechanisms in _by_dataset(ranking).items():
        cells = {name: _qos_and_auc(rows) for name, rows in mechanisms.items()}
        table[f"{dataset}: QoS / AUC"] = pd.Series(cells)
    exposing = _exposing(ranking)
    table["Exposes matches"] = ["yes" if name in exposing else "no" for name in order]
    return table.fillna("")


def _is_not_applicable(rows: _Rows) -> bool:
    """Return whether a mechanism does not handle the patterns of some run on a data set."""
    return bool(rows["qos"].get("runs_not_applicable"))


def _qos_and_auc(rows: _Rows) -> str:
    if _is_not_applicable(rows):
        return "not applicable"
    pair = (rows[measure.name] for measure in _SIDE_BY_SIDE)
    # A mechanism that lacks a run has no rank, and its mean is not comparable.
    text = " / ".join(
        _marked(row, f"{row['mean']:.3f}") if pd.notna(row["rank"]) else "none" for row in pair
    )
    return f"{text} {_FRONT}" if rows["qos"]["pareto"] else text


def tables(ranking: pd.DataFrame) -> Iterator[Section]:
    """Yield a table for each data set, with a row for each mechanism."""
    for dataset, mechanisms in _by_dataset(ranking).items():
        yield Section(dataset, "", pd.DataFrame(map(_row, mechanisms.values())))


def _row(rows: _Rows) -> dict[str, str]:
    qos, behind = rows["qos"], rows.get(BEHIND)
    name = f"{qos['mechanism']} {_FRONT}" if qos["pareto"] else qos["mechanism"]
    cells = {"#": str(qos["place"]), "Mechanism": name}
    for measure in _SIDE_BY_SIDE:
        cells[_title(measure)] = _marked(rows[measure.name], _interval(rows[measure.name], measure))
    cells["QoS minus the best"] = _interval(behind, MEASURES["qos"]) if behind else ""
    cells["QoS ties with #"] = qos["tied_with"] if pd.notna(qos["tied_with"]) else ""
    for measure in shown_in("leaderboard").values():
        if measure not in _SIDE_BY_SIDE:
            row = rows[measure.name]
            text = _interval(row, measure)
            # An exposed match is no matter of chance, and a mark on each 0 would say nothing.
            is_plain = measure.name == "exposed" or text == "0"
            cells[_title(measure)] = text if is_plain else _marked(row, text)
    # A ranking that an earlier version stored lacks the newer statuses.
    return cells | {"Runs": status_text([qos.get(status, 0) for status in STATUSES])}


def _title(measure: Measure) -> str:
    return measure.title or measure.label


def _interval(row: dict[Any, Any], measure: Measure) -> str:
    return brief_interval(row["mean"], row["low"], row["high"], measure.digits)


def headline(ranking: pd.DataFrame) -> str:
    """Return the overview and its legend as Markdown. docs/leaderboard.md holds a copy."""
    seeds = f"Means over {ranking['seeds'].max()} seeds."
    return f"{markdown_table(overview(ranking))}\n\n{seeds} {LEGEND}"


def as_markdown(ranking: pd.DataFrame) -> str:
    """Return the headline and the tables as Markdown."""
    details = [f"**{title}**\n\n{markdown_table(table)}" for title, _, table in tables(ranking)]
    folded = "<details><summary>Every measure on each data set, with 95% intervals</summary>"
    return "\n\n".join([headline(ranking), folded, *details, "</details>\n"])


def as_latex(ranking: pd.DataFrame) -> str:
    """Return each mechanism's QoS and AUC on each data set, as a table for two columns."""
    order, datasets = _by_mean_place(ranking), _by_dataset(ranking)
    columns = [
        _latex_column(mechanisms, measure, order)
        for mechanisms in datasets.values()
        for measure in _SIDE_BY_SIDE
    ]
    leaks = _exposing(ranking)
    names = [latex.escape(name) + (r"$^\ddagger$" if name in leaks else "") for name in order]
    # The space leaves room for the marks of the column before.
    headings = [r"\quad " + latex.heading("QoS", True), latex.heading("AUC", False)] * len(datasets)
    comment = (
        f"Means over {ranking['seeds'].max()} seeds. Bold: the best. Dagger: {_TIE_MEANS}. "
        f"Star: {_FRONT_MEANS}. Double dagger: it exposes private matches, so its QoS is not bold."
    )
    if any(latex.NOT_APPLICABLE in column for column in columns):
        comment += f" {latex.NOT_APPLICABLE_MEANS}"
    rows = zip(names, *columns, strict=True)
    spans = [(latex.escape(dataset), len(_SIDE_BY_SIDE)) for dataset in datasets]
    return latex.tabular(["Mechanism"], headings, [("", rows)], comment, spans=spans)


def _latex_column(mechanisms: dict[str, _Rows], measure: Measure, order: list[str]) -> list[str]:
    ranked = {
        name: rows for name, rows in mechanisms.items() if pd.notna(rows[measure.name]["rank"])
    }
    rivals = {
        name: rows[measure.name]["mean"]
        for name, rows in ranked.items()
        if measure.name != "qos" or rows["exposed"]["mean"] == 0
    }
    best = latex.is_best(pd.Series(rivals, dtype=float), measure)
    cells = dict.fromkeys(order, latex.NO_VALUE)
    cells |= {
        name: latex.NOT_APPLICABLE for name in mechanisms if _is_not_applicable(mechanisms[name])
    }
    for name, rows in ranked.items():
        row = rows[measure.name]
        marks = r"\dagger" if _is_tied(row) else ""
        if measure.name == "auc" and row["pareto"]:
            marks += r"\star"
        cells[name] = latex.number(row["mean"], measure.digits, bold=best.get(name, False))
        if marks:
            cells[name] += rf"\rlap{{$^{{{marks}}}$}}"
    return list(cells.values())
