"""Protect a log that is too large for one process, with Apache Spark."""

from importlib import import_module

from pac._submodules import submodule_loader
from pac.spark.installation import require_spark

__all__ = ["StreamCosts", "StreamRelease", "protect", "protect_stream"]

_HOMES = {
    "StreamCosts": "streaming.capacity",
    "StreamRelease": "streaming.query",
    "protect": "batch.protecting",
    "protect_stream": "streaming.query",
}
"""The module of each public name."""


def __getattr__(name: str) -> object:
    """Load a public name or a module when it is first used."""
    if name not in _HOMES:
        return submodule_loader(__name__)(name)
    require_spark()
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
