"""The int8 graph of the exported beam search."""

from dataclasses import replace

import onnx
import pytest

from tests.support.networks import randomize_parameters
from training.catalogue import RECIPES
from training.data.store import DatasetStore
from training.export.formats import serialize_export
from zoo.runtime.onnxruntime_compat import import_onnxruntime


# The T5 has an outer loop that drops finished sentences, and sizes its position bias at each step.
@pytest.mark.parametrize(
    ("name", "allowed_operators"), [("seq2seq-transformer", set()), ("seq2seq-large", {"Shape"})]
)
def test_onnxruntime_fuses_every_matmul_of_the_search_loop_to_int8(
    name, allowed_operators, synthetic_data_directory, tmp_path
):
    recipe = RECIPES[name].with_smoke_test_settings()
    network = randomize_parameters(recipe.build_network(), 0.2)
    data = recipe.load_data(DatasetStore(synthetic_data_directory))
    export = recipe.quantize_export(recipe.build_export(network), network, data)
    translate_only = replace(export, entries=export.entries[:1])
    onnxruntime, optimized_path = import_onnxruntime(), tmp_path / "optimized.onnx"
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.optimized_model_filepath = 3, str(optimized_path)
    files, _ = serialize_export(translate_only, network_state={}, summary="")
    onnxruntime.InferenceSession(files["translate.onnx"], options)

    body = onnx.load(optimized_path).graph
    while loops := [node for node in body.node if node.op_type == "Loop"]:
        body = onnx.helper.get_node_attr_value(loops[0], "body")
    operators = {node.op_type for node in body.node}
    assert "QuantizeLinear" in operators
    assert not operators & {"DequantizeLinear", "Shape"} - allowed_operators
    assert len(body.input) == len({value.name for value in body.input})
    if name == "seq2seq-large":  # ONNX Runtime prepacks no constant from two graphs up
        weights = {node.input[1] for node in body.node if node.op_type == "MatMulIntegerToFloat"}
        assert weights and weights <= {initializer.name for initializer in body.initializer}
