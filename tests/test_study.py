"""Studies, their statistics and their figures."""

import re
from itertools import product
from pathlib import Path

import cases
import numpy as np
import pandas as pd
import pytest
import yaml

from pac import InputError
from pac.datasets import synthetic
from pac.datasets.dataset import Dataset
from pac.plots.numbers import plotted_numbers
from pac.plots.sweep import STAMP, draw_sweep, save_sweep
from pac.score import Evaluator
from pac.study import run
from pac.study.config import Config
from pac.study.schema import Figure, Point, Study
from pac.study.sources import source_files

WORKFLOW = Path(__file__).parents[1] / "workflow"
STUDY = {"datasets": ["online-retail"], "mechanisms": ["gate-only"], "grid": {"epsilon": [1, 2]}}
FIGURE = {"title": "Costs $5 or $6", "x": "epsilon", "y": ["utility"]}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scael": "quick"}, "unknown key 'scael'; did you mean 'scale'?"),
        ({"scale": "quik"}, "did you mean 'quick'?"),
        ({"synthetic": {"sigm": 1}}, "synthetic: unknown key 'sigm'; did you mean 'sigma'?"),
        ({"require_real_data": "perhaps"}, "require_real_data"),
    ],
)
def test_a_config_typo_is_refused_with_the_nearest_key(change, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Config.from_dict(yaml.safe_load((WORKFLOW / "config.yaml").read_text()) | change)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"grid": {"epsilom": [1]}}, "did you mean 'epsilon'?"),
        ({"grid": {"epsilon": [1, 1.0]}}, "appears twice"),
        ({"grid": {"delay": ["soon"]}}, "not a delay"),
        ({"mechanisms": ["gate-onyl"]}, "did you mean 'gate-only'?"),
        ({"settings": {"hop": 5}}, "needs a window"),
        ({"figures": {"f": FIGURE | {"x": "delay"}}}, "unknown grid axis 'delay'"),
        (
            {"figures": {"f": FIGURE | {"against": {"mechanism": "suppress-type"}}}},
            "unknown mechanism",
        ),
        ({"figures": {"f": FIGURE | {"against": {"epsilon": 3}}}}, "unknown epsilon '3'"),
        ({"grid": {"epsilon": [1], "public": [1, 2]}, "figures": {"f": FIGURE}}, "public varies"),
    ],
)
def test_a_mistake_in_a_study_is_refused(change, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Study.from_dict(STUDY | change)


@pytest.mark.parametrize("mechanism", ["reorder-graph", "suppress-window", "suppress-hybrid"])
def test_shared_runs_equal_runs_of_their_own(mechanism):
    events = synthetic.generate_events(events=300, types=10, mu=100, sigma=25, seed=1)
    names = synthetic.type_names(10)
    data = Dataset(events, list(zip(names, names[1:] + names[:1], strict=True)), 1)
    settings = {"private": 2, "public": 8, "window": 100, "hop": 50}
    grid = product((1, 50), ("0", "100%"), ("drop", "reveal"))
    points = [Point(epsilon=e, delay=d, unresolved=u, **settings) for e, d, u in grid]
    for point, row in zip(points, run.run_grid(data, mechanism, 0, points), strict=True):
        policy = run.workload(data, 0, point)
        alone = cases.run(
            mechanism, data.stream, policy, delay=point.delay, unresolved=point.unresolved
        )
        score = Evaluator(data.stream, policy).score(alone.release)
        assert (row["qos"], row["exposed"], row["withheld"]) == (
            score.qos,
            score.exposed,
            len(alone.ledger.withheld),
        )
        assert row["utility"] == score.utility / (score.tp + score.fn)
        assert row["private_matches"] > 0


def runs(dataset="online-retail", axis="epsilon", values=(1, 10)):
    """Mechanism b scores 1, 2 and 6 over three seeds, and a is always 0.5 ahead."""
    rows = [
        {"mechanism": name, "seed": seed, axis: value, "utility": utility + lead, "withheld": seed}
        for name, lead in (("a", 0.5), ("b", 0))
        for value in values
        for seed, utility in enumerate([1, 2, 6])
    ]
    return pd.DataFrame(rows).assign(dataset=dataset, exposed=0)


def test_intervals_are_students_and_differences_are_paired():
    numbers = plotted_numbers(runs(), Figure.from_dict(FIGURE | {"against": {"mechanism": "b"}}))
    numbers = numbers[numbers["epsilon"] == 1].set_index(["mechanism", "against"])
    half = 4.302653 * (7 / 3) ** 0.5  # t for 2 degrees of freedom, and a variance of 7
    assert numbers.loc[("b", ""), ["low", "mean", "high"]].tolist() == pytest.approx(
        [3 - half, 3, 3 + half]
    )
    assert numbers.loc[("a", "mechanism=b"), ["low", "high", "seeds", "withheld"]].tolist() == [
        0.5,
        0.5,
        3,
        1,
    ]


def test_a_difference_from_a_value_of_the_x_axis_stays_within_a_mechanism():
    table = runs(values=(1.0, 10.0))
    table["utility"] *= table["epsilon"]
    numbers = plotted_numbers(table, Figure.from_dict(FIGURE | {"against": {"epsilon": 1}}))
    assert numbers.query("against == 'epsilon=1'")["mean"].tolist() == [0, 9 * 3.5, 0, 9 * 3]


@pytest.mark.parametrize(
    ("axis", "values", "x"),
    [
        ("epsilon", (1, 10), [1, 10]),
        ("delay", ("0", "50%"), [0, 50]),
        ("delay", ("5", "all"), [0, 1]),
    ],
)
def test_a_figure_shows_the_numbers_of_its_table(axis, values, x):
    figure = Figure.from_dict(FIGURE | {"x": axis})
    numbers = plotted_numbers(runs(axis=axis, values=values), figure)
    (axes,) = draw_sweep(numbers, figure, keys=9).axes
    assert [list(line.get_xdata()) for line in axes.lines] == [x, x]
    assert (
        np.concatenate([line.get_ydata() for line in axes.lines]).tolist()
        == numbers["mean"].tolist()
    )
    bars = np.concatenate([bars.get_segments() for bars in axes.collections])[:, :, 1]
    assert bars.tolist() == numbers[["low", "high"]].to_numpy().tolist()
    assert axes.get_ylim()[0] < bars.min() < bars.max() < axes.get_ylim()[1]


@pytest.mark.parametrize("dataset", ["online-retail", "generated-baskets"])
def test_only_generated_baskets_are_stamped(dataset):
    figure = Figure.from_dict(FIGURE)
    canvas = draw_sweep(plotted_numbers(runs(dataset), figure), figure, keys=9)
    assert (STAMP in [text.get_text() for text in canvas.texts]) == (dataset != "online-retail")


def test_the_same_numbers_give_the_same_pdf_with_embedded_fonts(tmp_path):
    figure, paths = Figure.from_dict(FIGURE), [tmp_path / "a.pdf", tmp_path / "b.pdf"]
    for path in paths:
        save_sweep(plotted_numbers(runs(), figure), figure, [path], keys=9)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert b"/FontFile2" in paths[0].read_bytes()
    assert b"/CreationDate" not in paths[0].read_bytes()


def test_a_jobs_sources_follow_its_imports():
    names = {Path(path).name for path in source_files("pac_baselines.suppress_type")}
    assert {"suppress_type.py", "type_plan.py", "program.py", "count.py"} <= names
    assert not {"suppress_window.py", "phase1.py", "sweep.py"} & names
