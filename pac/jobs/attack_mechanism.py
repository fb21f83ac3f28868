"""Run mechanisms on one workload of the target `privacy`, and attack their releases."""

import json
from pathlib import Path

from pac.io.atomic import write_text
from pac.jobs.launch import launch
from pac.mechanisms.solver import remembering
from pac.study.privacy import trial, workloads
from pac.study.privacy.design import Run


def main(result: Path, workload: str, settings: str, inputs: list[str]) -> None:
    given = json.loads(settings)
    runs = [Run(*run) for run in given["runs"]]
    with remembering():
        tables = trial.run_all(workloads.load(workload, given, inputs), runs)
    write_text(result, json.dumps(tables, default=lambda number: number.item()))


if __name__ == "__main__":
    launch(main)
