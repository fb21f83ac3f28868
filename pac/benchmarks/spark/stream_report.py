"""Fit the queueing model of `protect_stream`, check it on other runs, and write the tables."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from pac.benchmarks.docs_tables import replace_marked, run_as_command
from pac.benchmarks.spark.stream_load import PERIOD, measure
from pac.io.atomic import write_text
from pac.io.files import write
from pac.reports.pages import markdown_table
from pac.spark.streaming.capacity import METRICS, StreamCosts

MARK = "<!-- The tables of the queueing model, as `make reference` writes them. -->\n"
FITTED_RATES = [2_000, 8_000]
CHECKED_RATE = 16_000
DELAYS = 5, 10, 30
"""In seconds."""
_PLANNED_RATES = 2_000, CHECKED_RATE, 50_000, 200_000


def report_spark_streaming(seconds: int, *, folder: Path) -> None:
    """Run each query for some seconds, and write the tables and their summary into a folder."""
    runs = measure(1, [*FITTED_RATES, CHECKED_RATE], seconds), measure(2, [CHECKED_RATE], seconds)
    write(batches := pd.concat(runs, ignore_index=True), folder / "batches.csv")
    for name, table in tables(batches).items():
        write(table, folder / f"{name}.csv")
    write_text(folder / "summary.txt", as_markdown(batches).lstrip())


def tables(batches: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the costs, each run beside its prediction, and the executors that some rates need."""
    runs = {key: _steady(run) for key, run in batches.groupby(["rate", "executors"])}
    costs = StreamCosts.fit(
        {
            "numInputRows": batch["rows"],
            "batchDuration": 1000 * batch["seconds"],
            "observedMetrics": {METRICS: batch},
        }
        for rate in FITTED_RATES
        for batch in runs[rate, 1].to_dict("records")
    )
    needs = [
        {"rate": rate, "delay": delay, "executors": costs.executors(rate, delay, period=PERIOD)}
        for rate in _PLANNED_RATES
        for delay in DELAYS
    ]
    return {
        "costs": pd.DataFrame([asdict(costs)]),
        "delays": pd.DataFrame([_compared(run, costs) for run in runs.values()]),
        "executors": pd.DataFrame(needs).astype({"executors": "Int64"}),
    }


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


def _compared(run: pd.DataFrame, costs: StreamCosts) -> dict[str, object]:
    rate, executors = int(run["rate"].iloc[0]), int(run["executors"].iloc[0])
    delays = period_delays(run)
    row: dict[str, object] = {"rate": rate, "executors": executors, "periods": len(delays)}
    for name, probability in ("median", 0.5), ("p95", 0.95):
        predicted = costs.delay(rate, executors, period=PERIOD, probability=probability)
        row[f"predicted_{name}"] = round(predicted, 1)
        row[f"measured_{name}"] = round(float(np.quantile(delays, probability)), 1)
    return row


def as_markdown(batches: pd.DataFrame) -> str:
    found = tables(batches)
    (costs,) = found["costs"].to_dict("records")
    cost_rows = [
        {
            "Each micro-batch": f"{costs['batch']:.2f} s",
            "Each row read": f"{costs['row'] * 1e6:.0f} µs",
            "Each release": f"{costs['decision']:.2f} s",
            "Each event decided": f"{costs['event'] * 1e6:.0f} µs",
        }
    ]
    delay_rows = [
        {
            "Events a second": f"{run.rate:,}",
            "Executors": str(run.executors),
            "Used to": "fit" if run.rate in FITTED_RATES else "check",
            "Periods": str(run.periods),
            "Median delay, model": f"{run.predicted_median} s",
            "Measured": f"{run.measured_median} s",
            "95th percentile, model": f"{run.predicted_p95} s",
            "Measured ": f"{run.measured_p95} s",
        }
        for run in found["delays"].itertuples()
    ]
    need_rows = [
        {"Events a second": f"{rate:,}"}
        | {
            f"Executors for {need.delay} s": "no number"
            if pd.isna(need.executors)
            else str(need.executors)
            for need in needs.itertuples()
        }
        for rate, needs in found["executors"].groupby("rate")
    ]
    all_rows = cost_rows, need_rows, delay_rows
    return "".join(f"\n{markdown_table(pd.DataFrame(rows))}\n" for rows in all_rows)


def copy_tables(folder: Path, page: Path) -> None:
    """Replace the text between the two marks in `page` with the tables of a results folder."""
    replace_marked(page, MARK, as_markdown(pd.read_csv(folder / "batches.csv")))


if __name__ == "__main__":
    run_as_command(copy_tables)
