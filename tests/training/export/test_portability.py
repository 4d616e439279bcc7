"""The graphs that the exporter writes run in OpenVINO and OpenCV, with no conversion."""

import cv2
import numpy as np
import onnx_ir as ir
import pytest
from scipy.special import log_softmax

import zoo
from tests.support.exports import export_smoke_model
from tests.support.runtimes import assert_graphs_are_portable
from training.catalogue import RECIPES
from training.conversion.graphs import load_graph
from training.export.portability import rewrite_for_portability, stabilize_log_softmaxes

# One name for each class of recipe, and the architectures that need a rewrite of their own.
NAMES = {
    (type(recipe), type(recipe.settings)): name
    for name, recipe in reversed(RECIPES.items())
    if not name.startswith("imagenet-")  # they need custom data
}
OTHER_NAMES = "ebm-regression-log", "flow-maf", "pixelcnn-cifar", "seq2seq-attention"


@pytest.mark.release
@pytest.mark.parametrize("name", sorted({*NAMES.values(), *OTHER_NAMES}))
def test_new_export_runs_in_openvino_and_opencv(name, synthetic_data_directory, tmp_path):
    model = export_smoke_model(name, synthetic_data_directory, tmp_path)
    assert_graphs_are_portable(model, model.store.path)


@pytest.mark.parametrize("name", ["codec-mnist", "flow-maf", "flow-mnist"])
def test_a_second_rewrite_changes_nothing(name):
    model = zoo.load(name)
    onnx_model = load_graph(model, model.card.entries[0])
    expected = ir.to_proto(onnx_model)
    rewrite_for_portability(onnx_model, model.card.task)
    assert ir.to_proto(onnx_model) == expected


def test_extreme_logits_stay_finite_in_opencv():
    model = ir.from_onnx_text(
        """<ir_version: 8, opset_import: ["" : 17]>
        extremes (float[1, 3] x) => (float[1, 3] softplus, float[1, 3] log_probs) {
            softplus = Softplus (x)
            log_probs = LogSoftmax <axis = 1> (x)
        }"""
    )
    rewrite_for_portability(model, task="")
    stabilize_log_softmaxes(model.graph)
    content = np.frombuffer(ir.to_proto(model).SerializeToString(), np.uint8)
    network, x = cv2.dnn.readNetFromONNX(content), np.array([[-200, 1, 500]], np.float32)
    network.setInput(x)
    expected = np.logaddexp(0, x), log_softmax(x, 1)
    np.testing.assert_allclose(network.forward(["softplus", "log_probs"]), expected, atol=1e-5)
