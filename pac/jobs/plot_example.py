"""Draw one of the figures that explain the method."""

from pathlib import Path

from pac.jobs.launch import launch
from pac.plots.canvas import save
from pac.plots.examples import FIGURES


def main(name: str, pdf: Path, png: Path) -> None:
    save(FIGURES[name], [pdf, png])


if __name__ == "__main__":
    launch(main)
