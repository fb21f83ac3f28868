"""The whole workflow at the quick scale, in a copy of the project, with no network."""

import gzip
import json
import os
import re
import shutil
import signal
import time
from pathlib import Path

import pandas as pd
import pytest
from cases import ADDING, MECHANISMS
from project import Project
from recorded import same_platform, table_digests

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
SWEEPS = [*(f"fig10{letter}" for letter in "abcdefghi"), "fig11a", "fig11b"]
SWEEPS += ["fig10a-control", "fig10b-control", "fig10c-epsilon-20", "fig10d-epsilon-20"]
SWEEPS += ["fig10f-baselines", "fig10f-differences", "fig10f-gate-off"]
SWEEPS += ["fig10h-differences", "fig10i-unfiltered"]
NOT_STUDIED = {*ADDING, "generalise"}
PICTURES = [*SWEEPS, "fig10", *(f"fig0{number}" for number in "1346789")]
FIGURES = sorted(
    [f"{name}.csv" for name in SWEEPS] + [f"{n}.{end}" for n in PICTURES for end in ("pdf", "png")]
)
REPORT = "--report", "results/report.html", "--report-after-run"
RESULTS = "results/quick/generated-baskets"
TINY = "scale=tiny", "scales={tiny: {invoices: 40, seeds: 2, seeds_per_job: 2}}"


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    """A quick run on generated baskets that was killed part of the way, and then run again."""
    project = Project(tmp_path_factory.mktemp("quick"))
    with project.start("scale=quick") as process:
        awaited = {"mine_patterns", "run_study"}
        for line in process.stdout:
            awaited -= set(re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", line))
            if not awaited:
                break
        time.sleep(0.5)
        os.killpg(process.pid, signal.SIGKILL)
    scratch = project.folder / "figures/quick/.partial-0123abcd-fig01.pdf"
    scratch.parent.mkdir(parents=True, exist_ok=True)
    scratch.touch()
    project.survivors = {
        p: p.stat().st_mtime_ns for p in project.folder.glob("results/**/[0-9]*.json")
    }
    project.output = project.run("scale=quick", options=REPORT)
    project.tables = table_digests(project.folder, "[rf]*/quick/**/*.csv")
    return project


@same_platform
def test_the_tables_are_the_recorded_ones(quick, snapshot):
    assert len(quick.tables) > len(SWEEPS)
    # The verdicts on speed come from timings.
    assert snapshot == {
        name: digest
        for name, digest in quick.tables.items()
        if not name.endswith(("claims.csv", "checks.csv"))
    }


def test_a_killed_run_resumes(quick):
    assert any(path.stat().st_mtime_ns == written for path, written in quick.survivors.items())
    assert "rule mine_patterns:" not in quick.output


def test_generated_baskets_are_announced_and_filed_apart(quick):
    figures = quick.folder / "figures"
    made = sorted(str(path.relative_to(figures)) for path in figures.rglob("*.*"))
    assert made == [f"quick/generated-baskets/{name}" for name in FIGURES]
    assert not list(quick.folder.glob("[dr]*/**/online-retail"))
    start, _, end = quick.output.split("USING GENERATED BASKETS")
    assert "Finished job" not in start + end
    assert "archive.ics.uci.edu" in end


@pytest.mark.parametrize("study", ["epsilon", "public-patterns", "delay", "scenarios"])
def test_runs_are_tidy_and_expose_nothing_with_the_gate_on(quick, study):
    folder = quick.folder / RESULTS / study
    runs, provenance = (
        pd.read_csv(folder / "runs.csv"),
        json.loads((folder / "provenance.json").read_text()),
    )
    assert not runs.duplicated(["mechanism", "seed", *provenance["study"]["grid"]]).any()
    assert set(runs["mechanism"]) == {each["use"] for each in provenance["study"]["mechanisms"]}
    assert provenance["data_fingerprints"] == {"generated-baskets": [runs["data_fingerprint"][0]]}
    assert f"pulp=={provenance['versions']['pulp']}" in runs["versions"][0]
    assert runs["private_matches"].min() > 0
    assert runs.query("unresolved == 'drop'")["exposed"].max() == 0
    assert study != "epsilon" or runs.query("mechanism == 'gate-only'")["status_gave_up"].min() > 0
    assert study != "scenarios" or set(runs["shared_types"]) == {1}
    # Every mechanism gets the same workload.
    stake = runs.assign(stake=runs["tp"] + runs["fn"]).groupby(
        ["seed", *provenance["study"]["grid"]]
    )
    assert stake[["stake", "private_matches"]].nunique().max().max() == 1


def test_a_mechanism_is_compiled_before_its_runs(quick):
    compiled = (quick.folder / "results/quick/code/compiled/optimal.txt").stat().st_mtime
    runs = quick.folder.glob(f"{RESULTS}/*/runs/*/optimal/*.json")
    assert compiled < min(run.stat().st_mtime for run in runs)


def test_a_second_run_does_nothing(quick):
    output = quick.run("scale=quick")
    assert "Nothing to be done" in output
    assert output.endswith((quick.folder / RESULTS / "summary.txt").read_text())


def test_only_claims_about_the_synthetic_stream_are_judged_on_generated_baskets(quick):
    claims = pd.read_csv(quick.folder / RESULTS / "claims.csv")
    assert set(claims["claim"]) == set(range(1, 13))
    assert set(claims.query("verdict != 'not evaluated'")["claim"]) == {1, 2, 12}
    assert set(claims.dropna(subset="mean")["claim"]) == {1, 2, 12}


def test_a_run_ends_with_its_summary(quick):
    summary = (quick.folder / RESULTS / "summary.txt").read_text()
    assert quick.output.endswith(summary)
    assert "11  not evaluated" in summary
    assert "Figures: figures/quick/generated-baskets/" in summary
    assert "they have no reference" in summary


def test_the_report_holds_captions_claims_and_provenance(quick):
    page = (quick.folder / "results/report.html").read_text()
    for words in "accused windows", "Each step of Algorithm 1", "not evaluated", "Fingerprint":
        assert words in page
    assert all(f"generated-baskets/{name}" in page for name in FIGURES)
    assert not re.search(r"<(script|link|img)[^>]* (src|href)=.https?:", page)
    assert "System Message" not in page


def test_nothing_runs_beside_a_timed_job(quick):
    started = re.search(r"rule time_study:.*?\(Rule: time_study\)", quick.output, re.DOTALL)
    before = quick.output[: started.start()]
    assert len(re.findall(r"^(?:local)?rule |^Finished jobid", started[0], re.MULTILINE)) == 2
    assert len(re.findall(r"^(?:local)?rule \w+:", before, re.MULTILINE)) == before.count(
        "Finished jobid"
    )


@pytest.mark.extended
def test_the_glpk_studies_are_a_target_of_their_own(quick):
    assert not list(quick.folder.glob("results/**/*glpk*"))
    if not shutil.which("glpsol"):
        pytest.skip("glpsol is not installed")
    output = quick.run("scale=quick", options=["glpk"])
    assert re.findall(r"^(\d-glpk) ", output, re.MULTILINE) == ["2-glpk", "4-glpk"]
    assert set(pd.read_csv(quick.folder / RESULTS / "attack-glpk/runs.csv")["params"]) == {
        "solver=glpk"
    }


@pytest.mark.extended
def test_flink_judges_the_releases_and_a_failure_keeps_its_evidence(jars, quick, monkeypatch):
    assert "flink" not in " ".join(re.findall(r"\(Rule: (\w+)\)", quick.output))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    shutil.copytree(jars, quick.folder / jars.relative_to(ROOT), copy_function=os.symlink)
    studied = quick.run("scale=quick", options=["flink", "--dry-run"])
    assert set(re.findall(r"stream=([\w-]+)", studied)) >= {"input", *MECHANISMS} - NOT_STUDIED

    config = "scale=quick", "flink={public: 10, mechanisms: [reorder-graph]}"
    folder = quick.folder / RESULTS / "flink"
    output = quick.run(*config, options=["flink", "--report", "flink.html", "--report-after-run"])
    assert "USING GENERATED BASKETS" in output
    assert output.endswith((folder / "summary.txt").read_text())
    assert "all 80 counts equal ours" in output
    assert "all 80 counts equal ours" in (quick.folder / "flink.html").read_text()
    found = pd.read_csv(folder / "counts.csv").groupby(["stream", "role", "within"])["flink"].sum()
    assert found["reorder-graph", "private"].max() == 0 < found["input", "private"].min()
    assert found["reorder-graph", "public"].min() > 0

    part = folder / "streams/reorder-graph.csv"
    pd.read_csv(part).assign(flink=lambda rows: rows["flink"] + 1).to_csv(part, index=False)
    output = quick.run(*config, options=["flink"], fails=True)
    assert re.search(r"FAILED: +reorder-graph, .*: Flink counts 1 and we count 0", output)
    assert "Passed" not in output
    assert not (folder / "summary.txt").exists()
    assert pd.read_csv(folder / "totals.csv")["differing"].sum() == 40


@pytest.mark.extended
def test_the_target_scaling_compares_each_size_with_the_one_before(quick):
    quick.run("scale=quick", options=["scaling"])
    table = pd.read_csv(quick.folder / "results/quick/scaling.csv")
    assert table["rows"].tolist() == [500, 5000] * 2 + [1000, 10_000]
    assert table["megabytes_ratio"].notna().tolist() == [False, True] * 3


@pytest.mark.extended
def test_the_target_optimality_finds_no_better_mechanism(quick):
    output = quick.run("scale=quick", options=["optimality"])
    assert "generated baskets, NOT the real data" in output
    assert "the diabetes log has no copy" in output
    rivals = pd.read_csv(quick.folder / RESULTS / "optimality/rivals.csv")
    assert {*rivals["mechanism"], "optimal"} == set(MECHANISMS) - NOT_STUDIED
    assert rivals["above"].max() == 0 < rivals["below"].max()


@pytest.mark.extended
def test_the_target_privacy_says_where_there_are_too_few_matches(quick):
    output = quick.run("scale=quick", "privacy={mechanisms: [stealth]}", options=["privacy"])
    assert "generated baskets, NOT the real data" in output
    folder = quick.folder / RESULTS / "privacy"
    scores, targets = (pd.read_csv(folder / f"{name}.csv") for name in ("scores", "targets"))
    assert set(scores.query("workload == 'invoices'")["mechanism"]) == {
        "stealth",
        "no protection",
        "shuffled labels",
    }
    assert targets.set_index("measure")["met"]["AUC above the context baseline"] == "unknown"
    figures = list(quick.folder.glob("figures/quick/generated-baskets/privacy-*"))
    assert len(figures) == 10
    for figure in figures:
        figure.unlink()


def test_the_target_crowd_plans_a_job_for_each_workload_that_it_has(quick):
    output = quick.run("scale=quick", options=["crowd", "--dry-run"])
    assert re.findall(r"wildcards: .*workload=(\w+)", output) == ["invoices"]
    assert {"rule time_crowd:", "rule report_crowd:"} <= set(output.splitlines())


def test_the_targets_forms_and_random_streams_are_no_part_of_all(quick):
    output = quick.run("scale=quick", options=["forms", "random_streams", "--dry-run"])
    rules = re.findall(r"^rule (\w+):", output, re.MULTILINE)
    assert (rules.count("run_study"), rules.count("protect_random_streams")) == (16, 1)
    assert {"report_forms", "judge_random_streams"} <= set(rules)


@pytest.mark.extended
def test_the_target_speed_says_what_it_could_not_measure(quick, monkeypatch, tmp_path):
    for program in "bash", "cksum", "which":
        (tmp_path / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(tmp_path))
    output = quick.run("scale=quick", options=["speed"])
    assert "glpsol is not installed; a JDK is not installed" in output
    folder = quick.folder / RESULTS / "speed"
    assert pd.read_csv(folder / "pattern_count.csv")["patterns"].tolist() == [10, 20, 50, 100]
    windows = pd.read_csv(folder / "windows.csv", index_col="mechanism")
    assert windows["windows"].min() == pd.read_csv(folder / "window_size.csv")["windows"].sum() > 0
    assert windows["ratio"]["optimal"] == 1
    assert len(pd.read_csv(folder / "targets.csv")) == 4
    assert pd.read_csv(folder / "short_keys.csv")["windows"].min() > 0
    assert "Some rows are missing: the commit e0bca91 is not in the git history" in output
    commands = pd.read_csv(quick.folder / "results/quick/speed/commands/start_up.csv")
    assert commands["seconds"].min() > 0
    assert commands["ratio"].isna().all()
    assert set(pd.read_csv(folder / "../live/throughput.csv")["same_bytes"]) == {"yes"}
    holding = pd.read_csv(folder / "../live/holding.csv")
    assert len(holding) == 2 * len(MECHANISMS) * 2
    assert (holding["p50"] <= holding["p99"]).all()


def test_a_run_is_compared_with_the_reference_and_titles_stay_text(tmp_path):
    project, title = Project(tmp_path), "</script> *a* `b` {c} |d| e_"
    project.keep_one_small_study("synthetic", title)
    config = "scale=quick", "synthetic={sigma: 100}"
    project.run(*config, options=REPORT)
    page = (tmp_path / "results/report.html").read_text()
    assert "&lt;/script&gt; *a* `b` {c} |d| e_" in page
    assert "</script> *a*" not in page
    reference = tmp_path / "figures/reference/small.csv"
    reference.parent.mkdir()
    shutil.copy(tmp_path / "figures/quick/generated-baskets/small.csv", reference)
    assert "they equal the reference (2 equal)" in project.run(*config)
    pd.read_csv(reference).assign(mean=-1.5, low=-2, high=-1).to_csv(reference, index=False)
    assert "They differ in small.csv" in project.run(*config)


def test_a_plot_edit_only_plots_again(quick):
    after = {"plot_sheet": 1, "summarise_run": 1, "all": 1}
    with quick.edited("pac/reports/plots/lines.py"):
        assert quick.planned() == ({"plot_figure": len(SWEEPS), **after}, set())
    with quick.edited("workflow/studies/delay.yaml", "Figure 10h:", "Fig. 10h:"):
        assert quick.planned() == ({"plot_figure": 1, **after}, set())


@pytest.mark.parametrize(
    ("source", "mechanisms"),
    [
        ("pac/mechanisms/paper/reorder_graph.py", {"reorder-graph"}),
        ("pac_baselines/type_plan.py", {"suppress-type", "suppress-hybrid"}),
    ],
)
def test_a_mechanism_edit_runs_again_what_it_affects(quick, source, mechanisms):
    with quick.edited(source):
        rules, planned = quick.planned()
    assert planned == mechanisms
    assert {"run_study", "time_study", "plot_figure", "judge_claims"} <= set(rules)
    assert not {"generate_baskets", "mine_patterns"} & set(rules)


def test_an_attack_edit_runs_its_studies_again_and_a_claim_edit_no_study(quick):
    with quick.edited("pac/attacks/reorder_indicator.py"):
        rules, _ = quick.planned()
    assert (rules["run_study"], rules["collect_runs"], rules["plot_figure"]) == (4, 2, 4)
    with quick.edited("workflow/claims.yaml", "below: 0.05", "below: 0.5"):
        assert quick.planned()[0] == {"judge_claims": 1, "summarise_run": 1, "all": 1}


@pytest.mark.parametrize("name", ["nowhere:attack", "json.py:attack"])
def test_a_mistyped_module_is_refused_though_old_results_are_there(quick, name):
    with quick.edited("workflow/studies/attack.yaml", "reorder-indicator", f"'{name}'"):
        output = quick.run("scale=quick", fails=True)
    assert f"cannot load the attack '{name}': ModuleNotFoundError" in output
    assert "Traceback" not in output


def test_a_config_typo_is_refused(quick):
    assert "did you mean 'scale'?" in quick.run(
        "scael=quick", "download={enabled: false}", fails=True
    )


def test_the_real_data_can_be_required(uci, tmp_path):
    uci.faults["api"] = ["502"]
    download = f"download={{urls: {{online-retail: '{uci.url}'}}, attempts: 1}}"
    output = Project(tmp_path).run(*TINY, download, "require_real_data=true", fails=True)
    assert "Online Retail is not in data/raw, and the download failed" in output
    assert "502" in output
    assert not list(tmp_path.glob("figures/**/*.*"))


@pytest.mark.extended
def test_the_real_data_is_used_as_soon_as_it_can_be_had(uci, real_copy, tmp_path):
    if not real_copy.name.endswith(".csv.gz"):
        pytest.skip("the mock server needs the real data as a gzipped CSV file")
    project, config = (
        Project(tmp_path),
        (*TINY, f"download={{urls: {{online-retail: '{uci.url}'}}, attempts: 1}}"),
    )
    project.keep_one_small_study()
    uci.csv, uci.faults["data"] = gzip.decompress(real_copy.read_bytes()), ["cut off", "502"]
    figures = tmp_path / "figures/tiny"

    assert project.run(*config, options=REPORT).count("USING GENERATED BASKETS") == 2
    assert [path.name for path in figures.iterdir()] == ["generated-baskets"]
    assert not list((tmp_path / "data/cache").iterdir())

    again = project.run(*config)
    assert again.count("USING GENERATED BASKETS") == 2
    assert set(re.findall(r"\(Rule: (\w+)\)", again)) <= {"download_data", "all"}

    assert "GENERATED" not in project.run(*config, options=REPORT)
    assert set(pd.read_csv(figures / "small.csv")["dataset"]) == {"online-retail"}

    assert "Nothing to be done" in project.run(*config)
    assert uci.requests == ["api", "data"] * 3
