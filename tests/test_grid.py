"""A study's file expands to the right jobs, and its mistakes are refused before any job runs."""

import json
import re
import shutil
from dataclasses import replace
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import yaml

import pac
from pac import registry
from pac.pipeline import params
from pac.pipeline.targets import Targets
from pac.reports.plots.canvas import save
from pac.reports.plots.numbers import Plot
from pac.reports.plots.sweep import draw_sweep
from pac.reports.runs_table import collect_runs
from pac.study.figure_spec import Figure
from pac.study.isolation import describe
from pac.study.measures import MEASURES
from pac.study.preparation import prepare
from pac.study.runner import Run, Runner
from pac.study.settings import RunSettings, workload
from pac.study.statistics import means

pytestmark = pytest.mark.thorough

ROOT = Path(__file__).parents[1]
CONFIG = yaml.safe_load((ROOT / "workflow/config.yaml").read_text())
STUDY = {"datasets": ["synthetic"], "mechanisms": ["gate-only"], "grid": {"epsilon": [1, 2]}}
FIGURE = {"title": "Utility", "x": "epsilon", "y": ["utility"]}
OWN = {"file": "examples/events.csv", "policy": "examples/policy.yaml"}


@pac.mechanism()
class Tuned:
    def __init__(self, policy, history, *, window: int = 1, dropped: int = 0, rate=0.5):
        self.given = window, rate

    def __call__(self, step):
        return pac.Edit(status="gave-up")


@pac.attack()
def picky(knowledge, *, level: float = 0.0):
    return lambda release, windows, pattern: [level] * len(windows)


@pac.dataset()
def seeded(*, seed: int, size: int = 30):
    types = ["A", "B", "C"] * size
    return pd.DataFrame({"type": types, "time": range(seed, seed + len(types))})


@pytest.fixture
def plan(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def make(file="my.yaml", **change):
        Path(file).write_text(yaml.safe_dump(STUDY | change, sort_keys=False))
        made = Targets(CONFIG | {"study": file}, ROOT)
        made.check()
        return made

    return make


@pytest.fixture
def grid(plan):
    return lambda **change: plan(**change).catalog.grid("my")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mechanism": ["optimal"]}, "did you mean 'mechanisms'?"),
        ({"grid": {"epsilom": [1]}}, "grid: unknown setting 'epsilom'; did you mean 'epsilon'?"),
        ({"settings": {"sigm": 1}}, "did you mean 'sigma'?"),
        ({"mechanisms": ["pattern-dp"], "grid": {"budgt": [1]}}, "did you mean 'budget'?"),
        ({"mechanisms": ["pattern-dp"], "grid": {"budget": ["lots"]}}, "pattern-dp: budget=lots"),
        ({"grid": {"sigma": [-1]}}, "sigma=-1: Input should be greater than or equal to 0"),
        ({"grid": {"scenario": ["wrost"]}}, "did you mean 'worst'?"),
        ({"grid": {"epsilon": [1, 1.0]}}, "1 appears twice"),
        ({"grid": {"epsilon": []}}, "grid.epsilon"),
        ({"grid": {"delay": ["soon"]}}, "not a delay"),
        ({"grid": {"seed": [1, 2]}}, "`seeds` is a key of the study itself"),
        ({"grid": {"epsilon": ["1h"]}}, "synthetic: epsilon: times are plain"),
        ({"datasets": ["sepsis"]}, "sepsis: epsilon: times are dates"),
        ({"datasets": [OWN], "mechanisms": ["optimal"]}, "events: epsilon: times are dates"),
        ({"datasets": [OWN], "grid": {"private": [2]}}, "more than the policy's 1"),
        ({"datasets": ["sepsus"]}, "did you mean 'sepsis'?"),
        ({"datasets": ["events.csv"]}, "there is no file events.csv"),
        ({"datasets": [OWN | {"policy": "examples/study.yaml"}]}, "study.yaml: unknown key"),
        ({"datasets": [OWN | {"use": "sepsis"}]}, "give either"),
        ({"datasets": [{"use": "sepsis", "policy": "p.yaml"}]}, "`policy` goes with `file`"),
        ({"datasets": [OWN | {"polcy": "p"}]}, "did you mean 'policy'?"),
        ({"mechanisms": ["gate-onyl"]}, "did you mean 'gate-only'?"),
        ({"mechanisms": ["test_grid:Tunde"]}, "did you mean 'Tuned'?"),
        ({"mechanisms": ["test_grid:picky"]}, "is no mechanism"),
        ({"mechanisms": ["optimal", "optimal"]}, "give each entry a `name`"),
        ({"mechanisms": [{"use": "optimal", "params": {"efort": 2}}]}, "did you mean 'effort'?"),
        ({"mechanisms": ["optimal"], "settings": {"solver": "higs"}}, "did you mean 'highs'?"),
        ({"mechanisms": ["stealth"], "grid": {"spare": [0, 2]}}, "spare=2: Input should be less"),
        ({"mechanisms": ["test_grid:Tuned"], "grid": {"dropped": [1]}}, "test_grid:Tuned.dropped"),
        ({"baseline": "gate-onl"}, "did you mean 'gate-only'?"),
        ({"attacks": ["reorder-indicater"]}, "did you mean 'reorder-indicator'?"),
        ({"settings": {"hop": 5}}, "needs a window"),
        ({"settings": {"epsilon": 5}}, "in both"),
        ({"seeds": "many"}, "give their number"),
        ({"seeds": [1, 1]}, "appears twice"),
        ({"time_limit": 60}, "with a unit"),
        ({"name": "reference"}, "results/reference/ is the workflow's own"),
        ({"name": "../up"}, "name: a name may have only letters"),
        ({"file": "epsilon.yaml"}, "add a line such as `name: my-epsilon`"),
        ({"figures": {"f": FIGURE | {"x": "delay"}}}, "unknown grid axis 'delay'"),
        ({"figures": {"f": FIGURE | {"y": ["qso"]}}}, "did you mean 'qos'?"),
        ({"figures": {"f": FIGURE | {"against": {"mechanism": "optimal"}}}}, "unknown mechanism"),
        ({"figures": {"f": FIGURE | {"against": {"epsilon": 3}}}}, "unknown epsilon '3'"),
        ({"grid": {"epsilon": [1], "public": [1, 2]}, "figures": {"f": FIGURE}}, "public varies"),
        ({"figures": {"f": FIGURE | {"y": ["recall"]}}}, "figures.f: recall needs"),
        ({"figures": {"f": FIGURE | {"only": {"delay": "0"}}}}, "unknown axis 'delay'"),
    ],
)
def test_a_mistake_is_refused(plan, change, message):
    with pytest.raises(pac.InputError, match=re.escape(message)):
        plan(**change)


