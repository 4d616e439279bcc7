import numpy as np
import onnx
import onnx_ir as ir
import pytest
import torch
from onnx.reference import ReferenceEvaluator

from tests.support.networks import randomize_parameters
from training.export.graph_builder import add_initializer, create_node, read_constant
from training.export.graph_passes import hoist_loop_invariants, unstack_loop_state
from training.export.packing import pack_initializers
from training.export.quantization import round_weights

# Three iterations of (a, b) -> (b, a + b + x * x), with (a, b) carried as one stacked tensor.
LOOP_MODEL = """
<ir_version: 8, opset_import: ["" : 17]>
recurrence (float[2, 4] start, float[4] x) => (float[4] result) {
    count = Constant <value = int64 {3}> ()
    always = Constant <value = bool {1}> ()
    result, unused = Loop (count, always, x, start) <body = body (
        int64 iteration, bool condition, float[4] previous, float[2, 4] state
    ) => (bool next_condition, float[4] next_result, float[2, 4] next_state) {
        zero = Constant <value = int64 {0}> ()
        one = Constant <value = int64 {1}> ()
        axes = Constant <value = int64[1] {0}> ()
        square = Mul (x, x)
        b = Gather (state, one)
        a = Gather (state, zero)
        total = Add (a, b)
        next_a = Identity (b)
        next_b = Add (total, square)
        row_a = Unsqueeze (next_a, axes)
        row_b = Unsqueeze (next_b, axes)
        next_state = Concat <axis = 0> (row_a, row_b)
        next_result = Add (previous, next_b)
        next_condition = Identity (condition)
    }>
}
"""


def run_model(model, **inputs):
    [output] = ReferenceEvaluator(ir.to_proto(model)).run(None, inputs)
    return output


def test_loop_passes_simplify_the_body_and_preserve_the_result():
    model = ir.from_onnx_text(LOOP_MODEL)
    inputs = {"start": np.arange(8, dtype="f4").reshape(2, 4), "x": np.arange(4, dtype="f4")}
    expected = run_model(model, **inputs)
    hoist_loop_invariants(model.graph)
    unstack_loop_state(model.graph)
    onnx.checker.check_model(ir.to_proto(model))
    [body] = model.graph.subgraphs()
    assert not {"Constant", "Mul", "Gather"} & {node.op_type for node in body}
    assert [value.name for value in body.inputs[2:]] == ["previous", "a", "b"]
    assert np.array_equal(run_model(model, **inputs), expected)


@pytest.mark.parametrize("storage", ["int8", "float16", "float32"])
def test_packing_is_lossless_for_rounded_weights(storage):
    weight = randomize_parameters(torch.nn.Linear(64, 64)).weight
    round_weights([weight], storage)
    graph = ir.Graph([], [], nodes=[], opset_imports={"": 17})
    initializer = add_initializer(graph, "weight", weight.numpy(), np.float32)
    graph.append(create_node("Identity", [initializer], "output"))
    graph.outputs.extend(graph[0].outputs)
    model = ir.Model(graph, ir_version=8)
    pack_initializers(model)
    [stored] = (array for array in map(read_constant, graph.initializers.values()) if array.ndim)
    assert (stored.dtype, stored.shape) == (storage, weight.shape)
    assert np.array_equal(run_model(model), weight.numpy())
