"""Rewrites the standard ONNX that OpenVINO or OpenCV's DNN module rejects or miscompiles.

No rewrite changes a bit of ONNX Runtime's outputs, and `rewrite_for_portability` is idempotent.
"""

from typing import Any

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray
from onnx.reference import ReferenceEvaluator
from onnx_ir.passes.common import RemoveUnusedNodesPass

from .graph_builder import (
    add_initializer,
    create_node,
    find_producer,
    get_input,
    read_constant,
    replace_node,
)

SOFTPLUS_LIMIT = 80.0  # above it, softplus(x) is x in float32. exp overflows at 88.7.


def rewrite_for_portability(model: ir.Model, task: str) -> None:
    """Apply, in place, the rewrites that follow the packing of weights. `task` is the card's."""
    _fold_expand_shapes(model.graph)
    _separate_broadcasts_from_gemms(model.graph)
    _clamp_softplus_inputs(model.graph)
    _negate_square_weights(model.graph)
    if task == "codec":
        _rewrite_codec_scatters(model.graph)
    RemoveUnusedNodesPass()(model)


def expand_quantized_convolutions(graph: ir.Graph) -> None:
    """Replace, in place, each QLinearConv with DequantizeLinear, Conv and QuantizeLinear.

    OpenVINO applies the per-filter scales of a QLinearConv along the wrong axis. Runtimes fuse the
    expanded form into an integer convolution again.
    """
    for node in [node for node in graph if node.op_type == "QLinearConv"]:
        name, inputs = str(node.outputs[0].name), [get_input(node, index) for index in range(9)]
        activation, filters, output_quantization = inputs[:3], inputs[3:6], inputs[6:8]
        bias_scales = read_constant(activation[1]) * read_constant(filters[1])
        bias = inputs[8], add_initializer(graph, f"{name}.bias_scales", bias_scales, np.float32)
        operands = [
            create_node("DequantizeLinear", activation, f"{name}.x"),
            create_node("DequantizeLinear", filters, f"{name}.w", {"axis": 0}),
            create_node("DequantizeLinear", bias, f"{name}.b", {"axis": 0}),
        ]
        values = [operand.outputs[0] for operand in operands]
        convolution = create_node("Conv", values, f"{name}.y", node.attributes)
        quantize = create_node("QuantizeLinear", [*convolution.outputs, *output_quantization], name)
        replace_node(graph, node, [*operands, convolution, quantize])


def stabilize_log_softmaxes(graph: ir.Graph) -> None:
    """Compute each LogSoftmax, in place, as x - max(x) + max(LogSoftmax(x)).

    OpenCV takes the log of a softmax, which is -inf about 100 nats below the maximum. The rewrite
    adds four passes over the logits, so the exporter leaves it to `export --format onnx`.
    """
    for node in [node for node in graph if node.op_type == "LogSoftmax"]:
        name, x = str(node.outputs[0].name), get_input(node, 0)
        axes = {"axes": ir.AttrInt64s("axes", [node.attributes.get_int("axis", -1)])}
        log_probs = create_node("LogSoftmax", [x], f"{name}.unstable", node.attributes)
        offset = create_node("ReduceMax", log_probs.outputs, f"{name}.offset", axes)
        peak = create_node("ReduceMax", [x], f"{name}.peak", axes)
        shifted = create_node("Sub", [x, *peak.outputs], f"{name}.shifted")
        total = create_node("Add", [*shifted.outputs, *offset.outputs], name)
        replace_node(graph, node, [log_probs, offset, peak, shifted, total])


def _clamp_softplus_inputs(graph: ir.Graph) -> None:
    """Compute each Softplus as max(x, Softplus(min(x, limit))). OpenCV's overflows to inf."""
    for node in [node for node in graph if node.op_type == "Softplus"]:
        name, x = str(node.outputs[0].name), get_input(node, 0)
        if [consumer.op_type for consumer in node.outputs[0].consumers()] == ["Max"]:
            continue  # already rewritten
        limit = add_initializer(graph, f"{name}.limit", SOFTPLUS_LIMIT, np.float32)
        clamped = create_node("Min", [x, limit], f"{name}.clamped")
        softplus = create_node("Softplus", clamped.outputs, f"{name}.bounded")
        maximum = create_node("Max", [x, *softplus.outputs], name)
        replace_node(graph, node, [clamped, softplus, maximum])