def test_a_module_that_does_not_import_is_refused(plan):
    Path("half_written.py").write_text("def build(:\n")
    with pytest.raises(pac.InputError, match=r"cannot load the mechanism .*SyntaxError"):
        plan(mechanisms=["half_written:build"])


def test_a_larger_study_keeps_the_jobs_that_it_had(grid):
    small = grid(mechanisms=["optimal"], grid={"epsilon": [1, 2], "sigma": [9]}, seeds=2).jobs
    large = grid(
        mechanisms=["stealth", "optimal"], grid={"sigma": [8, 9], "epsilon": [3, 2.0, 1]}, seeds=3
    ).jobs
    assert (len(small), len(large)) == (4, 36)
    assert {name: large[name] for name in small} == small


def test_settings_that_do_not_affect_a_mechanism_share_one_run(grid):
    axes = {"epsilon": [1, 2], "delay": ["0", "50%"], "budget": [1, 2, 3]}
    made = grid(mechanisms=["optimal", "suppress-hybrid", "pattern-dp"], grid=axes, seeds=1)
    assert len(made.cells) == 3 * 12
    folders = pd.Series([name.split("/")[1] for name in made.jobs]).value_counts()
    assert dict(folders) == {"optimal": 4, "suppress-hybrid": 1, "pattern-dp": 6}


def test_the_ceiling_has_no_delay_and_a_deniable_mechanism_no_gate(grid):
    made = grid(mechanisms=["optimal", "stealth", "pattern-dp"], ceiling="optimal")
    found = {c.run.mechanism: (c.run.point.delay, c.run.point.unresolved) for c in made.cells}
    assert found == {
        "optimal": ("all", "drop"),
        "stealth": ("100%", "drop"),
        "pattern-dp": ("100%", "reveal"),
    }


