"""The examples in the docs run, and their links lead somewhere."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from quotes import has_table, reference, unquoted

from pac import Policy, protect
from pac.benchmarks.claims.decision_rule import WORST_FIRST
from pac.benchmarks.flink.verdict import faults, read_counts, totals
from pac.reports.pages import interval_text
from pac.study.parameters import check_names
from pac.study.spec import Study

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "data/README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    found = [
        pytest.param(b, id=page.name) for page in PAGES for b in pattern.findall(page.read_text())
    ]
    assert found
    return found


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_hold_their_own_assertions(code):
    exec(code, {})


@pytest.mark.parametrize("text", blocks("yaml"))
def test_policies_and_studies_load(text):
    Path("file.yaml").write_text(text)
    if "mechanisms:" in text:
        study = Study.load("file.yaml")
        check_names(study)
        assert study.datasets
    else:
        assert Policy.load("file.yaml").private


@pytest.mark.parametrize("session", blocks("console"))
def test_commands_print_what_is_shown(cli, session):
    for step in session.split("$ ")[1:]:
        command, _, shown = step.partition("\n")
        status, out, err = cli(*shlex.split(command)[1:])
        assert (status, err + out) == (0, shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    links = re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]*)#?([^)"]*)', page.read_text())
    targets = [(page.parent / file if file else page, anchor) for file, anchor in links]
    assert [file for file, _ in targets if not file.exists()] == []
    assert [anchor for file, anchor in targets if anchor and anchor not in anchors(file)] == []


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_source_files_that_a_page_names_exist(page):
    paths = re.findall(r"`((?:pac|baselines|tests|workflow)/[\w./]*)`", page.read_text())
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_architecture_page_lists_the_layers_in_their_order():
    tree = (ROOT / "docs/architecture.md").read_text().split("\npac/\n")[1].split("\nbaselines/")[0]
    listed = re.findall(r"^  (\w+)", tree, re.MULTILINE)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    layers = project["tool"]["importlinter"]["contracts"][0]["layers"]
    depth = {name: n for n, layer in enumerate(layers) for name in layer.split(" | ")}
    assert sorted(listed) == sorted(depth)
    assert listed == sorted(listed, key=depth.get, reverse=True)


def results_table():
    """The rows of the table in docs/results.md, from the reference figures' numbers."""
    values, leads = (
        pd.read_csv(ROOT / f"figures/reference/fig10f-{name}.csv")
        .query("epsilon in (20, 800) and measure == 'utility'")
        .set_index(["mechanism", "epsilon"])
        for name in ("baselines", "differences")
    )
    for (name, epsilon), row in values.iterrows():
        shifts = name.startswith(("reorder", "optimal"))
        if shifts or epsilon == 20:
            lead = leads.loc[name, epsilon] if (name, epsilon) in leads.index else None
            spans = [
                "" if part is None else interval_text(*part[["mean", "low", "high"]], places=3)
                for part in (row, lead)
            ]
            cells = f"`{name}`", f"{epsilon:g}" if shifts else "any", *spans
            yield f"| {' | '.join(cells)} | {row['withheld']:.1f} |\n"


def test_the_results_page_quotes_the_reference_numbers():
    assert "".join(results_table()) in (ROOT / "docs/results.md").read_text()


def test_the_readmes_example_is_what_the_papers_method_does():
    block = re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    log, private, public, release = (line[10:].split(", ") for line in block.splitlines())
    patterns = {"private": private, "public": public}
    policy = {kind: {kind: f"SEQ({', '.join(types)})"} for kind, types in patterns.items()}
    policy |= {"epsilon": 8, "causal": [["glucose high", "insulin"]]}
    table = pd.DataFrame({"type": log, "time": range(0, 50, 10)})
    assert protect(table, policy, mechanism="reorder-graph").events["type"].tolist() == release


def test_the_readme_quotes_the_privacy_headline():
    rows = pd.read_csv(ROOT / "results/reference/privacy/headline.csv").query("workload == 'all'")
    paper, ours = rows.set_index("mechanism").loc[["reorder-graph", "stealth"]].itertuples()
    page = " ".join((ROOT / "README.md").read_text().split())
    assert f"finds {paper.pooled_tpr_at_1:.0%} of all the matches" in page
    assert f"hides, and {paper.worst_tpr_at_1:.0%} on the worst" in page
    assert f"finds {ours.pooled_tpr_at_1:.0%}, and {ours.worst_tpr_at_1:.0%} on the worst" in page
    assert f"alone give away {ours.pooled_tpr_at_1_baseline:.0%}" in page


def test_the_flink_page_quotes_the_reference_counts():
    folder = ROOT / "results/reference/flink"
    counts = read_counts(folder / "counts.csv")
    assert list(faults(counts)) == []
    sums = totals(counts)
    assert sums.equals(read_counts(folder / "totals.csv"))
    phrases = [
        f"in {sums['stream'].nunique() - 1} releases",
        "finds {} and {} private".format(*sums.query("stream == 'input'")["private"]),
        f"all {len(counts):,} counts equal ours",
    ]
    assert unquoted("docs/flink.md", phrases) == []


