"""Hide private patterns in event streams."""

# This file loads nothing slow, since it runs before the `pac` command can handle Ctrl-C.
import ast
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from pac._submodules import submodule_loader

if TYPE_CHECKING:
    from pac._exports import *
    from pac.pipeline.local.outputs import StudyResults
    from pac.pipeline.local.study import run_study
    from pac.reports.consumer_page.writing import write_consumer_report
    from pac.reports.plots.before_after import plot

__all__ = [
    "Attack",
    "Consumer",
    "Consumption",
    "Data",
    "Dataset",
    "Decide",
    "Edit",
    "EditError",
    "Event",
    "Examples",
    "Filter",
    "InputError",
    "Knowledge",
    "Match",
    "Mechanism",
    "Pattern",
    "Policy",
    "RejectedError",
    "Release",
    "RuleError",
    "RunResult",
    "SolverError",
    "Step",
    "Stream",
    "StudyResults",
    "Suspect",
    "TickPolicy",
    "View",
    "Windows",
    "attack",
    "audit",
    "check",
    "consume",
    "dataset",
    "decrypt",
    "encrypt",
    "keygen",
    "match",
    "measure",
    "mechanism",
    "mine",
    "plot",
    "protect",
    "read",
    "run_study",
    "verify",
    "write",
    "write_consumer_report",
]

# These lie in layers above `_exports`, which therefore may not import them.
_ABOVE_EXPORTS = {
    "plot": "pac.reports.plots.before_after",
    "run_study": "pac.pipeline.local.study",
    "StudyResults": "pac.pipeline.local.outputs",
    "write_consumer_report": "pac.reports.consumer_page.writing",
}


def __getattr__(name: str) -> object:
    """Load a public name or a submodule when it is first used, and only what that needs."""
    if name in __all__:
        return globals().setdefault(name, getattr(import_module(_homes()[name]), name))
    module = submodule_loader(__name__)(name)
    if hasattr(module, "__path__") and not hasattr(module, "__getattr__"):
        # This subpackage does not load its own modules, and `pac.live.filter` needs that done.
        _load_exports()
    return module


def __dir__() -> list[str]:
    _load_exports()
    return sorted({*globals(), *__all__})


@cache
def _homes() -> dict[str, str]:
    """Return the module of each public name. This reads `_exports` without running it."""
    source = Path(__file__).with_name("_exports.py").read_bytes()
    imports = (node for node in ast.parse(source).body if isinstance(node, ast.ImportFrom))
    return {name.name: str(node.module) for node in imports for name in node.names} | _ABOVE_EXPORTS


def _load_exports() -> None:
    # The workflow follows import statements to find a job's code, so this has to be one.
    import pac._exports