def test_each_parameter_reaches_its_owner(grid):
    tuned = {"use": "test_grid:Tuned", "name": "mine"}
    made = grid(
        datasets=["test_grid:seeded", {"use": "synthetic", "grid": {"mu": [5]}}],
        mechanisms=[tuned, tuned | {"name": "fixed", "params": {"rate": 1}}],
        attacks=["test_grid:picky"],
        at_threshold=True,
        settings={"window": 10, "mine.window": 7, "level": 0.9},
        grid={"size": [20], "rate": [0.25]},
        seeds=[4],
    )
    first, fixed, other, _ = made.cells
    assert (first.run.params, fixed.run.params) == ({"rate": "0.25", "window": "7"}, {"rate": "1"})
    assert (first.run.point.window, first.source.params) == (10, {"seed": 4, "size": "20"})
    assert (other.source.params["mu"], "size" in other.labels) == ("5", False)
    assert Tuned(pac.TickPolicy(private=()), None, **first.run.params).given == (7, 0.25)
    data = prepare(first.source.plugin, first.source.params)
    assert (len(data.events), data.events["time"].min()) == (60, 4)
    (row,) = Runner(data).measure(first.run)
    assert row["accused"] == row["cases"] > 0


@pytest.mark.parametrize("mechanism", ["reorder-graph", "stealth", "suppress-type"])
def test_a_run_on_a_users_file_scores_as_protect_does(grid, mechanism):
    made = grid(datasets=[OWN], mechanisms=[mechanism], grid={"epsilon": ["5min", "1h"]}, seeds=[3])
    for labels, dataset, run, _ in made.cells:
        (row,) = Runner(prepare(dataset.plugin, dataset.params)).measure(run)
        options = {"mechanism": mechanism, "epsilon": labels["epsilon"], "seed": 3}
        release = pac.protect(pac.read(OWN["file"]), OWN["policy"], **options)
        assert (row["qos"], row["shifted"], row["released"]) == (
            release.score.qos,
            release.changes.shifted,
            len(release.events),
        )


def test_mined_patterns_keep_their_bound_and_are_drawn_by_the_seed(grid, tmp_path):
    entry = {"file": OWN["file"], "mine": {"top": 3, "within": "2h"}}
    source = grid(datasets=[entry], grid={}).cells[0].source
    prepare(source.plugin, source.params).save(tmp_path / "data.parquet")
    data = pac.datasets.prepared.Prepared.load(tmp_path / "data.parquet")
    listed = pac.mine(pac.read(OWN["file"]), top=3, within="2h").sequences["pattern"]
    policies = [workload(data, seed, RunSettings()) for seed in range(4)]
    for policy in policies:
        patterns = policy.private + policy.public
        assert {f"SEQ({', '.join(p.types)})" for p in patterns} == set(listed)
        assert {p.within for p in patterns} == {120}
        assert (len(policy.private), policy.epsilon > 0) == (1, True)
    assert len({policy.private for policy in policies}) > 1


def test_a_policys_own_settings_hold_until_a_study_sets_them(grid):
    source = grid(datasets=[OWN], grid={}).cells[0].source
    data = prepare(source.plugin, source.params)
    own = pac.Policy.load(OWN["policy"]).in_ticks(data.clock)
    assert workload(data, 5, RunSettings()) == own
    settings = RunSettings(public=1, criticality=0.5, within="1h", window=4, window_by="events")
    changed = workload(data, 5, settings)
    assert (len(changed.public), changed.private[0].criticality) == (1, 0.5)
    assert (changed.private[0].within, changed.window.by, changed.causal) == (
        60,
        "events",
        own.causal,
    )


def test_a_sample_is_the_seeds_and_grows_with_the_share():
    data = prepare("synthetic-dense", {"seed": 0, "events": 25_000})
    half, fifth, other = (
        {*data.sample(*draw).events["key"]} for draw in ((1, 0.5), (1, 0.2), (2, 0.5))
    )
    assert (len(half), len(fifth)) == (5, 2)
    assert fifth < half != other


def test_a_mechanism_that_shifts_needs_an_epsilon():
    table = pd.DataFrame({"key": "", "type": ["A", "B"], "time": [1, 2]})
    with pytest.raises(pac.InputError, match="needs an epsilon"):
        Runner(pac.datasets.prepared.Prepared(table, [("A", "B")])).measure(
            Run(mechanism="optimal")
        )


