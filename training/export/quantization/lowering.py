"""Rewrites simulated quantization in an ONNX graph as operators that run in integers."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import onnx_ir as ir

from ..graph_builder import (
    add_initializer,
    create_node,
    find_producer,
    get_input,
    prepend_nodes,
    read_constant,
    replace_node,
)
from ..packing import Int8Weight
from .weights import SCALE_RESOLUTION


class QuantizedValue(NamedTuple):
    """A quantized tensor, in the order of the inputs of DequantizeLinear."""

    integers: ir.Value
    scale: ir.Value
    zero_point: ir.Value


def lower_convolutions(graph: ir.Graph) -> None:
    """Lower each `QuantizedConv2d` to QLinearConv, and each other `FakeQuantize` to QuantizeLinear.

    A multiplication by a constant becomes the scale of a DequantizeLinear, so ONNX Runtime fuses
    the residual additions into integer ones too.
    """
    for node in list(graph):
        name = str(node.outputs[0].name)
        if node.op_type == "Round" and (clip := find_producer(node.inputs[0], "Clip")):
            scale = add_initializer(graph, f"{name}.scale", 1, np.float32)
            minimum = read_constant(get_input(clip, 1))
            zero_point = add_initializer(graph, f"{name}.zero", -minimum, np.uint8)
            if convolution := find_producer(clip.inputs[0], "Conv"):
                quantize = _create_qlinear_conv(graph, convolution, scale, zero_point, f"{name}.q")
            else:
                inputs = [clip.inputs[0], scale, zero_point]
                quantize = create_node("QuantizeLinear", inputs, f"{name}.q")
            output = QuantizedValue(quantize.outputs[0], scale, zero_point)
            replace_node(graph, node, [quantize, create_node("DequantizeLinear", output, name)])
        elif node.op_type == "Mul" and (operand := _find_quantized_value(node.inputs[0])):
            factor = read_constant(get_input(node, 1)) * read_constant(operand.scale)
            scaled = operand._replace(
                scale=add_initializer(graph, f"{name}.scale", factor, np.float32)
            )
            replace_node(graph, node, [create_node("DequantizeLinear", scaled, name)])


def lower_matmuls(graph: ir.Graph, int8_weights: Mapping[ir.Value, Int8Weight]) -> None:
    """Feed each MatMul of a quantized input and an int8 weight from two DequantizeLinear nodes.

    ONNX Runtime fuses that pattern into one integer matmul. `int8_weights` is the result of
    `pack_initializers`.
    """
    zero_point = add_initializer(graph, "weight_zero", 0, np.int8)
    transposes = []
    for node in list(graph.all_nodes()):
        if node.op_type != "MatMul" or not _find_quantized_value(node.inputs[0]):
            continue
        float_transpose = find_producer(node.inputs[1], "Transpose")
        if float_transpose and (weight := int8_weights.get(get_input(float_transpose, 0))):
            name = node.outputs[0].name
            transposes.append(create_node("Transpose", [weight.integers], f"{name}.columns"))
            transposed = QuantizedValue(transposes[-1].outputs[0], weight.scale, zero_point)
            dequantize = create_node("DequantizeLinear", transposed, f"{name}.weights")
            node.prepend(dequantize)
            node.replace_input_with(1, dequantize.outputs[0])
    prepend_nodes(graph, transposes)


def lower_int8_linears(graph: ir.Graph) -> None:
    """Feed the MatMul of each `Int8Linear` from a DequantizeLinear with one scale for each column.

    ONNX Runtime fuses that into an integer matmul, so the weight is never expanded to float32.
    The weight's Transpose goes beside the MatMul, even in a loop, where it is folded to a local
    constant. ONNX Runtime prepacks no constant from two graphs up, and would pack it at every step.
    """
    for node in list(graph.all_nodes()):
        matmul = find_producer(node.inputs[0], "MatMul") if node.op_type == "Mul" else None
        if not (matmul and _find_quantized_value(matmul.inputs[0])):
            continue
        float_transpose = find_producer(matmul.inputs[1], "Transpose")
        if float_transpose and (cast := find_producer(float_transpose.inputs[0], "Cast")):
            name = str(node.outputs[0].name)
            transpose = create_node("Transpose", [cast.inputs[0]], f"{name}.columns")
            inputs = [transpose.outputs[0], node.inputs[1]]
            dequantize = create_node("DequantizeLinear", inputs, f"{name}.weights", {"axis": 1})
            product = create_node("MatMul", [matmul.inputs[0], *dequantize.outputs], name)
            replace_node(node.graph or graph, node, [transpose, dequantize, product])


def _find_quantized_value(value: ir.Value | None) -> QuantizedValue | None:
    """Return the integer form of `value`, if a DequantizeLinear computes it."""
    if dequantize := find_producer(value, "DequantizeLinear"):
        return QuantizedValue(*(get_input(dequantize, index) for index in range(3)))
    return None


def _create_qlinear_conv(
    graph: ir.Graph,
    convolution: ir.Node,
    output_scale: ir.Value,
    output_zero_point: ir.Value,
    name: str,
) -> ir.Node:
    """Recover each filter's scale as the greatest common divisor of its weights and its bias."""
    activation = _find_quantized_value(convolution.inputs[0])
    if activation is None:
        raise ValueError(f"The input of the quantized convolution {name!r} is not quantized.")
    weight, bias = (
        (read_constant(get_input(convolution, index)) / SCALE_RESOLUTION).astype(np.int64)
        for index in (1, 2)
    )
    divisors = np.gcd(np.gcd.reduce(weight, axis=(1, 2, 3)), bias).clip(1)
    filters = QuantizedValue(
        add_initializer(graph, f"{name}.weight", weight // divisors[:, None, None, None], np.int8),
        add_initializer(graph, f"{name}.scales", divisors * SCALE_RESOLUTION, np.float32),
        add_initializer(graph, f"{name}.zeros", np.zeros_like(divisors), np.int8),
    )
    biases = add_initializer(graph, f"{name}.bias", bias // divisors, np.int32)
    inputs = [*activation, *filters, output_scale, output_zero_point, biases]
    return create_node("QLinearConv", inputs, name, convolution.attributes)
