"""Reuses a loaded model's outputs, because many tests render each view with the same inputs."""

import copy
import hashlib
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock
from weakref import WeakKeyDictionary

from zoo.array_types import Arrays
from zoo.artifacts.card import Entry
from zoo.runtime.backends import OnnxBackend, Outputs

_outputs: WeakKeyDictionary[OnnxBackend, dict[bytes, list[Outputs]]] = WeakKeyDictionary()
_run_uncached = OnnxBackend.run


def _run_cached(backend: OnnxBackend, entry: Entry, batches: list[Arrays]) -> list[Outputs]:
    outputs = _outputs.setdefault(backend, {})
    key = hashlib.sha256(pickle.dumps((entry.name, batches))).digest()
    if key not in outputs:
        outputs[key] = _run_uncached(backend, entry, batches)
    return copy.deepcopy(outputs[key])


@contextmanager
def memoize_inference() -> Iterator[None]:
    """Inside the block, each ONNX backend runs an entry point once for equal inputs."""
    with mock.patch.object(OnnxBackend, "run", _run_cached):
        yield
