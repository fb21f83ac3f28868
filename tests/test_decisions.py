"""What a release does to a consumer's alerts and tables, and whether QoS ranks mechanisms alike."""

import math
import random
from collections import Counter
from itertools import permutations
from pathlib import Path

import pandas as pd
import pytest

import pac
from pac.benchmarks import leaderboard_decisions
from pac.benchmarks.leaderboard_docs import MARK
from pac.datasets import hygiene
from pac.datasets.prepared import Prepared
from pac.driver.bulk import drive
from pac.model.errors import NotApplicableError
from pac.reports.default_figures import figures_of
from pac.study.decisions.alerts import pair_alerts
from pac.study.decisions.evaluation import DecisionEvaluation
from pac.study.decisions.tables import RowChange, compare_tables
from pac.study.grid import Grid
from pac.study.measures import names_in
from pac.study.preparation import prepare
from pac.study.runner import Run, Runner, configure
from pac.study.spec import Study
from pac.study.statistics import read_runs

ROOT = Path(__file__).parents[1]
POLICY = "{epsilon: 5, private: {secret: 'SEQ(hide, on) WITHIN 3'}, public: {use: 'SEQ(on, use)'}}"
RULES = """
CREATE TABLE plan (room TEXT);
INSERT INTO plan VALUES ('x'), ('y');
CREATE TABLE lamps (key TEXT PRIMARY KEY, lit INTEGER);
INSERT INTO lamps VALUES ('a', 0), ('b', 0);
CREATE RULE light AFTER APPEND ON "on" BEGIN INSERT OR REPLACE INTO lamps VALUES (NEW.key, 1); END;
CREATE RULE dim AFTER APPEND ON off UPDATE lamps SET lit = 0 WHERE key = NEW.key;
CREATE QUERY dark PATTERN SEQ(use) WHERE NOT (SELECT lit FROM lamps WHERE key = use.key)
RETURN use.key;
CREATE QUERY unlit PATTERN SEQ(off) WHERE (SELECT lit FROM lamps WHERE key = off.key)
RETURN off.key, off.time AS at;
"""
# The gate withholds a's `on`. So a uses a dark lamp, and has none to turn off from 2 to 12.
LOG = "key,type,time,room\na,hide,0,x\na,on,2,x\nb,on,3,y\na,use,5,x\na,off,12,x\nb,off,20,y\n"


@pytest.fixture(autouse=True)
def lamps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"log.csv": LOG, "policy.yaml": POLICY, "rules.sql": RULES}.items():
        Path(name).write_text(text)


def grid_of(*datasets, **more):
    study = Study.from_dict({"datasets": datasets, "mechanisms": ["gate-only"], **more})
    return Grid(study, [0], {})


def own(consumer="rules.sql", file="log.csv"):
    return {"file": file, "policy": "policy.yaml", "consumer": consumer}


def prepared(entry):
    """Return the data set as a job gets it."""
    source = grid_of(entry).cells[0].source
    prepare(source.plugin, source.params, source.consumer).save(Path("data.parquet"))
    return Prepared.load(Path("data.parquet"))


def measured(entry, mechanism="gate-only", **settings):
    (row,) = Runner(prepared(entry)).measure(Run(mechanism=mechanism, point=settings))
    return {name: row[name] for name in names_in("decisions")}


def test_one_withheld_event_changes_later_decisions():
    assert measured(own()) == {
        "decisions_changed": 1.0,
        "input_alerts": 2,
        "missed_alerts": 1,
        "false_alerts": 1,
        "alert_delay": 0.0,
        "tables_differ": 0.5,
        "rows_differ": 0.25,
    }


def test_only_the_chosen_queries_and_tables_count():
    found = measured(own({"rules": "rules.sql", "alerts": "UN*", "tables": "plan"}))
    assert (found["decisions_changed"], found["false_alerts"], found["rows_differ"]) == (0.5, 0, 0)


@pytest.mark.parametrize(
    ("keys", "missed", "delay"),
    [({}, 2, None), ({"pair_by": "key"}, 0, 4.0), ({"pair_by": "key", "tolerance": 3}, 2, None)],
)
def test_shifted_alerts_pair_by_the_chosen_values_within_the_tolerance(keys, missed, delay):
    data = prepared(own({"rules": "rules.sql", **keys}))
    later = data.stream.take(data.stream.id >= 0)
    later.time[:] += 4
    changes = DecisionEvaluation(data).compare(later, whole_log=False)
    assert (changes.alerts.missed, changes.mean_delay) == (missed, delay)


