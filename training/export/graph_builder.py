"""Helpers for editing an `onnx_ir` graph.

Every new value gets an explicit name: onnx-ir's generated names are unique only within one graph,
and ONNX requires them to be unique across subgraphs too.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx_ir as ir
from numpy.typing import ArrayLike, DTypeLike, NDArray


def create_node(
    op_type: str,
    inputs: Sequence[ir.Value | None],
    output_name: str,
    attributes: Mapping[str, ir.Attr | int] | None = None,
) -> ir.Node:
    """Return a node with one output, which belongs to no graph yet."""
    return ir.node(op_type, inputs, attributes, outputs=[ir.Value(name=output_name)])


def add_initializer(graph: ir.Graph, name: str, values: ArrayLike, dtype: DTypeLike) -> ir.Value:
    initializer = ir.Value(name=name, const_value=ir.tensor(np.asarray(values, dtype), name=name))
    graph.register_initializer(initializer)
    return initializer


def prepend_nodes(graph: ir.Graph, nodes: Sequence[ir.Node]) -> None:
    if len(graph):
        graph.insert_before(graph[0], nodes)
    else:
        graph.extend(nodes)


def replace_node(graph: ir.Graph, node: ir.Node, replacements: Sequence[ir.Node]) -> None:
    """Replace `node`. The last of `replacements` takes over its outputs and their names."""
    ir.convenience.replace_nodes_and_values(
        graph, node, [node], replacements, node.outputs, replacements[-1].outputs
    )


def get_input(node: ir.Node, index: int) -> ir.Value:
    """Return an input that the operator requires."""
    value = node.inputs[index]
    if value is None:
        raise ValueError(f"Input {index} of a {node.op_type} node is missing.")
    return value


def find_producer(value: ir.Value | None, op_type: str) -> ir.Node | None:
    """Return the node that computes `value`, if its operator is `op_type`."""
    producer = value.producer() if value is not None else None
    return producer if producer is not None and producer.op_type == op_type else None


def read_constant(value: ir.Value) -> NDArray[Any]:
    """Return the contents of an initializer or a Constant, through Identity and Cast nodes."""
    while alias := find_producer(value, "Identity") or find_producer(value, "Cast"):
        value = get_input(alias, 0)
    tensor = ir.convenience.get_const_tensor(value)
    if tensor is None:
        raise ValueError(f"The ONNX value {value.name!r} is not a constant.")
    return tensor.numpy()
