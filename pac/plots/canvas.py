"""Draw in the project's style, and save the same bytes for the same drawing."""

from collections.abc import Callable, Iterable
from pathlib import Path

import matplotlib.style
import seaborn as sns
from matplotlib.figure import Figure as Canvas

from pac.io.atomic import replacing

_STYLE = Path(__file__).with_name("matplotlibrc")


def save(draw: Callable[[], Canvas], paths: Iterable[Path]) -> None:
    with matplotlib.style.context([sns.axes_style("whitegrid"), _STYLE]):
        canvas = draw()
        for path in paths:
            metadata = {"CreationDate": None} if path.suffix == ".pdf" else {}
            with replacing(path) as scratch:
                canvas.savefig(scratch, metadata=metadata)
