"""A user's study through the whole workflow, on one machine and through a cluster's executor."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from project import ROOT, Project, tutorial_steps

pytestmark = pytest.mark.slow

CONFIG = "study=mine/ward.yaml"
FILES = {
    "ward.yaml": """
datasets: [{file: log.csv, policy: policy.yaml}]
mechanisms: [suppress-window, moody:build]
grid:
  mood: [fine, cheat, stuck]
seeds: 1
time_limit: 8s
measures: [counting:share_kept]
table: {measures: [qos, share_kept], labels: {suppress-window: Careful}}
""",
    "counting.py": """
import pac

@pac.measure(label="Share kept", higher_is_better=True)
def share_kept(run):
    return len(run.release) / len(run.input)
""",
    "moody.py": """
import pac
from manners import answer

@pac.mechanism()
def build(policy, history, *, mood: str):
    return lambda step: answer(step, mood)
""",
    "manners.py": """
import time
import pac

def answer(step, mood):
    while mood == "stuck":
        time.sleep(1)
    if mood == "cheat":
        return pac.Edit(at={step.open[0].id: step.open[0].time + 10**6})
    if mood == "rude":
        raise ValueError("<script>=1")
    return pac.Edit(status="budget")
""",
}


def with_study(folder):
    project = Project(folder)
    (folder / "mine").mkdir()
    for name, text in FILES.items():
        (folder / "mine" / name).write_text(text)
    shutil.copy(ROOT / "examples/events.csv", folder / "mine/log.csv")
    shutil.copy(ROOT / "examples/policy.yaml", folder / "mine")
    return project


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    project = with_study(tmp_path_factory.mktemp("ward"))
    project.output = project.run(CONFIG)
    return project


def test_it_writes_its_own_folders_and_nothing_of_the_papers(ward):
    assert {path.name for path in ward.folder.glob("results/*")} == {"ward", "code"}
    assert {path.name for path in ward.folder.glob("figures/*/*")} == {
        f"log-mood.{end}" for end in ("pdf", "png", "csv")
    }
    assert ward.output.endswith((ward.folder / "results/ward/summary.txt").read_text())
    page = (ward.folder / "results/ward/report.html").read_text()
    assert all(words in page for words in ("data:image/png", "Paired differences", "1 timeout"))


def test_a_measure_of_its_own_reaches_the_tables_and_the_figure(ward):
    results = ward.folder / "results/ward"
    runs = pd.read_csv(results / "runs.csv").dropna(subset="qos")
    assert list(runs["share_kept"]) == pytest.approx(list(runs["released"] / runs["events"]))
    assert "share_kept" in set(pd.read_csv(ward.folder / "figures/ward/log-mood.csv")["measure"])
    assert "share_kept" in ward.output
    assert all(text in (results / "means.tex").read_text() for text in ("Share kept", "Careful"))
    lost = pd.read_csv(results / "patterns.csv").groupby(["mechanism", "mood"], sort=False)["lost"]
    assert list(lost.sum()) == list(runs["false_negatives"])


def test_a_run_that_goes_wrong_is_a_row_beside_the_means(ward):
    runs = pd.read_csv(ward.folder / "results/ward/runs.csv")
    assert runs["status"].tolist() == ["ok"] * 3 + ["budget", "failed", "timeout"]
    assert "epsilon" in runs["error"][4]
    assert runs["exposed"].dropna().tolist() == [0] * 4
    means = pd.read_csv(ward.folder / "results/ward/means.csv").query("measure == 'qos'")
    counts = means[["seeds", "runs_budget", "runs_failed", "runs_timeout"]].to_numpy()[3:].tolist()
    assert counts == [[1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    assert "2 of 6 runs have no result" in ward.output


@pytest.mark.parametrize(
    ("edit", "runs", "mechanisms"),
    [
        (("ward.yaml", "fine,", "fine, new,"), 1, {"moody-build"}),
        (("ward.yaml", "seeds: 1", "seeds: 2"), 4, {"moody-build", "suppress-window"}),
        (("ward.yaml", "8s", "1h"), 0, set()),
        (("ward.yaml", "Careful", "Wary"), 0, set()),
        (("counting.py",), 4, {"moody-build", "suppress-window"}),
        (("manners.py",), 3, {"moody-build"}),
        (("policy.yaml",), 4, {"moody-build", "suppress-window"}),
        (("log.csv", "sugar", "sport"), 4, {"moody-build", "suppress-window"}),
    ],
)
def test_an_edit_runs_what_it_affects_and_no_more(ward, edit, runs, mechanisms):
    with ward.edited(f"mine/{edit[0]}", *edit[1:]):
        rules, planned = ward.planned(CONFIG)
    assert (rules["run_study"], planned) == (runs, mechanisms)


def test_changing_a_figure_repeats_no_run(ward):
    figures = "figures: {log-mood: {x: qos, y: dropped, labels: {qos: Kept}, width: 8.5cm}}"
    with ward.edited("mine/ward.yaml", "seeds: 1", f"seeds: 1\n{figures}"):
        rules, _ = ward.planned(CONFIG)
    assert rules["plot_figure"] == 1
    assert (rules["prepare_data"], rules["run_study"], rules["collect_runs"]) == (0, 0, 0)


@pytest.mark.extended
def test_a_cluster_gives_the_same_tables(ward, tmp_path):
    cluster = with_study(tmp_path)
    # It keeps what each job asks for, and starts it as a queue would: later, and on its own.
    submit = "echo {rule} {threads} {resources.mem_mb} {resources.runtime} >> asked; ./queue"
    (tmp_path / "queue").write_text('#!/bin/sh\nnohup sh "$1" >> queue.log 2>&1 &\necho $!\n')
    (tmp_path / "queue").chmod(0o755)
    options = ["--executor", "cluster-generic", "--cluster-generic-submit-cmd", submit]
    cluster.run(CONFIG, options=[*options, "--jobs", "4", "--seconds-between-status-checks", "1"])
    asked = [line.split() for line in (tmp_path / "asked").read_text().splitlines()]
    assert [rule for rule, *_ in asked].count("run_study") == 4
    assert all(int(amount) > 0 for _, *amounts in asked for amount in amounts)
    tables = [*ward.folder.glob("results/ward/*.csv"), *ward.folder.glob("figures/ward/*.csv")]
    assert len(tables) == 5
    for table in tables:
        assert (tmp_path / table.relative_to(ward.folder)).read_bytes() == table.read_bytes()


def test_pac_study_and_snakemake_go_on_from_each_other(ward, tmp_path):
    project = with_study(tmp_path)

    def pac_study():
        command = [Path(sys.executable).with_name("pac"), "study", "mine/ward.yaml"]
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    assert "4 of 4 runs done, 2 failed" in pac_study().stderr
    tables = [*ward.folder.glob("results/ward/*.csv"), *ward.folder.glob("figures/ward/*.csv")]
    assert tables
    for table in tables:
        assert (tmp_path / table.relative_to(ward.folder)).read_bytes() == table.read_bytes()
    with project.edited("mine/ward.yaml", "fine,", "fine, new,"):
        assert project.run(CONFIG).count("(Rule: run_study)") == 1
        again = pac_study()
        assert (again.returncode, again.stderr) == (0, "")
        assert "new" in again.stdout


def test_a_dry_run_counts_the_failed_runs_and_forgets_none(ward):
    before = sorted(ward.folder.glob("results/**/*"))
    rules, _ = ward.planned(CONFIG, "retry=true")
    assert (rules["run_study"], rules["collect_runs"], rules["prepare_data"]) == (2, 1, 0)
    assert sorted(ward.folder.glob("results/**/*")) == before


@pytest.mark.parametrize("option", ["--summary", "--touch"])
def test_a_command_that_runs_no_job_forgets_no_failure(ward, option):
    def results():
        return {path: path.read_bytes() for path in ward.folder.glob("results/ward/**/*.*")}

    before = results()
    ward.run(CONFIG, "retry=true", options=[option])
    assert results() == before


def test_only_failed_runs_are_tried_again_and_their_words_stay_text(ward):
    with ward.edited("mine/ward.yaml", "cheat, stuck", "cheat, rude"):
        output = ward.run(CONFIG, "retry=true")
    assert output.count("(Rule: run_study)") == 2
    assert "ValueError: &lt;script&gt;=1" in (ward.folder / "results/ward/report.html").read_text()


def test_a_large_grid_is_planned(tmp_path):
    project = Project(tmp_path)
    values = list(range(1, 21))
    (tmp_path / "large.yaml").write_text(
        "datasets: [synthetic]\nmechanisms: [optimal, reorder-graph]\nseeds: 10\n"
        f"grid: {{epsilon: {values}, sigma: {values[:5]}}}\n"
    )
    rules, _ = project.planned("study=large.yaml")
    assert (rules["run_study"], rules["prepare_data"]) == (2_000, 5)


@pytest.mark.extended
def test_a_real_log_is_downloaded_when_a_study_needs_it(uci, tmp_path):
    copy = ROOT / "../shared/data/sepsis/sepsis.xes.gz"
    if not (copy := next(filter(Path.exists, [ROOT / "data/raw/sepsis" / copy.name, copy]), None)):
        pytest.skip("there is no copy of the sepsis log here")
    project, uci.csv, uci.faults["data"] = Project(tmp_path), copy.read_bytes(), ["502"]
    (tmp_path / "s.yaml").write_text("{datasets: sepsis, mechanisms: gate-only, seeds: 1}")
    config = "study=s.yaml", f"download={{urls: {{sepsis: '{uci.address}/log'}}, attempts: 1}}"
    assert "the download failed (the server answered 502" in project.run(*config, fails=True)
    project.run(*config)
    assert pd.read_csv(tmp_path / "results/s/runs.csv")["events"].tolist() == [15_214]
    assert uci.requests == ["data"] * 2


def test_the_tutorial_ends_with_a_place_on_the_leaderboard(tmp_path):
    """With no real data here, on the synthetic stream alone, and on its first two seeds."""
    Project(tmp_path)
    shutil.copytree(ROOT / "results/reference", tmp_path / "results/reference")
    config = tmp_path / "workflow/config.yaml"
    config.write_text(config.read_text().replace("enabled: true", "enabled: false"))
    study = tmp_path / "workflow/leaderboard.yaml"
    without_ward = re.sub(r"  - use: hygiene\n.*\n", "", study.read_text())
    study.write_text(re.sub(r"seeds: \[101, 102.*", "seeds: [101, 102]", without_ward))
    published = tmp_path / "results/reference/leaderboard/runs.csv"
    runs = pd.read_csv(published, dtype=str).query("seed in ['101', '102']")
    runs.to_csv(published, index=False)
    steps = "pac study --init\n", tutorial_steps()[-1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", "".join(steps)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Left out for want of a copy: online-retail, diabetes, sepsis" in done.stdout
    ranking = pd.read_csv(tmp_path / "results/leaderboard/leaderboard.csv")
    mine = ranking[ranking["mechanism"] == "my_method:build"].set_index("measure")
    assert ranking["mechanism"].nunique() == runs["mechanism"].nunique() + 1
    assert (mine["mean"]["exposed"], mine["runs_ok"]["qos"], mine["rank"].count()) == (0, 2, 7)
