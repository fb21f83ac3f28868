"""Fit the queueing model of `protect_stream`, check it on other runs, and write the tables."""

import math
from bisect import bisect_right
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from pac.benchmarks.docs_tables import replace_marked, run_as_command
from pac.benchmarks.spark.stream_load import PERIOD, cluster
from pac.io.atomic import write_text
from pac.io.files import write
from pac.reports.pages import markdown_table
from pac.spark.streaming.capacity import METRICS, StreamCosts

MARK = "<!-- The tables of the queueing model, as `make reference` writes them. -->\n"
FITTED_RATES = 2_000, 8_000
CHECKED_DELAY = 10
"""In seconds."""
_PLANNED_DELAYS = 5, CHECKED_DELAY, 30
_PLANNED_RATES = 2_000, 50_000, 200_000


def report_spark_streaming(seconds: int, *, folder: Path) -> None:
    """Run each query for some seconds, and write the tables and their summary into a folder."""
    with cluster(1, seconds) as run:
        runs = [run(each).assign(use="fit") for each in FITTED_RATES]
        rate = rate_that_needs_two(_costs(pd.concat(runs, ignore_index=True)))
        runs.append(run(rate).assign(use="check"))
    with cluster(2, seconds) as run:
        # Java gets faster for minutes, so both checks have to follow the same work.
        runs += [run(each).assign(use="warm-up") for each in FITTED_RATES]
        runs.append(run(rate).assign(use="check"))
    batches = pd.concat(runs, ignore_index=True)
    write(batches, folder / "batches.csv")
    for name, table in tables(batches).items():
        write(table, folder / f"{name}.csv")
    write_text(folder / "summary.txt", as_markdown(batches).lstrip())


def rate_that_needs_two(costs: StreamCosts) -> int:
    """Return the middle of the rates for which the model asks for two executors."""
    rates = range(1_000, 1_000_000, 1_000)

    def first_too_high(executors: int) -> int:
        return bisect_right(
            rates, float(CHECKED_DELAY), key=lambda r: costs.delay(r, executors, period=PERIOD)
        )

    return rates[(first_too_high(1) + first_too_high(2)) // 2]


def tables(batches: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the costs, each run beside its prediction, and the executors that some rates need."""
    costs = _costs(batches)
    checked = batches.loc[batches["use"] == "check", "rate"].tolist()
    needs = [
        {"rate": rate, "delay": delay, "executors": costs.executors(rate, delay, period=PERIOD)}
        for rate in sorted({*_PLANNED_RATES, *checked})
        for delay in _PLANNED_DELAYS
    ]
    return {
        "costs": pd.DataFrame([asdict(costs)]),
        "delays": pd.DataFrame([_compared(run, costs) for run in _runs(batches)]),
        "executors": pd.DataFrame(needs).astype({"executors": "Int64"}),
    }


def _costs(batches: pd.DataFrame) -> StreamCosts:
    return StreamCosts.fit(
        {
            "runId": batch["rate"],
            "inputRowsPerSecond": batch["rate"],
            "numInputRows": batch["rows"],
            "batchDuration": 1000 * batch["seconds"],
            "observedMetrics": {METRICS: batch},
        }
        for run in _runs(batches[batches["use"] == "fit"])
        for batch in _steady(run).to_dict("records")
    )


def _runs(batches: pd.DataFrame) -> list[pd.DataFrame]:
    return [run for _, run in batches.groupby(["use", "rate", "executors"], sort=False)]


def _steady(run: pd.DataFrame) -> pd.DataFrame:
    """Return the micro-batches after the first release, with the watermark before each."""
    run = run.assign(before=run["watermark"].shift())
    return run[run["released"].cumsum().shift() > 0]


def period_delays(run: pd.DataFrame) -> list[float]:
    """Return how long after each period's start the micro-batch ended that released its events."""
    return [
        end - PERIOD * number
        for before, watermark, end in run[["before", "watermark", "end"]].to_numpy()
        for number in range(int(before // PERIOD) + 1, int(watermark // PERIOD) + 1)
    ]


def _compared(run: pd.DataFrame, costs: StreamCosts) -> dict[str, Any]:
    row = {name: run[name].iloc[0] for name in ("use", "rate", "executors")}
    delays = pd.Series(period_delays(_steady(run)), dtype=float)
    row["periods"] = len(delays)
    for name, share in ("median", 0.5), ("p95", 0.95):
        predicted = costs.delay(row["rate"], row["executors"], period=PERIOD, probability=share)
        row[f"predicted_{name}"] = round(predicted, 1)
        row[f"measured_{name}"] = round(delays.quantile(share), 1)
    return row


def as_markdown(batches: pd.DataFrame) -> str:
    found = tables(batches)
    (costs,) = found["costs"].to_dict("records")
    cost_rows = [
        {
            "Each micro-batch": f"{costs['batch']:.2f} s",
            "Each row read": f"{costs['row'] * 1e6:.0f} µs",
            "Each release": f"{costs['decision']:.2f} s",
            "Each release, for 1,000 events a second": f"{costs['state'] * 1000:.2f} s",
            "Each event decided": f"{costs['event'] * 1e6:.0f} µs",
        }
    ]
    delay_rows = [
        {
            "Events a second": f"{run.rate:,}",
            "Executors": str(run.executors),
            "Purpose": run.use,
            "Periods": str(run.periods),
            "Median, model": _seconds(run.predicted_median),
            "Median, measured": _seconds(run.measured_median),
            "95%, model": _seconds(run.predicted_p95),
            "95%, measured": _seconds(run.measured_p95),
        }
        for run in found["delays"].itertuples()
    ]
    need_rows = [
        {"Events a second": f"{rate:,}"}
        | {
            f"Executors for {need.delay} s": "out of reach"
            if pd.isna(need.executors)
            else str(need.executors)
            for need in needs.itertuples()
        }
        for rate, needs in found["executors"].groupby("rate")
    ]
    all_rows = cost_rows, need_rows, delay_rows
    return "".join(f"\n{markdown_table(pd.DataFrame(rows))}\n" for rows in all_rows)


def _seconds(delay: object) -> str:
    return "unbounded" if delay == math.inf else f"{delay} s"


def copy_tables(folder: Path, page: Path) -> None:
    """Replace the text between the two marks in `page` with the tables of a results folder."""
    replace_marked(page, MARK, as_markdown(pd.read_csv(folder / "batches.csv")))


if __name__ == "__main__":
    run_as_command(copy_tables)
