"""Run a job's function with the arguments of the command line."""

import gc
import sys
from collections.abc import Callable

import typer

from pac.model.errors import InputError


def launch(job: Callable[..., None], *, tune_gc: bool = True) -> None:
    if tune_gc:
        # A job makes millions of small tuples and hardly a cycle, so look for cycles less often.
        gc.freeze()
        gc.set_threshold(100_000)
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(job)
    try:
        app()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
