"""Find plug-ins by name: installed entry points, or `module:object`."""

from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import Generic, TypeVar

from pac.model.attack import Attack
from pac.model.errors import InputError, unknown
from pac.model.plugin import Mechanism

Plugin = TypeVar("Plugin")


@dataclass(frozen=True)
class Registry(Generic[Plugin]):
    """The plug-ins of one kind. The decorator `pac.<kind>` declares one."""

    kind: str
    type: type[Plugin]

    @property
    def group(self) -> str:
        return f"pac.{self.kind}s"

    @cached_property
    def installed(self) -> dict[str, EntryPoint]:
        found: dict[str, EntryPoint] = {}
        for entry in sorted(entry_points(group=self.group), key=lambda entry: entry.name):
            if found.setdefault(entry.name, entry).value != entry.value:
                raise InputError(
                    f"both {found[entry.name].value} and {entry.value} are installed as the "
                    f"{self.kind} {entry.name!r}; uninstall one"
                )
        return found

    def locate(self, name: str) -> EntryPoint:
        """Where a plug-in is defined, without importing it."""
        if EntryPoint.pattern.fullmatch(name) and ":" in name:
            return EntryPoint(name, name, self.group)
        if name not in self.installed:
            raise unknown(self.kind, name, self.installed)
        return self.installed[name]

    def load(self, name: str) -> Plugin:
        try:
            found = self.locate(name).load()
        except (ImportError, AttributeError) as error:
            raise InputError(f"cannot load the {self.kind} {name!r}: {error}") from error
        return self.checked(found, repr(name))

    def checked(self, found: object, name: str) -> Plugin:
        if not isinstance(found, self.type):
            raise InputError(f"{name} is no {self.kind}; declare it with @pac.{self.kind}()")
        return found


mechanisms = Registry("mechanism", Mechanism)
attacks = Registry("attack", Attack)
