"""Means, paired differences and ranks, and the published leaderboard."""

import random
import statistics
from itertools import product
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import ttest_rel

from pac import registry
from pac.benchmarks import leaderboard, leaderboard_tables
from pac.benchmarks.leaderboard_docs import MARK
from pac.benchmarks.leaderboard_report import report_leaderboard
from pac.pipeline.catalog import StudyCatalog
from pac.pipeline.config import Config
from pac.study.measures import MEASURES, Measure
from pac.study.statistics import differences, means, read_runs

pytestmark = pytest.mark.thorough

ROOT = Path(__file__).parents[1]
PUBLISHED = ROOT / "results/reference/leaderboard"


def random_runs(seed=0):
    draw = random.Random(seed)
    rows = [
        {
            "dataset": "d",
            "mechanism": name,
            "seed": number,
            "status": "ok",
            "qos": qos + draw.random() / 100,
        }
        | {
            "exposed": 9 * (name == "leaky"),
            "withheld": 0,
            "auc": 0.9,
            "wait": 1.0,
            "slowdown": 1 / qos,
        }
        | {"events_per_second": 1, "data_fingerprint": "f", "attacks": "prior", "epsilon": 20}
        for (name, qos), number in product(
            {"poor": 0.5, "leaky": 0.98, "good": 0.9}.items(), range(4)
        )
    ]
    draw.shuffle(rows)
    return pd.DataFrame(rows)


@pytest.mark.parametrize("seed", range(5))
def test_differences_are_those_of_a_paired_test_on_the_seeds_that_both_have(seed):
    runs = random_runs(seed)
    runs.loc[(runs["mechanism"] == "good") & (runs["seed"] == 1), ["status", "qos"]] = (
        "failed",
        None,
    )
    qos = runs.pivot(index="seed", columns="mechanism", values="qos").dropna()
    found = differences(runs, "poor", [MEASURES["qos"]], ["dataset", "mechanism"]).set_index(
        "mechanism"
    )
    expected = ttest_rel(qos["good"], qos["poor"]).confidence_interval()
    assert tuple(found.loc["good", ["low", "high", "seeds"]]) == pytest.approx(
        (*expected, 3), abs=1e-6
    )
    mean = means(runs, [MEASURES["qos"]], ["mechanism"]).set_index("mechanism").loc["good"]
    assert mean["mean"] == pytest.approx(statistics.mean(qos["good"]), abs=1e-6)
    assert tuple(mean[["runs_ok", "runs_failed", "runs_timeout"]]) == (3, 1, 0)


def places(runs):
    return list(leaderboard.rank(runs)["mechanism"].unique())


def test_exposing_a_match_or_failing_a_run_loses_the_lead():
    runs = random_runs()
    assert places(runs) == ["good", "poor", "leaky"]
    ranks = leaderboard.rank(runs).pivot(index="mechanism", columns="measure", values="rank")
    assert list(ranks.loc["leaky", ["qos", "exposed", "withheld", "slowdown"]]) == [1, 3, 1, 1]
    assert list(ranks.loc["poor", ["qos", "exposed", "slowdown"]]) == [3, 1, 3]
    runs.loc[runs[runs["mechanism"] == "good"].index[0], ["status", "qos"]] = "timeout", None
    assert places(runs) == ["poor", "leaky", "good"]
    assert "3 ok, 1 timeout" in leaderboard_tables.as_markdown(leaderboard.rank(runs))


def test_a_mechanism_that_exposes_a_match_neither_gets_a_star_nor_takes_one():
    ranking = leaderboard.rank(random_runs())
    assert set(ranking.query("pareto")["mechanism"]) == {"good"}


def test_a_measure_that_is_added_to_the_table_has_its_label_direction_and_digits(monkeypatch):
    kept = Measure("kept", "Kept", len, higher_is_better=True, digits=2, shown_in=("leaderboard",))
    monkeypatch.setitem(MEASURES, "kept", kept)
    runs = random_runs()
    runs["kept"] = runs["mechanism"].map({"good": 1, "poor": 3, "leaky": 2})
    ranking = leaderboard.rank(runs)
    (section,) = leaderboard_tables.tables(ranking)
    assert list(section.table["Kept"]) == ["1.00", "3.00", "2.00"]
    assert list(ranked(runs, "kept")["rank"]) == [3, 1, 2]


def ranked(runs, measure):
    return leaderboard.rank(runs).query("measure == @measure").set_index("mechanism")


def test_noise_earns_no_rank_but_is_marked_as_a_tie():
    runs = random_runs()
    aucs = {
        "good": [0.6, 0.61, 0.62, 0.602],
        "poor": [0.7, 0.712, 0.719, 0.701],
        "leaky": [0.5, 1, 0.6, 1],
    }
    runs["auc"] = [aucs[name][seed] for name, seed in runs[["mechanism", "seed"]].to_numpy()]
    auc = ranked(runs, "auc")
    assert dict(auc["rank"]) == {"good": 1, "poor": 2, "leaky": 3}
    assert dict(auc["tied_with"]) == {"good": "3", "poor": "3", "leaky": "1 2"}
    # It is the smallest p-value of the three pairs.
    expected = 3 * ttest_rel(aucs["poor"], aucs["good"]).pvalue
    assert auc.loc["poor", "p_holm"] == pytest.approx(expected, rel=1e-5)
    overview = leaderboard_tables.overview(leaderboard.rank(runs))
    assert [cell[8:] for cell in overview["d: QoS / AUC"]] == ["0.608 ★", "0.708", "0.775†"]
    assert list(overview["Exposes matches"]) == ["no", "no", "yes"]
    good, poor, leaky = leaderboard_tables.as_latex(leaderboard.rank(runs)).splitlines()[-5:-2]
    assert (good.count("mathbf"), poor.count("mathbf"), leaky.count("mathbf")) == (2, 0, 0)
    assert r"$0.775$\rlap{$^{\dagger}$}" in leaky


