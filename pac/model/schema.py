"""Validate settings strictly, with errors that name the faulty key."""

import re
from collections.abc import Mapping
from os import PathLike
from typing import Annotated, Any, Self

import pydantic

from pac.model.errors import InputError, nearest, unknown
from pac.model.strict_yaml import load_yaml

_NAME = r"^[\w-]+$"
Name = Annotated[str, pydantic.Field(pattern=_NAME)]
"""A name that can be part of a path."""


class Schema(pydantic.BaseModel):
    """The base of all settings: frozen, and refusing an unknown key with the nearest valid one."""

    model_config = pydantic.ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @classmethod
    def expand(cls, value: object) -> object:
        """Turn a short form into the mapping that it stands for. Override this to allow one."""
        return value

    @pydantic.model_validator(mode="before")
    @classmethod
    def _check_keys(cls, value: object) -> object:
        if isinstance(value, cls):
            return value
        value = cls.expand(value)
        if not isinstance(value, Mapping):
            raise InputError(f"expected a mapping with keys from: {', '.join(cls.model_fields)}")
        for key in value:
            if key not in cls.model_fields:
                raise unknown("key", str(key), cls.model_fields)
        return {key: item for key, item in value.items() if item is not None}

    @classmethod
    def from_dict(cls, settings: object, *, source: str | None = None) -> Self:
        """Validate settings, or raise an `InputError` that names each faulty key."""
        try:
            return cls.model_validate(settings)
        except pydantic.ValidationError as error:
            # A list whose only item is faulty is also reported as too short.
            found = error.errors()
            found = [fault for fault in found if fault["type"] != "too_short"] or found
            faults = "; ".join(map(_describe, found))
            raise InputError(f"{source or cls.__name__.lower()}: {faults}") from None

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read and validate a YAML file."""
        return cls.from_dict(load_yaml(path), source=str(path))


def as_list(value: object) -> object:
    """Wrap a single value in a list, so that it can stand for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


def _describe(fault: Mapping[str, Any]) -> str:
    place = ".".join(str(part) for part in fault["loc"] if part != "[key]")
    message = "this key is needed" if fault["type"] == "missing" else fault["msg"]
    if fault.get("ctx", {}).get("pattern") == _NAME:
        message = "a name may have only letters, digits, - and _"
    if fault["type"] == "dict_type":
        message = "expected a mapping, with a `name: value` for each entry"
    if fault["type"] == "literal_error":
        valid = re.findall(r"'([^']+)'", fault["ctx"]["expected"])
        if guess := nearest(str(fault["input"]), valid):
            message += f"; did you mean {guess!r}?"
    text = str(message).removeprefix("Value error, ")
    return f"{place}: {text}" if place else text
