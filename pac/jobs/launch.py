"""Run a job's function with the arguments of the command line."""

import sys
from collections.abc import Callable

import typer

from pac.model.errors import InputError


def launch(job: Callable[..., None]) -> None:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    app.command()(job)
    try:
        app()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