def test_a_lead_that_never_varies_is_no_tie_unless_there_is_one_seed():
    runs = random_runs()
    runs.loc[runs["mechanism"] == "good", "wait"] = 0
    assert list(ranked(runs, "wait")["tied_with"].fillna("")) == ["", "3", "2"]
    assert list(ranked(runs[runs["seed"] == 0], "wait")["tied_with"]) == ["2 3", "1 3", "1 2"]


def test_an_entrant_with_more_seeds_is_ranked_on_the_published_ones():
    runs = random_runs()
    entrant = runs[runs["mechanism"] == "poor"].assign(mechanism="new")
    joined = leaderboard.with_rivals(entrant, runs[runs["seed"] < 3])
    assert list(joined.groupby("mechanism")["seed"].count()) == [3] * 4


@pytest.mark.parametrize("lacking", [{"auc": None}, {"status": "failed", "qos": None, "auc": None}])
def test_runs_that_lack_measures_still_give_every_file(tmp_path, lacking):
    random_runs().assign(error="", keys=1, events=9).assign(**lacking).to_csv(tmp_path / "runs.csv")
    files = {name: tmp_path / name for name in ("summary", "page", "latex")}
    picture, table = tmp_path / "figure.pdf", tmp_path / "table.csv"
    report_leaderboard(
        tmp_path / "runs.csv", None, **files, table=table, pictures=[picture], datasets=["d"]
    )
    assert picture.exists()
    assert "/ none |" in files["page"].read_text()


def test_the_leaderboard_has_ten_seeds_and_no_job_of_a_single_run():
    config = Config.load(ROOT / "workflow/config.yaml")
    grid = StudyCatalog(config, ROOT).grid("leaderboard")
    assert list(grid.seeds) == list(range(101, 111))
    assert len(grid.jobs) == 2 * 10 + 3 * len(registry.mechanisms.installed)


@pytest.mark.parametrize(
    ("change", "rivals"),
    [({}, 3), ({"epsilon": 20.0}, 3), ({"mechanism": "good"}, 2)]
    + [(other, 0) for other in ({"epsilon": 5}, {"data_fingerprint": "g"}, {"attacks": "x"})],
)
def test_an_entrant_meets_published_runs_only_under_the_same_conditions(change, rivals):
    published = random_runs()
    entrant = published[published["mechanism"] == "poor"].assign(**{"mechanism": "new"} | change)
    assert len(leaderboard.with_rivals(entrant, published)) == 4 * (1 + rivals)
    assert len(leaderboard.with_rivals(entrant[:2], published)) == 2


def test_an_entrant_whose_every_run_failed_comes_last():
    published = random_runs()
    columns = ["dataset", "seed", "data_fingerprint", "attacks", "epsilon"]
    entrant = published[published["mechanism"] == "poor"][columns].assign(
        mechanism="new", status="failed"
    )
    assert places(leaderboard.with_rivals(entrant, published))[-1] == "new"
    assert places(leaderboard.with_rivals(entrant, published))[0] == "good"


def test_a_mechanism_that_is_not_applicable_is_shown_as_such_and_has_no_rank():
    runs = random_runs()
    runs.loc[runs["mechanism"] == "good", ["status", "qos", "auc"]] = "not-applicable", None, None
    ranking = leaderboard.rank(runs)
    assert ranking.query("mechanism == 'good'")["rank"].isna().all()
    page = leaderboard_tables.as_markdown(ranking)
    assert "| good | not applicable |" in page
    assert "4 not-applicable" in page
    assert "good & n/a & n/a" in leaderboard_tables.as_latex(ranking)
    older = leaderboard.rank(random_runs()).drop(columns="runs_not_applicable")
    assert "4 ok" in leaderboard_tables.as_markdown(older)


def test_the_docs_show_what_the_published_runs_give():
    runs = read_runs(PUBLISHED / "runs.csv")
    assert len(runs.groupby(["dataset", "mechanism"])) == 5 * len(registry.mechanisms.installed)
    assert {*runs["attacks"]} == {" ".join(registry.attacks.installed)}
    ranking = leaderboard.rank(runs)
    assert pd.read_csv(PUBLISHED / "leaderboard.csv")["mean"].equals(
        ranking["mean"].reset_index(drop=True)
    )
    text = leaderboard_tables.as_markdown(ranking)
    quoted = (ROOT / "docs/leaderboard.md").read_text().split(MARK)[1]
    assert quoted.strip() == leaderboard_tables.headline(ranking)
    assert (PUBLISHED / "leaderboard.md").read_text() == text
    assert (PUBLISHED / "leaderboard.tex").read_text() == leaderboard_tables.as_latex(ranking)


def test_every_published_run_had_the_same_workload_as_its_rivals():
    runs = read_runs(PUBLISHED / "runs.csv")
    runs["public_weight"] = runs["tp"] + runs["fn"]
    shared = ["data_fingerprint", "events", "private_matches", "public_weight", "delay"]
    assert runs.groupby(["dataset", "seed"])[shared].nunique().max().max() == 1
