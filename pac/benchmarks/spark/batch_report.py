"""Compare `pac.spark.protect` on a large log with one process on as much of it as fits.

As a command, it copies the results into the docs: python -m ... RUNS_CSV PAGE
"""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from pac.benchmarks.docs_tables import replace_marked, run_as_command
from pac.benchmarks.spark import batch_runs as runs
from pac.benchmarks.spark.batch_runs import BUDGET_MB, EXECUTORS, Measured, in_new_process
from pac.io.atomic import write_text
from pac.io.files import write
from pac.model.errors import InputError
from pac.spark.installation import require_spark

MARK = "<!-- Written by `make reference-spark`. -->\n"
_FILES = 50
_FIRST_FILES, _MORE_FILES = 4, 2
"""One process takes ever more files, until it passes the budget."""
_MOST_FILES = 12


def report_spark(events: int, runs_csv: Path, summary: Path) -> None:
    """Run the benchmark, and fail if Spark's rows differ from those of one process."""
    require_spark()
    with tempfile.TemporaryDirectory() as scratch:
        table = pd.DataFrame(_measure(events, Path(scratch)))
    table = table.round({"seconds": 1, "qos": 4}).astype({"driver_mb": "Int64"})
    write(table, runs_csv)
    write_text(summary, as_text(table))


def _measure(events: int, folder: Path) -> Iterator[dict[str, object]]:
    files = [folder / f"{number:02}.parquet" for number in range(_FILES)]
    in_new_process(runs.write_log, files, events // _FILES)
    # The first run after installing compiles the mechanism.
    in_new_process(runs.with_one_process, files[:1], folder / "first")

    def row(engine: str, measured: Measured, seconds: float) -> dict[str, object]:
        return {"engine": engine, "seconds": seconds, **measured._asdict()}

    fitting, rows = 0, []
    for count in range(_FIRST_FILES, _MOST_FILES + 1, _MORE_FILES):
        measured, seconds = in_new_process(
            runs.with_one_process, files[:count], folder / str(count)
        )
        rows.append(row("one process", measured, seconds))
        if measured.peak_mb > BUDGET_MB:
            break
        fitting, rows = count, rows[-1:]
    if not fitting:
        raise InputError(f"one process needs more than {BUDGET_MB} MB for the first files")
    yield from rows
    for count in fitting, _FILES:
        output = folder / "spark"
        measured, seconds = in_new_process(runs.with_spark, files[:count], output, folder / "work")
        if runs.written_rows(output) != measured.released:
            raise InputError("Spark has not written the rows that its release counts")
        if count == fitting and not runs.have_same_rows(folder / str(count), output):
            raise InputError("Spark's rows differ from those of one process")
        shutil.rmtree(output)
        yield row(f"Spark, {EXECUTORS} executors", measured, seconds)


def as_text(table: pd.DataFrame) -> str:
    """Return the runs as a table in Markdown. The first is that of one process on what fits it."""
    rates = table["events"] / table["seconds"]
    lines = [
        "| Run | Events | Seconds | Events a second | Relative speed | Peak MB | Driver's MB |",
        "|---|--:|--:|--:|--:|--:|--:|",
    ]
    for run, rate in zip(table.to_dict("records"), rates, strict=True):
        peak = f"{run['peak_mb']:,}{' (too much)' if run['peak_mb'] > BUDGET_MB else ''}"
        driver = "" if pd.isna(run["driver_mb"]) else f"{run['driver_mb']:,.0f}"
        speed = f"{run['seconds']:.0f} | {round(rate, -3):,.0f} | {rate / rates[0]:.2f}"
        lines.append(f"| {run['engine']} | {run['events']:,} | {speed} | {peak} | {driver} |")
    return "\n".join(lines) + "\n"


def copy_to_docs(runs_csv: Path, page: Path) -> None:
    replace_marked(page, MARK, f"\n{as_text(pd.read_csv(runs_csv))}")


if __name__ == "__main__":
    run_as_command(copy_to_docs)
