"""Writes `weights.safetensors`, which is also the external data of a large model's ONNX graphs.

A safetensors file is an 8-byte header length, a JSON header, and the raw tensors. The library
orders them by decreasing item size, so each offset is a multiple of its tensor's item size.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import safetensors.numpy
from numpy.typing import NDArray
from onnx.external_data_helper import set_external_data
from torch import Tensor

from zoo.array_types import Arrays
from zoo.artifacts.card import DERIVED_TENSOR_PREFIX, SCALE_SUFFIX, WEIGHTS_FILE
from zoo.artifacts.store import compute_checksum

from .packing import MIN_PACKED_SIZE, pack_array

MIN_EXTERNAL_SAVING = 1_000_000  # bytes. Below it, self-contained graphs are worth their size.
_HEADER_LENGTH_SIZE = 8
# Shape inference reads integer tensors of other types, and cannot read external data.
_EXTERNAL_TYPES = onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16, onnx.TensorProto.INT8


def serialize_weights(
    network_state: Mapping[str, Tensor], graphs: Sequence[onnx.ModelProto]
) -> tuple[bytes, bool]:
    """Return the weights file, and whether `graphs` were changed in place to refer to it.

    They are if that saves more than `MIN_EXTERNAL_SAVING` bytes. An initializer is matched to a
    tensor of `network_state` by its contents. One with no match, such as a convolution with its
    batch norm folded in, is added to the file under `DERIVED_TENSOR_PREFIX`.
    """
    arrays = _pack_state(network_state)
    names_by_hash = {_hash_array(array): name for name, array in arrays.items()}
    derived_arrays: Arrays = {}
    references = []
    saved_bytes = 0
    for initializer in (tensor for graph in graphs for tensor in graph.graph.initializer):
        array = onnx.numpy_helper.to_array(initializer)
        if initializer.data_type not in _EXTERNAL_TYPES or array.size < MIN_PACKED_SIZE:
            continue
        key = _hash_array(array)
        if key in names_by_hash:
            saved_bytes += array.nbytes
        else:
            names_by_hash[key] = f"{DERIVED_TENSOR_PREFIX}{len(derived_arrays)}"
            derived_arrays[names_by_hash[key]] = array
        references.append((initializer, names_by_hash[key]))
    if saved_bytes <= MIN_EXTERNAL_SAVING:
        return _encode_arrays(arrays), False

    content = _encode_arrays(arrays | derived_arrays)
    data_start = _HEADER_LENGTH_SIZE + int.from_bytes(content[:_HEADER_LENGTH_SIZE], "little")
    header = json.loads(content[_HEADER_LENGTH_SIZE:data_start])
    for initializer, name in references:
        start, end = header[name]["data_offsets"]
        set_external_data(initializer, WEIGHTS_FILE, data_start + start, end - start)
        initializer.ClearField("raw_data")
    checksum = compute_checksum(content)
    for graph in graphs:
        graph.metadata_props.add(key="weights_sha256", value=checksum)
    return content, True


def _pack_state(network_state: Mapping[str, Tensor]) -> Arrays:
    """Pack each tensor. A tied weight is stored once, under its first name."""
    first_names = {tensor: name for name, tensor in reversed(list(network_state.items()))}
    arrays = {}
    for tensor, name in first_names.items():
        arrays[name], scale = pack_array(tensor.detach().numpy())
        if scale is not None:
            arrays[name + SCALE_SUFFIX] = scale
    return arrays


def _hash_array(array: NDArray[Any]) -> tuple[str, bytes]:
    return array.dtype.name, hashlib.sha256(array.tobytes()).digest()


def _encode_arrays(arrays: Arrays) -> bytes:
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    return safetensors.numpy.save(contiguous, metadata={"format": "pt"})
