"""Find mechanisms by name: installed entry points, or `module:object`."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from pac.model.errors import InputError, unknown
from pac.model.plugin import Mechanism

GROUP = "pac.mechanisms"


@cache
def installed() -> dict[str, EntryPoint]:
    """The installed mechanisms, by name."""
    found: dict[str, EntryPoint] = {}
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
        if found.setdefault(entry.name, entry).value != entry.value:
            raise InputError(
                f"both {found[entry.name].value} and {entry.value} are installed as the "
                f"mechanism {entry.name!r}; uninstall one"
            )
    return found


def locate(name: str) -> EntryPoint:
    """Where a mechanism is defined, without importing it."""
    if EntryPoint.pattern.fullmatch(name) and ":" in name:
        return EntryPoint(name, name, GROUP)
    if name not in installed():
        raise unknown("mechanism", name, installed())
    return installed()[name]


def load(name: str) -> Mechanism:
    """The mechanism of that name."""
    try:
        found = locate(name).load()
    except (ImportError, AttributeError) as error:
        raise InputError(f"cannot load the mechanism {name!r}: {error}") from error
    return checked(found, repr(name))


def checked(found: object, name: str) -> Mechanism:
    if not isinstance(found, Mechanism):
        raise InputError(f"{name} is not a mechanism; declare it with @pac.mechanism()")
    return found
