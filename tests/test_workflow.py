"""The whole workflow at the quick scale, in a copy of the project, with no network."""

import gzip
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
FIGURES = [f"fig10{letter}.{end}" for letter in "defh" for end in ("csv", "pdf", "png")]
TINY = "scale=tiny", "scales={tiny: {invoices: 40, seeds: 2, seeds_per_job: 2}}"


class Project:
    """A copy whose sources can be edited, and whose results are nobody's."""

    def __init__(self, folder):
        self.folder = folder
        for name in "pac", "workflow", "profiles":
            shutil.copytree(
                ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
            )
        shutil.copytree(ROOT / "baselines", folder / "pac_baselines")
        for name in "Snakefile", "environment.yml":
            shutil.copy(ROOT / name, folder)

    def start(self, *config, options=()):
        command = [sys.executable, "-m", "snakemake", "--cores", "all", *options, "--config"]
        return subprocess.Popen(
            [*command, "data_dirs=[data/raw]", *config],
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": str(self.folder)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *config, options=(), fails=False):
        with self.start(*config, options=options) as process:
            output = process.communicate()[0]
        assert bool(process.returncode) == fails, output
        return output

    def planned(self):
        """How many jobs of each rule a quick run would start, and the mechanisms that they run."""
        output = self.run("scale=quick", options=["--dry-run"])
        rules = Counter(re.findall(r"^rule (\w+):", output, re.MULTILINE))
        return rules, set(re.findall(r"mechanism=([\w-]+)", output))

    @contextmanager
    def edited(self, name, old="\n", new="\n\n"):
        path = self.folder / name
        text, stat = path.read_text(), path.stat()
        assert old in text
        path.write_text(text.replace(old, new, 1))
        yield
        path.write_text(text)
        os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))

    def keep_one_small_study(self):
        shutil.rmtree(self.folder / "workflow/studies")
        (self.folder / "workflow/studies").mkdir()
        (self.folder / "workflow/studies/small.yaml").write_text(
            "datasets: [online-retail]\nmechanisms: [gate-only]\ngrid: {public: [10, 90]}\n"
            "figures: {small: {title: Small, x: public, y: [qos]}}\n"
        )


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    """A quick run on generated baskets that was killed part of the way, and then run again."""
    project = Project(tmp_path_factory.mktemp("quick"))
    with project.start("scale=quick") as process:
        for line in process.stdout:
            if re.search(r"Finished jobid: \d+ \(Rule: run_study\)", line):
                break
        time.sleep(0.5)
        os.killpg(process.pid, signal.SIGKILL)
    project.survivors = {
        p: p.stat().st_mtime_ns for p in project.folder.glob("results/**/[0-9]*.csv")
    }
    project.output = project.run("scale=quick")
    return project


def test_a_killed_run_resumes(quick):
    assert any(path.stat().st_mtime_ns == written for path, written in quick.survivors.items())
    assert "mine_patterns" not in quick.output


def test_generated_baskets_are_announced_and_filed_apart(quick):
    figures = quick.folder / "figures"
    made = sorted(str(path.relative_to(figures)) for path in figures.rglob("*.*"))
    assert made == [f"quick/generated-baskets/{name}" for name in FIGURES]
    assert not list(quick.folder.glob("[dr]*/**/online-retail"))
    start, _, end = quick.output.split("USING GENERATED BASKETS")
    assert "Finished job" not in start + end
    assert "archive.ics.uci.edu" in end


@pytest.mark.parametrize("study", ["epsilon", "public-patterns", "delay"])
def test_runs_are_tidy_and_expose_nothing_with_the_gate_on(quick, study):
    folder = quick.folder / "results/quick/generated-baskets" / study
    runs, provenance = (
        pd.read_csv(folder / "runs.csv"),
        json.loads((folder / "provenance.json").read_text()),
    )
    assert not runs.duplicated(["mechanism", "seed", *provenance["study"]["grid"]]).any()
    assert set(runs["mechanism"]) == set(provenance["study"]["mechanisms"])
    assert provenance["data_fingerprints"] == {"generated-baskets": runs["data_fingerprint"][0]}
    assert f"pulp=={provenance['versions']['pulp']}" in runs["versions"][0]
    assert runs["private_matches"].min() > 0
    assert runs.query("unresolved == 'drop'")["exposed"].max() == 0
    assert runs.query("mechanism == 'gate-only'")["status_gave_up"].min() > 0
    # Every mechanism gets the same workload.
    stake = runs.assign(stake=runs["tp"] + runs["fn"]).groupby(
        ["seed", *provenance["study"]["grid"]]
    )
    assert stake[["stake", "private_matches"]].nunique().max().max() == 1


def test_a_second_run_does_nothing(quick):
    assert "Nothing to be done" in quick.run("scale=quick")


def test_a_plot_edit_only_plots_again(quick):
    with quick.edited("pac/plots/sweep.py"):
        assert quick.planned() == ({"plot_figure": 4, "all": 1}, set())
    with quick.edited("workflow/studies/delay.yaml", "Figure 10h", "Fig. 10h"):
        assert quick.planned() == ({"plot_figure": 1, "all": 1}, set())


@pytest.mark.parametrize(
    ("source", "mechanisms"),
    [
        ("pac/mechanisms/reorder_graph.py", {"reorder-graph"}),
        ("pac_baselines/type_plan.py", {"suppress-type", "suppress-hybrid"}),
    ],
)
def test_a_mechanism_edit_runs_again_what_it_affects(quick, source, mechanisms):
    with quick.edited(source):
        rules, planned = quick.planned()
    assert planned == mechanisms
    assert set(rules) == {"list_code", "run_study", "collect_runs", "plot_figure", "all"}


def test_a_config_typo_is_refused(quick):
    assert "did you mean 'scale'?" in quick.run(
        "scael=quick", "download={enabled: false}", fails=True
    )


def test_the_real_data_can_be_required(uci, tmp_path):
    uci.faults["api"] = ["502"]
    download = f"download={{url: '{uci.url}', attempts: 1}}"
    output = Project(tmp_path).run(*TINY, download, "require_real_data=true", fails=True)
    assert "Online Retail is not in data/raw, and the download failed" in output
    assert "502" in output
    assert not list(tmp_path.glob("figures/**/*.*"))


def test_the_real_data_is_used_as_soon_as_it_can_be_had(uci, real_copy, tmp_path):
    if not real_copy.name.endswith(".csv.gz"):
        pytest.skip("the mock server needs the real data as a gzipped CSV file")
    project, config = Project(tmp_path), (*TINY, f"download={{url: '{uci.url}', attempts: 1}}")
    project.keep_one_small_study()
    uci.csv, uci.faults["data"] = gzip.decompress(real_copy.read_bytes()), ["cut off", "502"]
    figures = tmp_path / "figures/tiny"

    assert project.run(*config).count("USING GENERATED BASKETS") == 2
    assert [path.name for path in figures.iterdir()] == ["generated-baskets"]
    assert not list((tmp_path / "data/cache").iterdir())

    again = project.run(*config)
    assert again.count("USING GENERATED BASKETS") == 2
    assert set(re.findall(r"\(Rule: (\w+)\)", again)) <= {"download_online_retail", "all"}

    assert "GENERATED" not in project.run(*config)
    assert set(pd.read_csv(figures / "small.csv")["dataset"]) == {"online-retail"}

    assert "Nothing to be done" in project.run(*config)
    assert uci.requests == ["api", "data"] * 3