def verdicts(name):
    return pd.read_csv(ROOT / "results/reference" / name, dtype={"claim": str})


@pytest.mark.parametrize("name", ["README.md", "docs/results.md"])
def test_the_pages_give_the_reference_verdicts_and_the_seeds_that_they_need(name):
    page, claims = (ROOT / name).read_text(), verdicts("claims.csv")
    for claim, cases in claims[claims["tally"]].groupby("claim"):
        (cell,) = re.findall(rf"^\| {claim}(?:\. | \| )\w[^|]*\| ([^|]*)", page, re.MULTILINE)
        assert cell.startswith(min(cases["verdict"], key=WORST_FIRST.index))
        assert all(f"about {seeds:,.0f} seeds" in cell for seeds in cases["seeds_needed"].dropna())


def test_the_results_page_gives_the_readings_outside_the_tally():
    page, claims = (ROOT / "docs/results.md").read_text(), verdicts("claims.csv")
    for claim, cases in claims[~claims["tally"]].groupby("claim"):
        (cell,) = re.findall(rf"^\| {claim}\. .*\|([^|]*)\|$", page, re.MULTILINE)
        assert set(re.findall("|".join(WORST_FIRST), cell)) == set(cases["verdict"])
        assert all(f"about {seeds:,.0f} seeds" in cell for seeds in cases["seeds_needed"].dropna())


def test_the_papers_solver_gives_the_same_verdicts():
    highs, glpk = (verdicts(name).query("tally") for name in ("checks.csv", "glpk/checks.csv"))
    shared = ["measure", "verdict"]
    same_claims = highs.query("claim in ('2', '4')")
    assert same_claims[shared].to_numpy().tolist() == glpk[shared].to_numpy().tolist()


def scaling_table():
    for row in pd.read_csv(
        ROOT / "results/reference/scaling.csv", keep_default_na=False
    ).itertuples():
        if row.shape.startswith("live"):
            continue
        costs = row.seconds, row.seconds_ratio, f"{row.megabytes:,}", row.megabytes_ratio
        yield f"| {row.shape} | {row.rows:,} | {' | '.join(map(str, costs))} |\n"


def test_the_results_page_quotes_the_reference_scaling():
    assert "".join(scaling_table()) in (ROOT / "docs/results.md").read_text()


def benchmark_table(name):
    def shown(cell):
        return f"{cell:,}".removesuffix(".0") if isinstance(cell, int | float) else cell

    rows = pd.read_csv(ROOT / f"results/reference/{name}.csv").itertuples(index=False)
    return "".join(f"| {' | '.join(map(shown, row))} |\n" for row in rows)


def test_the_page_on_optimal_quotes_the_reference_speed():
    assert f"---|\n{benchmark_table('speed/targets')}\n" in (ROOT / "docs/optimal.md").read_text()
    medians = reference("speed/windows").set_index("mechanism")["p50"]
    phrase = f"`optimal` is {medians['reorder-ilp'] / medians['optimal']:.0f} times as fast"
    assert unquoted("docs/optimal.md", [phrase]) == []


def test_the_page_on_speed_quotes_the_reference_targets():
    rows = "".join(benchmark_table(f"speed/{name}/targets") for name in ("commands", "figures"))
    assert f"---|\n{rows}\n" in (ROOT / "docs/speed.md").read_text()


def optimality_on_logs():
    runs = reference("optimality/logs")
    assert not runs["withheld"].any()
    whole, windowed = (runs[runs["delay"] == delay].itertuples() for delay in ("all", "100%"))
    for run, default in zip(whole, windowed, strict=True):
        counts = (f"{count:,}" for count in (run.conflicts, run.proved))
        scores = run.qos, run.qos_bound, default.qos, run.qos_suppress_window
        yield run.log, run.within, *counts, *(f"{score:.4f}" for score in scores)


def test_the_page_on_optimal_quotes_the_reference_quality():
    assert has_table("docs/optimal.md", optimality_on_logs())
    seeds = reference("optimality/invoices")
    phrases = [
        f"proves {seeds['proved'].sum():,} of the {seeds['conflicted'].sum():,} invoices",
        f"within {(seeds['qos_bound'] - seeds['qos']).max():.4f} of the bound",
    ]
    assert unquoted("docs/optimal.md", phrases) == []


def test_the_page_on_live_streams_quotes_the_reference_speeds():
    assert f"---|\n{benchmark_table('live/throughput')}\n" in (ROOT / "docs/live.md").read_text()


def test_the_page_on_live_streams_quotes_the_reference_memory():
    runs = pd.read_csv(ROOT / "results/reference/scaling.csv").query("shape == 'live, many keys'")
    rows = (f"| {r.rows:,} | {r.rows // 100:,} | {r.megabytes} |\n" for r in runs.itertuples())
    assert f"---|\n{''.join(rows)}\n" in (ROOT / "docs/live.md").read_text()
