"""Protect a log that is too large for one process, with Apache Spark."""

from pac._submodules import submodule_loader
from pac.spark.installation import require_spark

__all__: list[str] = []

_HOMES: dict[str, str] = {}
"""The module of each public name."""


def __getattr__(name: str) -> object:
    """Load a public name or a module when it is first used."""
    load = submodule_loader(__name__)
    if name not in _HOMES:
        return load(name)
    require_spark()
    return getattr(load(_HOMES[name]), name)
