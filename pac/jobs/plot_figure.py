"""Draw one figure of a study, and save the numbers that it shows."""

from pathlib import Path

import pandas as pd

from pac.io.table import write
from pac.jobs.launch import launch
from pac.plots.numbers import plotted_numbers
from pac.plots.sweep import save_sweep
from pac.study.schema import Figure


def main(runs: Path, pdf: Path, png: Path, csv: Path, settings: str) -> None:
    figure, table = Figure.model_validate_json(settings), pd.read_csv(runs)
    numbers = plotted_numbers(table, figure)
    save_sweep(numbers, figure, [pdf, png], keys=int(table["keys"].max()))
    write(numbers, csv)


if __name__ == "__main__":
    launch(main)
