"""The pages quote the reference results of the target `privacy`."""

import pytest
from quotes import has_table, reference, unquoted

from pac.benchmarks.privacy import design
from pac.benchmarks.privacy.tables import RUN

PRIVACY, STEALTH = "docs/privacy.md", "docs/stealth.md"
FIRST_POLICY = "dense-2001"
LOGS = ["diabetes", "sepsis"]
FOUND = "pooled_tpr_at_1"
TARGET_LABELS = {
    "qos of suppress-window": "QoS of `suppress-window`, to show that the policy is hard",
    "exposed": "Exposed matches",
    "qos over that of optimal": "QoS, divided by `optimal`'s",
    "AUC above the context baseline": "AUC above the context baseline",
    "true positives at 1% over those of reorder-graph": "Found, divided by `reorder-graph`'s",
}


def span(row, name):
    return f"{row[name]:.3f} [{row[f'{name}_low']:.3f}, {row[f'{name}_high']:.3f}]"


def usual_runs(workload):
    pooled = reference("privacy/headline")[[*RUN, FOUND]]
    runs = reference("privacy/scores").merge(pooled, on=RUN).query("workload == @workload")
    epsilon = runs["epsilon"].isna() | (runs["epsilon"] == design.USUAL.get(workload))
    budget = runs["budget"].isna() | (runs["budget"] == design.USUAL_BUDGET)
    return runs[epsilon & budget].set_index("mechanism")


def headline():
    runs = reference("privacy/headline").query("workload == @design.ALL_DENSE").to_dict("records")
    for run in runs:
        spans = (span(run, name) for name in (FOUND, "worst_tpr_at_1", "pooled_auc"))
        yield f"`{run['mechanism']}`", f"{run['qos']:.3f}", *spans
    ours = runs[-1]
    assert ours["mechanism"] == design.STEALTH
    names = FOUND, "worst_tpr_at_1", "pooled_auc"
    yield "Context baseline", "", *(span(ours, f"{name}_baseline") for name in names)


def mechanisms():
    workloads = [usual_runs(name) for name in (design.SWEEP, design.BASKETS, *LOGS)]
    for name in workloads[0].index:
        cells = ("{:.2f} / {:.0%}".format(*runs.loc[name, ["qos", FOUND]]) for runs in workloads)
        yield f"`{name}`" if design.is_mechanism(name) else name, *cells


def targets():
    rows = reference("privacy/targets")
    for measure, label in TARGET_LABELS.items():
        own = rows[rows["measure"] == measure]
        (target,) = set(own["target"])
        values = ", ".join(f"{value:.3f}".removesuffix(".000") for value in own["measured"])
        yield label, target, values, f"{sum(own['met'] == 'yes')} of {len(own)}"


def parts():
    *fewer, more = design.IDEAS
    runs = usual_runs(FIRST_POLICY)
    for name in *fewer, design.STEALTH, more:
        yield name, *(f"{value:.3f}" for value in runs.loc[name, ["qos", FOUND, "auc"]])


TABLES = [(PRIVACY, headline), (PRIVACY, mechanisms), (STEALTH, targets), (STEALTH, parts)]


@pytest.mark.parametrize(("page", "rows"), TABLES)
def test_the_pages_quote_the_reference_tables(page, rows):
    assert has_table(page, rows())


def test_stealth_keeps_most_and_leaks_least_under_each_dense_policy():
    runs = reference("privacy/headline").query("mechanism in @design.HEADLINE")
    runs = runs[runs["workload"].str.startswith(design.DENSE)].set_index("mechanism")
    policies = runs.groupby("workload")
    leaks = policies[[FOUND, "worst_tpr_at_1", "pooled_auc", "worst_auc"]]
    assert [*policies["qos"].idxmax(), *leaks.idxmin().stack()] == [design.STEALTH] * 15


def test_the_page_quotes_what_more_data_and_the_written_file_add():
    training = reference("privacy/training").set_index(["mechanism", "training_events"])
    ours = training.loc[design.STEALTH].loc[[5_000, 80_000]]
    formats = reference("privacy/formats").set_index(["format", "workload", "mechanism"])
    auc = formats["pooled_auc"].unstack("format")
    added = auc.sub(auc["events alone"], axis="index").max(axis=None)
    diaries, sepsis = (usual_runs(log)["floor_auc"][design.STEALTH] for log in LOGS)
    phrases = [
        "from {:.0%} to {:.0%}, and the baseline's".format(*ours[FOUND]),
        "baseline's from {:.0%} to {:.0%}".format(*ours[f"{FOUND}_baseline"]),
        f"5,000 events already find {training[FOUND][design.GRAPH, 5_000]:.0%}",
        f"adds more than {added:.4f} to the AUC",
        f"an AUC of {diaries:.2f} on the diaries, and up to {sepsis:.2f} on the sepsis log",
    ]
    assert unquoted(PRIVACY, phrases) == []


def test_the_page_on_stealth_gives_its_other_targets():
    rows = reference("privacy/targets").query("measure not in @TARGET_LABELS")
    assert set(rows["met"]) == {"yes"}
    (speed,) = rows.query("workload not in @LOGS").itertuples()
    phrases = [f"handles {speed.measured:,.0f} events a second", f"target is {speed.target}"]
    assert unquoted(STEALTH, phrases) == []


@pytest.mark.parametrize("name", ["headline", "training", "scores"])
def test_the_intervals_of_shares_lie_between_0_and_1(name):
    table = reference(f"privacy/{name}")
    ends = table.filter(regex="^(?!over_floor).*_(low|high)$").stack().dropna()
    assert len(ends)
    assert ends.between(0, 1).all()