def test_an_empty_release_misses_every_alert():
    data = prepared(own())
    changes = DecisionEvaluation(data).compare(
        data.stream.take(data.stream.id < 0), whole_log=False
    )
    assert changes.alerts == (0, 2, 0, 0)
    assert changes.tables == (18 / 20, 27 / 40)


def test_a_sample_of_the_keys_is_compared_with_itself():
    found = measured(own(), sample=0.5, unresolved="reveal")
    assert (found["input_alerts"], found["decisions_changed"], found["tables_differ"]) == (1, 0, 0)


def best_pairing(expected, raised, tolerance):
    """Try every way of giving each expected alert a raised one, or none."""
    ways = (
        [abs(a - b) for a, b in zip(expected, way, strict=True) if abs(a - b) <= tolerance]
        for way in permutations(
            [*raised, *[math.inf] * (len(expected) - len(raised))], len(expected)
        )
    )
    return max((len(way), -sum(way)) for way in ways)


def test_alerts_pair_as_well_as_any_pairing_can():
    draw = random.Random(0)
    for _ in range(300):
        expected, raised = (sorted(draw.choices(range(20), k=draw.randrange(6))) for _ in "ab")
        tolerance = draw.randrange(6)
        pairs = pair_alerts({"q": expected}, {"q": raised, "other": [5]}, tolerance)
        count, closeness = best_pairing(expected, raised, tolerance)
        assert pairs == (count, len(expected) - count, len(raised) + 1 - count, -closeness)


def test_rounding_does_not_part_a_pair_at_the_tolerance():
    assert pair_alerts({"q": [0.7]}, {"q": [0.8]}, 0.1).paired == 1


def test_tables_compare_as_they_do_at_each_tick():
    draw = random.Random(0)

    def random_table():
        rows, changes, bags = [0, 0, 1], [RowChange(-math.inf, row, 1) for row in (0, 0, 1)], {}
        for time in range(-2, 12):
            for _ in range(draw.randrange(3)):
                if rows and draw.random() < 0.5:
                    changes.append(RowChange(time, rows.pop(draw.randrange(len(rows))), -1))
                else:
                    rows.append(draw.randrange(3))
                    changes.append(RowChange(time, rows[-1], 1))
            bags[time] = Counter(rows)
        return changes, bags

    for _ in range(100):
        ours, theirs = ({name: random_table() for name in "st"} for _ in "ab")
        ticks = [[(ours[n][1][time], theirs[n][1][time]) for n in "st"] for time in range(10)]
        differing = sum(max((a - b).total(), (b - a).total()) for tick in ticks for a, b in tick)
        rows = sum(max(a.total(), b.total()) for tick in ticks for a, b in tick)
        time_share = sum(any(a != b for a, b in tick) for tick in ticks) / 10
        histories = ({name: table[0] for name, table in side.items()} for side in (ours, theirs))
        assert compare_tables(*histories, 0, 10) == pytest.approx((time_share, differing / rows))
    assert compare_tables({}, {}, 3, 3) is None


@pytest.mark.parametrize("name", ["reorder-graph", "decoys", "pattern-dp", "generalise", "crowd"])
def test_the_consumer_gets_the_file_that_protect_writes(name):
    events = hygiene.generate_events(events=150, workers=6)
    policy = hygiene.POLICY.read_text()
    if name == "generalise":
        policy += "generalise: {exit: door}\n"
        policy = policy.replace("SEQ(exit, sanitize)", "SEQ(door, sanitize)")
    Path("policy.yaml").write_text(policy)
    pac.write(events.assign(id=range(len(events))), "ward.csv")
    data = prepared(own(str(hygiene.RULES), "ward.csv"))
    unresolved = "reveal" if name in ("decoys", "pattern-dp") else "drop"
    options = {"seed": 1, "unresolved": unresolved}
    config = configure(name, data.stream, data.policy.in_ticks(data.clock), **options)
    release = drive(data.stream, config).release
    table = DecisionEvaluation(data).release_file(release, whole_log=config.mechanism.whole_log)
    real = pac.protect(pac.read("ward.csv"), "policy.yaml", mechanism=name, **options)
    assert table.to_csv(index=False) == real.events.to_csv(index=False)
    assert real.events.to_csv(index=False) != events.to_csv(index=False)
    assert bool(real.changes.retyped) == (name == "generalise")


