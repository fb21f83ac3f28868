"""The target `privacy`: its workloads, its tables and its figures."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from cases import seq, stream
from matplotlib.text import Text

from pac import TickPolicy
from pac.attacks.informed import FLOOR
from pac.datasets import synthetic
from pac.plots import privacy, privacy_headline
from pac.plots.canvas import save, styled
from pac.study.config import Config
from pac.study.privacy import tables, trial, workloads
from pac.study.privacy.design import BASKETS, SWEEP, Run, trials

SETTINGS = {
    "logs": {},
    "size": {"privacy": {"sweep_events": 10_000, "first_seed": 0}},
    "synthetic": {"events": 1, "types": 20, "patterns": 1, "mu": 1000, "sigma": 250, "seed": 0},
}
SPEED = pd.DataFrame({"mechanism": ["stealth"], "events_per_second": [19_999]})


def test_the_dense_policy_has_each_length_alike_and_shares_its_types():
    private, public = synthetic.dense_patterns(types=20, seed=3)
    assert [len(p.types) for p in private + public] == [2, 3, 4] * 17
    assert len({p.types for p in private + public}) == 51
    assert {t for p in private for t in p.types} <= {t for p in public for t in p.types}


def test_each_key_of_the_synthetic_stream_has_a_seed_of_its_own():
    events, policy = workloads.dense(SWEEP, SETTINGS)
    assert (len(events), policy.epsilon) == (10_000, 500)
    assert events.groupby("key")["time"].sum().nunique() == 4


def test_the_published_policies_are_not_those_of_the_tuning():
    given = yaml.safe_load((Path(__file__).parents[1] / "workflow/config.yaml").read_text())
    dense = {name for name, _ in trials(Config(**given), []) if name.startswith("dense-")}
    assert len(dense) >= 3
    assert min(int(name.removeprefix("dense-")) for name in dense) == 2001


def test_the_sweep_takes_the_first_policy_and_a_stream_of_its_seed():
    size = {"sweep_events": 100, "target_events": 100, "first_seed": 2}
    events, policy = workloads.dense(SWEEP, SETTINGS | {"size": {"privacy": size}})
    assert list(policy.private) == synthetic.dense_patterns(types=20, seed=2)[0]
    drawn = synthetic.generate_events(events=100, types=20, mu=1000, sigma=250, seed=2)
    assert events["time"].equals(drawn["time"])


def test_made_up_times_are_not_shown():
    workload = workloads.Workload(
        stream("A@3 B@4 C@4 D@90"), TickPolicy(private=(seq("AB"),)), order_only=True
    )
    assert workload.shown(workload.stream).time.tolist() == [0, 10, 20, 30]


def test_the_pareto_front_equals_brute_force():
    draw = np.random.default_rng(0)
    for _ in range(30):
        qos, attack = (pd.Series(draw.integers(0, 6, 12).astype(float)) for _ in range(2))
        points = set(zip(qos, attack, strict=True))
        unbeaten = {
            p for p in points if not any(o != p and o[0] >= p[0] and o[1] <= p[1] for o in points)
        }
        assert privacy.pareto(qos, attack).to_numpy().tolist() == sorted(map(list, unbeaten))[::-1]


def test_the_trials_show_the_fingerprint_and_the_figures_are_drawn(tmp_path):
    workload = workloads.load(SWEEP, SETTINGS, [])
    policy = replace(workload.policy, private=workload.policy.private[:1], public=())
    workload = replace(workload, policy=policy)
    jobs = [[Run(name, name, {}, 2.0)] for name in ("reorder-graph", "stealth")]
    jobs.append([Run("gate-only", "gate-only", {}, epsilon) for epsilon in (1.0, 2.0)])
    parts = [trial.run_all(workload, runs) for runs in jobs]
    found = tables.gather({SWEEP: parts, BASKETS: parts[2:]}, SPEED, [])
    scores = found["scores"].query("workload == @SWEEP").set_index("mechanism")
    assert scores["epsilon"].fillna(0).to_dict() == {
        "reorder-graph": 2,
        "stealth": 2,
        "gate-only": 0,
    }
    assert scores["auc"]["reorder-graph"] > scores["auc"]["stealth"] + 0.1
    one_tick = found["gaps"].query("held and to == 1").set_index("mechanism")["share"]
    assert one_tick["reorder-graph"] > 0.7 > 0.02 > one_tick["stealth"]
    for draw in privacy.detail, privacy.roc, privacy.gaps:
        save(lambda draw=draw: draw(found, generated=False), [tmp_path / "figure.png"])
        labels = [text.get_text() for text in draw(found, generated=False).legends[0].texts]
        assert ("stealth" in labels) == (draw is not privacy.gaps)


def test_the_largest_training_size_is_the_attack_of_the_other_tables():
    size = {"sweep_events": 20_000, "first_seed": 0}
    workload = workloads.load(SWEEP, SETTINGS | {"size": {"privacy": size}}, [])
    policy = replace(workload.policy, private=workload.policy.private[:1], public=())
    run = Run("gate-only", "gate-only", {}, shares=(0.25, 1))
    found = trial.run_all(replace(workload, policy=policy), [run])
    few, every = found["training"]
    shares = {row["attack"]: row["tpr_at_1"] for row in found["findings"]}
    assert every["pooled"] == pytest.approx(shares["boosted-trees"])
    assert every["pooled_baseline"] == pytest.approx(shares[FLOOR])
    assert few["pooled"] != every["pooled"]
    assert few["training_events"] < every["training_events"] / 3


def headline_of(stealth_qos=0.9, stealth_found=0.4):
    """Two policies that have a pattern of the same name. The arguments are for the second."""
    runs = [
        ("dense-1", "reorder-graph", 0.7, 300, 0.8, 0.1),
        ("dense-1", "stealth", 0.96, 300, 0.2, 0.1),
        ("dense-2", "reorder-graph", 0.8, 100, 0.6, 0.3),
        ("dense-2", "stealth", stealth_qos, 100, stealth_found, 0.3),
        (SWEEP, "stealth", 0, 1000, 1, 1),
    ]
    scores = pd.DataFrame(
        runs, columns=["workload", "mechanism", "qos", "positives", "attack", FLOOR]
    )
    findings = scores.rename(columns={"attack": "trees"}).melt(
        ["workload", "mechanism", "positives"], ["trees", FLOOR], "attack", "tpr_at_1"
    )
    return tables.headline(scores, findings.assign(pattern="p", counts=True))


def test_the_headline_pools_the_dense_policies_alone():
    rows = headline_of().query("mechanism == 'stealth'").set_index("workload")
    shown = rows[["qos", "patterns", "pooled", "pooled_baseline", "worst", "worst_baseline"]]
    assert list(shown.index) == ["all", "dense-1", "dense-2"]
    assert list(shown.loc["all"]) == pytest.approx([0.93, 2, 100 / 400, 60 / 400, 0.4, 0.3])
    assert list(shown.loc["dense-1"]) == pytest.approx([0.96, 1, 0.2, 0.1, 0.2, 0.1])


@pytest.mark.parametrize(
    ("qos", "found", "claimed"), [(0.9, 0.4, True), (0.79, 0.4, False), (0.9, 0.61, False)]
)
def test_the_front_claims_a_lead_only_if_every_policy_shows_it(qos, found, claimed):
    canvas = privacy_headline.front({"headline": headline_of(qos, found)})
    assert ("leaks less" in canvas.get_suptitle()) == claimed


def training_of(last_baseline=0.3):
    sizes = {"mechanism": "stealth", "training_events": [1000, 4000]}
    return pd.DataFrame(sizes | {"pooled": [0.1, 0.3], "pooled_baseline": [0.2, last_baseline]})


@pytest.mark.parametrize(("last", "claimed"), [(0.3, True), (0.1, False)])
def test_the_training_figure_claims_growth_only_if_every_line_grows(last, claimed):
    canvas = privacy_headline.training({"training": training_of(last)})
    assert ("find more" in canvas.get_suptitle()) == claimed


@pytest.mark.parametrize("draw", [privacy_headline.front, privacy_headline.training])
def test_the_summary_figures_can_be_read_in_a_column(draw):
    with styled():
        canvas = draw({"headline": headline_of(), "training": training_of()})
        canvas.draw_without_rendering()
        assert canvas.get_tightbbox().width <= canvas.get_figwidth() == 3.33
    assert min(text.get_size() for text in canvas.findobj(Text) if text.get_text()) >= 7


@pytest.mark.parametrize(("ours", "met"), [(0.94, "yes"), (0.96, "no")])
def test_on_a_log_stealth_is_compared_with_all_that_keep_as_much(ours, met):
    runs = [
        ("stealth", 0.8, ours),
        ("equal", 0.8, 0.95),
        ("worse", 0.7, 0.5),
        ("no protection", 1, 1),
    ]
    scores = [{"mechanism": m, "qos": qos, "auc": auc, "tpr_at_1": 0} for m, qos, auc in runs]
    targets = tables.targets(pd.DataFrame(scores).assign(workload="log"), SPEED, ["log"])
    assert targets[["measure", "met"]].to_numpy().tolist() == [
        ["AUC less that of equal", met],
        ["true positives at 1% less that of equal", "yes"],
        ["events a second on one core", "no"],
    ]