def test_figures_are_chosen_from_the_swept_axes(plan):
    axes = {"epsilon": [1, 10, 100], "sigma": [1, 2, 3, 4, 5], "public": [7], "delay": ["0", "all"]}
    sepsis = {"use": "sepsis", "settings": {"epsilon": "1h", "delay": 0}}
    made = plan(datasets=["synthetic", sepsis], mechanisms=["optimal", "gate-only"], grid=axes)
    chosen = {name[3:]: f for name, (study, f) in made.catalog.figures.items() if study == "my"}
    assert {
        name: (f.x, f.panels, f.log_x, f.only.keys() - {"dataset"}) for name, f in chosen.items()
    } == {
        "synthetic-epsilon": ("epsilon", "delay", True, {"sigma"}),
        "synthetic-sigma": ("sigma", "epsilon", False, {"delay"}),
        "synthetic-delay": ("delay", "epsilon", False, {"sigma"}),
        "sepsis-mechanism": ("mechanism", None, False, set()),
    }
    assert {tuple(f.bases) for f in chosen.values()} == {(("mechanism", "optimal"),)}


def test_a_figure_places_durations_by_their_length_and_shows_what_is_missing(plan, tmp_path):
    spans, names = ["2h", "30min", "1h"], ["optimal", "gate-only"]
    figure = plan(datasets=[OWN], mechanisms=names, grid={"epsilon": spans}).catalog.figure(
        "my/events-epsilon"
    )
    runs = pd.DataFrame(product(names, spans, range(2)), columns=["mechanism", "epsilon", "seed"])
    runs = runs.assign(dataset="events", status="ok", qos=0.5, exposed=0, withheld=1, events=14)
    runs.loc[0, ["status", "qos"]] = "timeout", None
    plot = Plot.of(runs, figure)
    canvas = draw_sweep(plot)
    save(lambda: canvas, [tmp_path / "figure.png"])
    assert list(canvas.axes[0].lines[0].get_xdata()) == [1800, 3600, 7200]
    assert [text.xy[0] for text in canvas.axes[0].texts] == [7200]
    assert "nothing exposed" in canvas.get_suptitle()
    assert "at the foot: 1" in canvas.get_suptitle()
    assert plot.numbers.query("measure == 'qos' and against == ''")["runs_missing"].sum() == 1


def every_parameter():
    kinds = registry.mechanisms, registry.attacks, registry.datasets
    named = (kind.load(name).parameters.named for kind in kinds for name in kind.installed)
    return sorted({name for each in named for name in each} - {"seed"} | {"failed", "missing"})


@pytest.mark.parametrize("axis", every_parameter())
def test_any_parameter_can_be_an_axis_and_a_value_with_no_result_keeps_its_place(axis):
    runs = pd.DataFrame({"events": 14, axis: [1, 2], "status": ["ok", "failed"], "qos": [1, None]})
    runs = runs.assign(dataset="log", mechanism="optimal", seed=0, exposed=0, withheld=0)
    table = means(runs, [MEASURES["qos"]], ["mechanism", axis])
    assert table[[axis, "runs_failed"]].to_numpy().tolist() == [[1, 0], [2, 1]]
    (axes,) = draw_sweep(Plot.of(runs, Figure(title="", x=axis, y=("qos",)))).axes
    assert axes.get_xlim()[1] > 2
    assert [text.xy[0] for text in axes.texts] == [2]


