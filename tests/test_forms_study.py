"""The target `forms`: its workload, its statistics, and the page that quotes it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from quotes import unquoted
from scipy.stats import ttest_1samp

from pac.benchmarks.forms import workload
from pac.benchmarks.forms.leads import CELL, leads, share_interval
from pac.benchmarks.forms.report import report_forms
from pac.model.negation_mixes import has_unsure_blockers
from pac.model.policy import Policy, untimed_patterns
from pac.study.statistics import read_runs

ROOT = Path(__file__).parents[1]
PUBLISHED = ROOT / "results/reference/forms"


def test_every_form_has_the_same_events_and_base_patterns_and_loads(monkeypatch):
    monkeypatch.setattr(workload, "_CASES", 5)
    plain, texts = workload.cases(), set()
    assert workload.cases(form="strict").policy["public"] == plain.policy["public"]
    for form in workload.FORMS:
        data = workload.cases(form=form, rewritten="all")
        assert data.events.equals(plain.events)
        for kind in "private", "public":
            assert list(data.policy[kind]) == list(plain.policy[kind])
            texts.add(next(iter(data.policy[kind].values())))
        private = untimed_patterns(Policy.from_dict(data.policy | {"public": {}}))
        assert not has_unsure_blockers(private)
    assert len(texts) == 2 * len(workload.FORMS)


def test_a_share_of_a_constant_whole_has_students_interval():
    part = pd.Series([0.1, 0.3, 0.2, 0.25])
    low, high = ttest_1samp(part / 2, 0).confidence_interval()
    assert share_interval(part, 0 * part + 2) == pytest.approx((part.mean() / 2, low, high))
    assert share_interval(part, 4 * part) == pytest.approx((0.25, 0.25, 0.25))
    assert np.isnan(share_interval(part, 0 * part)).all()


def test_the_published_runs_are_paired_and_give_the_published_leads():
    runs = read_runs(PUBLISHED / "runs.csv")
    assert runs.groupby(["form", "seed"])["private_matches"].nunique().max() == 1
    refused = runs[runs["status"] == "not-applicable"]
    assert set(refused["mechanism"]) == {"reorder-graph"}
    assert set(workload.FORMS) - set(refused["form"]) == {"plain", "or", "repeat", "condition"}
    qos = runs.pivot(index=[*CELL, "seed"], columns="mechanism", values="qos")
    assert (qos["optimal"] >= qos.max(axis="columns")).all()
    assert (qos["suppress-window"] >= qos["gate-only"]).all()
    assert leads(runs).to_csv(index=False) == (PUBLISHED / "leads.csv").read_text()


def test_the_page_quotes_the_published_leads():
    published = pd.read_csv(PUBLISHED / "leads.csv")
    won = published.query("mechanism == 'optimal'").set_index("form")["won_back"]
    easy, hard = won[["condition", "inner", "trailing", "leading", "next"]], won[["and", "or"]]
    phrases = [
        f"`optimal` wins back {won['plain'].mean():.0%}",
        f"`NEXT` leave {easy.min():.0%} to {easy.max():.0%}",
        f"`OR` leave {hard.min():.0%} to {hard.max():.0%}",
    ]
    assert unquoted("docs/results.md", phrases) == []
    assert published.query("mechanism == 'reorder-graph'")["lead"].max() < 0


@pytest.mark.thorough
def test_the_report_of_a_small_grid(tmp_path):
    runs = read_runs(PUBLISHED / "runs.csv").query("seed < 2 and form in ('plain', 'strict')")
    runs.to_csv(tmp_path / "runs.csv", index=False)
    files = {"table": tmp_path / "leads.csv", "summary": tmp_path / "summary.txt"}
    report_forms(tmp_path / "runs.csv", **files, pictures=[tmp_path / "forms.pdf"])
    assert (tmp_path / "forms.pdf").exists()
    rows = [line.split() for line in files["summary"].read_text().splitlines()]
    assert [row.count("n/a") for row in rows if row[:1] in (["Plain"], ["STRICT"])] == [0, 2] * 2
