"""Lossless compression of weights. A runtime unpacks them once, on load."""

from typing import Any, NamedTuple

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray
from onnx_ir.passes.common import LiftConstantsToInitializersPass

from .graph_builder import add_initializer, create_node, prepend_nodes, read_constant

MIN_PACKED_SIZE = 256  # elements. Below it, the unpacking nodes cost more bytes than packing saves.


class Int8Weight(NamedTuple):
    """The two initializers whose product is a float32 weight."""

    integers: ir.Value
    scale: ir.Value


class PackedArray(NamedTuple):
    """An array that equals `values * scale`, or `values` if `scale` is None."""

    values: NDArray[Any]
    scale: NDArray[np.float32] | None = None


def pack_array(array: NDArray[Any]) -> PackedArray:
    """Return a float32 `array` in the smallest type that represents it exactly.

    The candidates are int8 with a scalar scale, int8 with a scale (O, 1, ...) for each of the O
    rows, and float16. A small array, or one of another dtype, is unchanged.
    """
    if array.dtype != np.float32 or array.size < MIN_PACKED_SIZE:
        return PackedArray(array)
    magnitudes = np.abs(array)
    peaks = [magnitudes.max()]
    if array.size > 4 * len(array):  # otherwise the scales would cost more bytes than int8 saves
        peaks.append(magnitudes.max(tuple(range(1, array.ndim)), keepdims=True))
    with np.errstate(all="ignore"):
        for peak in peaks:
            scale = np.where(peak > 0, peak / 127, np.float32(1))
            integers = (array / scale).round()
            if np.array_equal(integers * scale, array):
                return PackedArray(integers.astype(np.int8), scale)
        halves = array.astype(np.float16)
    return PackedArray(halves if np.array_equal(halves, array) else array)


def pack_initializers(model: ir.Model) -> dict[ir.Value, Int8Weight]:
    """Store each float32 weight in the smallest of int8 and float16 that represents it exactly.

    Returns:
        The int8 form of each weight that has one, keyed by its unpacked value.
    """
    LiftConstantsToInitializersPass(size_limit=MIN_PACKED_SIZE)(model)  # such as an LSTM's weights
    graph = model.graph
    to_float32 = {"to": int(ir.DataType.FLOAT)}
    unpacking_nodes, int8_weights = [], {}
    for name, initializer in list(graph.initializers.items()):
        weight = read_constant(initializer)
        if weight.dtype != np.float32:
            continue
        values, scale = pack_array(weight)
        if values.dtype == np.float32:
            continue
        stored = add_initializer(graph, f"{name}.packed", values, values.dtype)
        if scale is None:
            unpacking_nodes.append(create_node("Cast", [stored], name, to_float32))
        else:
            packed = Int8Weight(stored, add_initializer(graph, f"{name}.scale", scale, np.float32))
            cast = create_node("Cast", [stored], f"{name}.widened", to_float32)
            unpacking_nodes += [cast, create_node("Mul", [*cast.outputs, packed.scale], name)]
            int8_weights[unpacking_nodes[-1].outputs[0]] = packed
        initializer.replace_all_uses_with(
            unpacking_nodes[-1].outputs[0], replace_graph_outputs=True
        )
        del graph.initializers[name]
    prepend_nodes(graph, unpacking_nodes)
    return int8_weights