def _fold_expand_shapes(graph: ir.Graph) -> None:
    """Replace each shape of an Expand that is computed from constants with an initializer.

    OpenCV crashes while it folds the Where that PyTorch exports for `expand(-1, 3)`.
    """
    constants = _find_constants(graph)
    for node in [node for node in graph if node.op_type == "Expand"]:
        if node.inputs[1] in constants and find_producer(node.inputs[1], "Where"):
            shape = _evaluate_constant(get_input(node, 1))
            name = f"{node.outputs[0].name}.shape"
            node.replace_input_with(1, add_initializer(graph, name, shape, np.int64))


def _separate_broadcasts_from_gemms(graph: ir.Graph) -> None:
    """Insert a Flatten where a constant (1, K) is subtracted from a Gemm's output (N, 1).

    OpenCV fuses the two, and then rejects the constant for not having one value per channel.
    """
    constants = _find_constants(graph)
    for node in [node for node in graph if node.op_type == "Sub"]:
        if find_producer(node.inputs[0], "Gemm") and node.inputs[1] in constants:
            flatten = create_node("Flatten", node.inputs[:1], f"{node.outputs[0].name}.minuend")
            node.prepend(flatten)
            node.replace_input_with(0, flatten.outputs[0])


def _negate_square_weights(graph: ir.Graph) -> None:
    """Negate both operands of each MatMul whose weight (K, K) has row scales and no Transpose.

    That is a backward pass. The forward pass multiplies by the transpose of the same weight, and
    OpenVINO silently uses one packed copy for both.
    """
    constants = _find_constants(graph)
    for node in [node for node in graph if node.op_type == "MatMul"]:
        product = find_producer(node.inputs[1], "Mul")
        if not (product and node.inputs[1] in constants):
            continue
        weight, scales = (_evaluate_constant(get_input(product, index)) for index in (0, 1))
        if scales.shape[1:] == (1,) and weight.shape == (scales.size, scales.size):
            for index, operand in enumerate(node.inputs):
                negation = create_node("Neg", [operand], f"{node.outputs[0].name}.negated{index}")
                node.prepend(negation)
                node.replace_input_with(index, negation.outputs[0])


def _rewrite_codec_scatters(graph: ir.Graph) -> None:
    """Rewrite the two ScatterElements of a codec for OpenCV.

    It rejects the negative axis of the one over logits (N, K, 256). It also rejects more updates
    than data, as the histogram (N, 256) has, so that one is padded and its result cropped.
    """
    scatters = [node for node in graph if node.op_type == "ScatterElements"]
    if all(node.attributes["axis"].as_int() > 0 for node in scatters):  # already rewritten
        return
    for node in scatters:
        name, axis = str(node.outputs[0].name), node.attributes["axis"].as_int()
        if axis == -1:
            node.attributes["axis"] = ir.AttrInt64("axis", 2)
            continue
        data, indices, updates = (get_input(node, index) for index in range(3))
        zero, axes = (add_initializer(graph, f"{name}.{i}", [i], np.int64) for i in (0, axis))
        size = create_node("Shape", [data], f"{name}.size", {"start": axis, "end": axis + 1})
        padded = create_node("Concat", [data, updates], f"{name}.padded", {"axis": axis})
        inputs = [*padded.outputs, indices, updates]
        scatter = create_node("ScatterElements", inputs, f"{name}.wide", node.attributes)
        crop = create_node("Slice", [*scatter.outputs, zero, *size.outputs, axes], name)
        replace_node(graph, node, [size, padded, scatter, crop])


def _find_constants(graph: ir.Graph) -> set[ir.Value | None]:
    """Return the values of `graph`, outside its subgraphs, that depend on none of its inputs."""
    constants: set[ir.Value | None] = {None, *graph.initializers.values()}
    for node in graph:
        if node.op_type not in ("If", "Loop") and constants.issuperset(node.inputs):
            constants.update(node.outputs)
    return constants


def _evaluate_constant(value: ir.Value) -> NDArray[Any]:
    """Compute `value`, which depends on no input of its graph."""
    node = value.producer()
    if node is None:
        return read_constant(value)
    feeds = {str(operand.name): _evaluate_constant(operand) for operand in node.inputs if operand}
    outputs = ReferenceEvaluator(ir.to_proto(node)).run([str(value.name)], feeds)
    return np.asarray(next(iter(outputs)))