@pytest.mark.parametrize("at_threshold", [False, True])
def test_an_attack_that_fails_is_named(at_threshold):
    times = list(range(80))
    table = pd.DataFrame(
        {"key": [str(t // 2) for t in times], "type": [*"ABBA"] * 20, "time": times}
    )
    name = f"{__name__}:broken_attack"
    run = Run(mechanism="gate-only", attacks={name: {}}, at_threshold=at_threshold)
    with pytest.raises(KeyError) as raised:
        Runner(pac.datasets.prepared.Prepared(table, [("A", "B")])).measure(run)
    assert describe(raised.value) == f"KeyError: 'oops' (in the attack {name})"


@pac.attack()
def broken_attack(knowledge):
    raise KeyError("oops")


def paper_plan(**changes):
    return Targets(CONFIG | changes, ROOT)


def test_each_claim_rests_on_thirty_seeds_with_data_of_their_own():
    catalog = paper_plan().catalog
    for claim in catalog.claims.claims.values():
        grid = catalog.grid(claim.study)
        assert list(grid.seeds) == list(range(1001, 1031))
        source, run = grid.cells[0].source, grid.cells[0].run
        if source.plugin == "synthetic":
            assert source.params["streams_for"] == list(grid.seeds)
        else:
            assert (source.params["invoices"], run.point.sample) == ("all", 0.02)


def test_a_users_study_keeps_five_seeds_and_the_whole_data(tmp_path):
    study = tmp_path / "mine.yaml"
    study.write_text("datasets: [online-retail, synthetic]\nmechanisms: [gate-only]\n")
    grid = paper_plan(study=str(study)).catalog.grid("mine")
    assert list(grid.seeds) == [0, 1, 2, 3, 4]
    invoices, stream = grid.cells[0], grid.cells[-1]
    assert (invoices.source.params, invoices.run.point.sample) == ({"invoices": 5000}, 1)
    assert stream.source.params["events"] == 100_000
    assert "streams_for" not in stream.source.params


def test_a_scale_that_names_its_sizes_gives_them_to_the_papers_studies():
    grid = paper_plan(scales={"paper": {"invoices": 70, "seeds": 3}}).catalog.grid("epsilon")
    grid_row = grid.cells[0]
    assert (list(grid.seeds), grid_row.run.point.sample) == ([0, 1, 2], 1)
    assert grid_row.source.params == {"invoices": 70}


def test_each_seed_runs_on_its_own_synthetic_stream(tmp_path):
    prepare("synthetic", {"events": 300, "streams_for": [7, 8]}).save(tmp_path / "data.parquet")
    both = pac.datasets.prepared.Prepared.load(tmp_path / "data.parquet")
    for seed in 7, 8:
        alone = prepare("synthetic", {"events": 300, "stream_seed": seed})
        assert both.sample(seed, 1).stream.time.tolist() == alone.stream.time.tolist()
    assert both.fingerprint == replace(both).fingerprint
    with pytest.raises(pac.InputError, match="no stream for the seed 9"):
        both.sample(9, 1)


@pytest.mark.parametrize(("mu", "window"), [(1000, 1000), (4000, 4000), (2.7, 3)])
def test_the_attack_studies_have_windows_as_long_as_the_mean_gap(mu, window):
    config = CONFIG | {"scale": "quick", "synthetic": CONFIG["synthetic"] | {"mu": mu}}
    catalog = Targets(config, ROOT).catalog
    for name in "attack", "attack-glpk", "informed":
        rows = catalog.grid(name).cells
        assert {(row.run.point.window, row.labels["window"]) for row in rows} == {(window, window)}


def test_the_window_mu_follows_a_sweep_and_needs_a_mean_gap(grid):
    rows = grid(settings={"window": "mu"}, grid={"mu": [30, 70]}, seeds=1).cells
    assert [row.run.point.window for row in rows] == [30, 70]
    with pytest.raises(pac.InputError, match="has no mean gap `mu`"):
        grid(datasets=[OWN], settings={"window": "mu"}, grid={})


def test_only_an_axis_that_mixes_durations_and_numbers_gets_number_and_unit_columns(plan):
    datasets = [
        OWN | {"grid": {"epsilon": ["10min", "1.5h"], "within": ["1h"]}},
        {"use": "synthetic", "grid": {"epsilon": [100]}},
    ]
    targets = plan(datasets=datasets, grid={"delay": [0, "50%"]}, seeds=1)
    table = params.runs_table(targets, SimpleNamespace(study="my", data_dir=""))
    job = Path("job.json")
    job.write_text(json.dumps({key: [{"status": "ok"}] for _, key in table["rows"]}))
    collect_runs([job], Path("runs.csv"), Path("provenance.json"), **table, provenance={})
    runs = pd.read_csv("runs.csv").query("delay == '0'").fillna({"epsilon_unit": ""})
    assert list(runs)[-3:] == ["versions", "epsilon_number", "epsilon_unit"]
    assert runs.filter(like="epsilon").to_numpy().tolist() == [
        ["10min", 10, "min"],
        ["1.5h", 1.5, "h"],
        ["100.0", 100, ""],
    ]
