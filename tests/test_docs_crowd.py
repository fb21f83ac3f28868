"""The pages quote the reference results of the target `crowd`."""

import pandas as pd
import pytest
from quotes import has_table, reference, unquoted

PAGE = "docs/crowd.md"


def first_seed():
    return reference("privacy/crowd/scores").query("seed == 0")


def shares(*values):
    return ("" if pd.isna(value) else f"{value:.3f}" for value in values)


def label(doubt, decoys):
    return f"doubt {doubt:g}" + (", decoys" if decoys else "")


def curves():
    runs = first_seed().query("start == 'rounded'")
    runs = runs.query("mechanism == 'stealth' or doubt in (0.5, 0.95)")
    for workload in "sepsis", "invoices", "diabetes":
        for r in runs[runs["workload"] == workload].itertuples():
            name = label(r.doubt, r.decoys) if r.mechanism == "crowd" else f"`{r.mechanism}`"
            attacked = r.auc, r.recall_at_90, r.median_recall_at_90
            yield workload, name, *shares(r.qos, r.qos_ceiling, *attacked)


def missed():
    for r in reference("privacy/crowd/targets").query("met != 'yes'").itertuples():
        yield r.workload, label(r.doubt, r.decoys), f"`{r.measure}`", r.target, *shares(r.measured)


def outside():
    rows = reference("privacy/crowd/outside").query("doubt < 0.9 and start == 'rounded'")
    rows = rows[rows["knows"].str.startswith("face and")]
    rows = rows.query("workload != 'invoices' or knows != 'face and start'")
    for (workload, knows), own in rows.groupby(["workload", "knows"], sort=False):
        worst = own.loc[own["auc_in_crowd"].idxmax()]
        text = "{auc_in_crowd:.2f} [{auc_in_crowd_low:.2f}, {auc_in_crowd_high:.2f}]"
        yield workload, knows, text.format(**worst)


def speed():
    for name, *cells in reference("privacy/crowd/speed").astype(object).itertuples(index=False):
        yield name, *(f"{cell:,}" for cell in cells)


@pytest.mark.parametrize("rows", [curves, missed, outside, speed])
def test_the_page_quotes_the_reference_tables(rows):
    assert has_table(PAGE, rows())


def test_the_page_quotes_the_reference_in_its_text():
    kept = reference("privacy/crowd/policies")["share"]
    spans = first_seed().query("workload == 'sepsis' and doubt == 0.5 and not decoys")
    spans = spans.set_index("start")["span_auc"]
    phrases = [
        f"the {len(reference('privacy/crowd/targets'))} targets",
        f"from {kept.min():.2f} to {kept.max():.2f}",
        f"{spans['rounded']:.2f} at doubt 0.5, and {spans['common']:.2f} with `start=common`",
    ]
    assert unquoted(PAGE, phrases) == []


def test_the_readme_quotes_the_headline():
    runs = first_seed().query("start == 'rounded' and not decoys").set_index("workload")
    ours = runs.query("doubt == 0.5").loc[["sepsis", "invoices", "diabetes"]]
    theirs = runs.query("mechanism == 'stealth'").loc[ours.index]
    phrases = [
        "{:.0%}, {:.0%} and {:.0%}".format(*rows[measure])
        for rows in (ours, theirs)
        for measure in ("qos", "median_recall_at_90")
    ]
    assert unquoted("README.md", phrases) == []
