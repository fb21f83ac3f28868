"""Pickle a function for the executors, with the built mechanism that it holds."""

import pickle
from functools import _lru_cache_wrapper, lru_cache
from io import BytesIO
from typing import Any

from pyspark import cloudpickle

from pac.model.errors import InputError


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Also takes a local function under `lru_cache`, which then starts with an empty cache."""

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, _lru_cache_wrapper) and "<locals>" in value.__wrapped__.__qualname__:
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def pickled(function: object) -> bytes:
    content = BytesIO()
    try:
        _Pickler(content).dump(function)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise InputError(f"the mechanism cannot be sent to Spark's executors: {error}") from None
    return content.getvalue()
