"""List the names that programs and stored files may rely on, one a line.

A class that is not in `pac.__all__` is known by the way to it, as in `pac.check().matches`, so
that it is free to change its own name and module.
"""

import inspect
import pkgutil
import re
from dataclasses import fields, is_dataclass
from importlib import metadata
from pathlib import Path
from typing import get_args, get_type_hints

import pydantic
import typer

import pac
from pac.cli.commands import app
from pac.pipeline.config import Config
from pac.spark.installation import missing
from pac.study.settings import RunSettings
from pac.study.spec import Study

ROOT = Path(__file__).parents[1]
DOCUMENTED_PATHS = [
    "pac.testing.check_conformance",
    "pac.testing.random_case",
    "pac.flink.engine.run_flink",
    "pac.flink.engine.Search",
    "pac.Filter.hand_over",
]
PLUG_IN_GROUPS = "pac.mechanisms", "pac.attacks", "pac.datasets", "pac.measures"


def python_names():
    of_spark = [] if missing() else [f"pac.spark.{name}" for name in pac.spark.__all__]
    for path in [*(f"pac.{name}" for name in pac.__all__), *DOCUMENTED_PATHS, *of_spark]:
        found = pkgutil.resolve_name(path)
        yield path
        if inspect.isclass(found):
            yield from members(path, found)
        elif inspect.isfunction(found):
            yield from arguments(path, found)
            yield from nested_fields(f"{path}()", get_type_hints(found).get("return"))


def members(path, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("pac.")]
    if ours and issubclass(kind, pydantic.BaseModel):
        ours = [base for base in ours if base.model_fields]
    elif ours and not issubclass(kind, Exception):
        yield from arguments(path, kind)
    for base in ours:
        for name in {*vars(base), *inspect.get_annotations(base)}:
            if not name.startswith(("_", "model_")):
                yield f"{path}.{name}"
                if callable(method := getattr(kind, name, None)):
                    yield from arguments(f"{path}.{name}", method)


def arguments(path, function):
    """Name each argument, with its place if it can be passed by place."""
    given = [
        each for each in inspect.signature(function).parameters.values() if each.name != "self"
    ]
    for place, each in enumerate(given, 1):
        optional = "" if each.default is each.empty else "="
        yield f"{path}({each.name}{optional})"
        if each.kind == each.POSITIONAL_OR_KEYWORD:
            yield f"{path}({each.name}) is argument {place}"


def nested_fields(path, hint):
    """Name the fields and properties of a result, and those of the results inside it."""
    for argument in get_args(hint):
        yield from nested_fields(path, argument)
    if (is_dataclass(hint) and hint not in vars(pac).values()) or hint is pac.Release:
        hints = get_type_hints(hint)
        names = {each.name for each in fields(hint)}
        names |= {name for name, value in vars(hint).items() if isinstance(value, property)}
        for name in names:
            if not name.startswith("_"):
                yield f"{path}.{name}"
                yield from nested_fields(f"{path}.{name}", hints.get(name))


def keys(path, hint):
    """Name the keys that a YAML file may have, at every depth."""
    for argument in get_args(hint):
        yield from keys(path, argument)
    if inspect.isclass(hint) and not get_args(hint) and issubclass(hint, pydantic.BaseModel):
        for name, field in hint.model_fields.items():
            yield f"{path} {name}"
            yield from keys(f"{path} {name}", field.annotation)


def flags():
    for name, command in typer.main.get_command(app).commands.items():
        yield f"command {name}"
        for each in command.params:
            yield from (f"command {name} {flag}" for flag in each.opts if flag.startswith("-"))


def plug_ins():
    for group in PLUG_IN_GROUPS:
        for entry in metadata.distribution("cep-pac").entry_points.select(group=group):
            yield f"plug-in {group} {entry.name}"
            for name in inspect.signature(entry.load().build).parameters:
                yield f"plug-in {group} {entry.name} {name}"


def rules():
    for file in ROOT / "Snakefile", *ROOT.glob("workflow/rules/*.smk"):
        found = re.findall(r"^(?:rule|checkpoint|use rule \w+ as) (\w+)", file.read_text(), re.M)
        yield from (f"rule {name}" for name in found)


def make_targets():
    phony = re.search(r"^\.PHONY:(.*)", (ROOT / "Makefile").read_text(), re.M)
    return [f"make {name}" for name in phony[1].split()]


def all_names():
    return {
        *python_names(),
        *keys("policy", pac.Policy),
        *keys("study", Study),
        *keys("study settings", RunSettings),
        *keys("config", Config),
        *flags(),
        *plug_ins(),
        *rules(),
        *make_targets(),
    }