def test_a_column_that_is_not_released_has_to_be_kept():
    Path("rules.sql").write_text(RULES.replace("RETURN use.key", "RETURN use.room"))
    with pytest.raises(pac.InputError, match=r"consumer: .*room.* under `keep`"):
        prepared(own())
    keeping = own({"rules": "rules.sql", "keep": "room"})
    assert measured(keeping)["false_alerts"] == 1
    with pytest.raises(NotApplicableError, match="crowd writes no file for the consumer"):
        measured(keeping, "crowd")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"alerts": "darc"}, "unknown query 'darc'; did you mean 'dark'"),
        ({"tables": "lamp"}, "unknown table 'lamp'"),
        ({"pair_by": "room"}, "unknown column of RETURN 'room'"),
        ({"tolerance": "5min"}, "takes no unit"),
        ({"keep": "floor"}, "floor"),
        ({"rules": "policy.yaml"}, "policy.yaml: it has no CREATE QUERY"),
        ({"alert": "dark"}, "did you mean 'alerts'"),
    ],
)
def test_a_mistake_in_the_consumer_is_named(keys, message):
    with pytest.raises(pac.InputError, match=message):
        prepared(own({"rules": "rules.sql"} | keys))


def test_only_a_data_set_with_a_consumer_has_its_measures_and_figure():
    figures = figures_of(grid_of("hygiene", "synthetic-dense"))
    shown = {name for name, each in figures.items() if "decisions_changed" in (each.x, *each.y)}
    assert shown == {"hygiene-mechanism", "hygiene-qos-decisions"}
    with pytest.raises(pac.InputError, match="needs a study with a data set that has a `consumer`"):
        grid_of("synthetic-dense", table={"measures": ["missed_alerts"]})


def test_the_rules_are_an_input_of_the_runs():
    assert str(hygiene.RULES) in grid_of("hygiene").cells[0].source.files
    with_one, without = (grid_of(own(consumer)).cells[0] for consumer in ("rules.sql", None))
    assert "rules.sql" in with_one.source.files
    assert with_one.key != without.key
    before = prepared(own()).fingerprint
    Path("rules.sql").write_text(RULES.replace("lit = 0", "lit = 2"))
    assert prepared(own()).fingerprint != before


def runs_with(changed):
    """Three mechanisms in falling order of QoS, which change these shares of the decisions."""
    draw = random.Random(0)
    return pd.DataFrame(
        {"dataset": "d", "mechanism": name, "seed": seed, "status": "ok", "exposed": 0}
        | {"qos": qos + draw.random() / 100, "decisions_changed": share + draw.random() / 100}
        | {"input_alerts": 9}
        for name, qos, share in zip("abc", (0.9, 0.8, 0.7), changed, strict=True)
        for seed in range(4)
    )


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ((0.1, 0.2, 0.3), ["QoS survives: 0 of the 3 pairs", "is 1.00 over 4 seeds"]),
        ((0.1, 0.3, 0.2), ["does not survive: 1 of the 3", "is 0.33 over", "| b | c | +0."]),
        ((0.1, 0.204, 0.2), ["is not shown to change: 1 of the 3", "0 of them significantly"]),
    ],
)
def test_the_verdict_says_which_pairs_swap(changed, words):
    comparisons = list(leaderboard_decisions.compare_rankings(runs_with(changed)))
    page = leaderboard_decisions.as_markdown(comparisons)
    assert [text for text in words if text not in page] == []


def test_a_mechanism_with_a_failed_run_is_not_compared():
    runs = runs_with((0.1, 0.3, 0.2))
    runs.loc[11, ["status", "qos", "decisions_changed"]] = "failed", None, None
    (comparison,) = leaderboard_decisions.compare_rankings(runs)
    assert list(comparison.table["Mechanism"]) == ["a", "b"]
    assert not list(leaderboard_decisions.compare_rankings(runs.drop(columns="decisions_changed")))


def test_the_docs_show_what_the_published_runs_give():
    published = ROOT / "results/reference/leaderboard"
    comparisons = list(leaderboard_decisions.compare_rankings(read_runs(published / "runs.csv")))
    text = leaderboard_decisions.as_markdown(comparisons)
    assert (ROOT / "docs/decisions.md").read_text().split(MARK)[1].strip() == comparisons[0].verdict
    assert (published / "decisions.md").read_text() == text
