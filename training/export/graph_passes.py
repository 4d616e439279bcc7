"""In-place passes over an ONNX graph that onnx-ir does not provide."""

import numpy as np
import onnx_ir as ir
from onnx_ir.passes.common import ClearMetadataAndDocStringPass

from zoo.artifacts.card import Entry, TensorSpec

from .graph_builder import add_initializer, create_node, find_producer, get_input, read_constant

FLOAT = ir.TensorType(ir.DataType.FLOAT)


def strip_debug_info(model: ir.Model) -> None:
    """Remove the names, doc strings and metadata of nodes, which can contain source paths.

    Intermediate values are numbered: their module paths can be most of a deep graph's bytes.
    """
    ClearMetadataAndDocStringPass()(model)
    for node in model.graph.all_nodes():
        node.name = None
    values = (value for node in model.graph.all_nodes() for value in node.outputs)
    for index, value in enumerate(values):
        if value.name and value not in model.graph.outputs:  # an omitted output has no name
            value.name = f"v{index}"


def declare_signature(graph: ir.Graph, entry: Entry) -> None:
    """Declare the card's inputs and outputs, including any input that the graph never reads."""

    def declare_value(value: ir.Value, spec: TensorSpec) -> ir.Value:
        value.type = ir.TensorType(ir.DataType.from_numpy(np.dtype(spec.dtype)))
        value.shape, value.doc_string = ir.Shape(spec.shape), spec.description
        return value

    inputs = {value.name: value for value in graph.inputs}
    graph.inputs.clear()
    for spec in entry.inputs:
        graph.inputs.append(declare_value(inputs.get(spec.name, ir.Value(name=spec.name)), spec))
    for value, spec in zip(graph.outputs, entry.outputs, strict=True):
        declare_value(value, spec)


def hoist_loop_invariants(graph: ir.Graph) -> None:
    """Move each node whose result is the same in every iteration in front of its loop."""
    loops = [node for node in graph.all_nodes() if node.op_type == "Loop"]
    for loop in reversed(loops):  # inner loops first, so that a node can leave several
        body = loop.attributes["body"].as_graph()
        for node in list(body):
            is_invariant = (
                node.op_type not in ("If", "Loop")
                and all(value is None or value.graph is not body for value in node.inputs)
                and not any(value.is_graph_output() for value in node.outputs)
            )
            if is_invariant:
                body.remove(node)
                loop.prepend(node)


def clear_loop_dimension_names(graph: ir.Graph) -> None:
    """Make the dynamic axes of loop-carried values anonymous.

    PyTorch gives one name to axes whose initial sizes are equal, and ONNX Runtime then reuses
    buffers as if they stayed equal.
    """
    for loop in (node for node in graph.all_nodes() if node.op_type == "Loop"):
        body = loop.attributes["body"].as_graph()
        for value in (*body.inputs, *body.outputs):
            if value.shape is not None:
                sizes = [size if isinstance(size, int) else None for size in value.shape]
                value.shape = ir.Shape(sizes)


def unstack_loop_state(graph: ir.Graph) -> None:
    """Replace each stacked loop-carried tensor with one loop-carried value for each slice.

    TorchScript can carry a variable number of tensors only as a stack, which is copied twice in
    every iteration. This applies where the body only indexes the stack and then rebuilds it.
    Run it after `hoist_loop_invariants`, which moves the indices out of the body.
    """
    for loop in [node for node in graph.all_nodes() if node.op_type == "Loop"]:
        body = loop.attributes["body"].as_graph()
        # A body's inputs are (iteration, condition, *state), and its outputs (condition, *state).
        states = zip(loop.inputs[2:], body.inputs[2:], body.outputs[1:], loop.outputs, strict=True)
        initial_values, final_values = [], []
        slice_initial_values: list[ir.Value] = []
        slice_final_values: list[ir.Value] = []
        for initial, current, updated, final in list(states):
            gathers, updated_slices = current.consumers(), _find_stacked_values(updated)
            if not (
                1 < len(updated_slices) == len(gathers)
                and all(node.op_type == "Gather" for node in gathers)
            ):
                initial_values.append(initial)
                final_values.append(final)
                continue
            gathers = sorted(gathers, key=lambda node: int(read_constant(get_input(node, 1))))
            for gather, updated_slice in zip(gathers, updated_slices, strict=True):
                index, name = get_input(gather, 1), gather.outputs[0].name
                initial_slice = create_node("Gather", [initial, index], f"{name}.initial")
                loop.prepend(initial_slice)
                slice_initial_values.append(initial_slice.outputs[0])
                slice_final_values.append(ir.Value(name=f"{name}.final"))
                body.inputs.append(ir.Value(name=name, type=FLOAT))
                gather.outputs[0].replace_all_uses_with(body.inputs[-1])
                body.remove(gather, safe=True)
                body.outputs.append(updated_slice)
                body.outputs[-1].type = FLOAT
            body.inputs.remove(current)
            body.outputs.remove(updated)
            if final.uses() or final.is_graph_output():
                stacking = _create_stack(
                    graph, slice_final_values[-len(gathers) :], f"{final.name}.stack"
                )
                loop.append(stacking)
                final.replace_all_uses_with(stacking[-1].outputs[0], replace_graph_outputs=True)
        if slice_final_values:
            inputs = [*loop.inputs[:2], *initial_values, *slice_initial_values]
            outputs = [ir.Value(name=value.name) for value in final_values]
            new_loop = ir.node(
                "Loop", inputs, loop.attributes, outputs=outputs + slice_final_values
            )
            ir.convenience.replace_nodes_and_values(
                loop.graph or graph, loop, [loop], [new_loop], final_values, outputs
            )


def _create_stack(graph: ir.Graph, values: list[ir.Value], name: str) -> list[ir.Node]:
    """Return the nodes of `torch.stack(values)`. The last computes the result."""
    axes = add_initializer(graph, f"{name}.axes", [0], np.int64)
    nodes = [create_node("Unsqueeze", [value, axes], f"{value.name}.row") for value in values]
    concat = create_node("Concat", [node.outputs[0] for node in nodes], name, {"axis": 0})
    concat.outputs[0].type = FLOAT
    return [*nodes, concat]


def _find_stacked_values(value: ir.Value) -> list[ir.Value]:
    """Return the operands of the `torch.stack` that computes `value`, or none."""
    concat = find_producer(value, "Concat")
    producers = [find_producer(operand, "Unsqueeze") for operand in concat.inputs] if concat else []
    operands = [get_input(node, 0) for node in producers if node is not None]
    return operands if len(operands) == len(producers) else []
