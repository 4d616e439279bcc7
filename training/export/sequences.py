"""Removes the ONNX sequences that TorchScript lists become. OpenCV has no `Sequence*` operator."""

import onnx_ir as ir

from .graph_builder import add_initializer, create_node, get_input, replace_node


def eliminate_static_sequences(graph: ir.Graph) -> None:
    """Read directly, in place, the elements of each sequence whose length is known statically.

    A sequence that a loop carries is kept.
    """
    elements: dict[ir.Value | None, list[ir.Value]] = {}
    for node in list(graph.all_nodes()):
        operands = [value for value in node.inputs if value is not None]
        if node.op_type in ("SequenceConstruct", "SequenceEmpty"):
            elements[node.outputs[0]] = operands
        elif operands and operands[0] in elements:
            sequence = elements[operands[0]]
            if node.op_type == "SequenceInsert" and len(operands) == 2:  # an append
                elements[node.outputs[0]] = [*sequence, operands[1]]
            else:
                _replace_sequence_reader(graph, node, sequence)
    for value in reversed(elements):
        producer = value.producer() if value else None
        if value and producer and producer.graph and not (value.uses() or value.is_graph_output()):
            producer.graph.remove(producer, safe=True)


def _replace_sequence_reader(graph: ir.Graph, node: ir.Node, sequence: list[ir.Value]) -> None:
    name = str(node.outputs[0].name)
    if node.op_type == "SequenceAt":
        index = ir.convenience.get_const_tensor(get_input(node, 1))
        if index is None:
            return
        replacements = [create_node("Identity", [sequence[index.numpy().item()]], name)]
    elif node.op_type == "ConcatFromSequence":
        axis, replacements = node.attributes["axis"].as_int(), []
        if node.attributes.get_int("new_axis", 0):
            axes = add_initializer(graph, f"{name}.axes", [axis], "int64")
            replacements = [
                create_node("Unsqueeze", [value, axes], f"{name}.{index}")
                for index, value in enumerate(sequence)
            ]
            sequence = [replacement.outputs[0] for replacement in replacements]
        replacements.append(create_node("Concat", sequence, name, {"axis": axis}))
    else:
        return
    replace_node(node.graph or graph, node, replacements)
