"""Caches that all sessions share."""

import hashlib
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import streamlit as st

from zoo import Model

RESOURCE_TTL_SECONDS = 10  # so that a newly exported model appears without a restart
MAX_CACHED_RESULTS = 256

# Decorator for functions that only read the zoo. Sessions share the result: never mutate it.
cache_resource = st.cache_resource(ttl=RESOURCE_TTL_SECONDS, show_spinner=False)


def call_cached[**Parameters, Result](
    function: Callable[Parameters, Result], /, *args: Parameters.args, **kwargs: Parameters.kwargs
) -> Result:
    """Return a copy of `function(*args, **kwargs)`, computed once for equal arguments.

    A model is identified by its name, fingerprint and backend, and an array by its contents, also
    inside a list, tuple or dict. The cache outlives the session, so do not pass user data.

    Args:
        function: A pure module-level function, or a bound method of a model. Its result must be
            picklable.

    Raises:
        TypeError: If `function` is a lambda or a closure, whose name does not identify it.
    """
    name = f"{function.__module__}.{function.__qualname__}"
    if "<" in name:
        raise TypeError(f"function must be a module-level function or a method, got {name}.")
    instance = function.__self__ if inspect.ismethod(function) else None
    key = _build_key((name, instance, args, dict(sorted(kwargs.items()))))
    return _compute_once(key, lambda: function(*args, **kwargs))


def _build_key(value: object) -> object:
    match value:
        case Model():
            return "model", value.card.name, value.card.fingerprint, value.backend.name
        case np.ndarray() if not value.dtype.hasobject:  # Streamlit only samples a large array
            return "array", value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest()
        case list() | tuple():
            return [_build_key(item) for item in value]
        case Mapping():
            return "mapping", [_build_key(item) for item in value.items()]
        case _:
            return value


@st.cache_data(max_entries=MAX_CACHED_RESULTS, show_spinner=False)
def _compute_once(key: object, _compute: Callable[[], Any]) -> Any:
    return _compute()  # Streamlit leaves a parameter with a leading underscore out of the key
