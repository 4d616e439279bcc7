"""The exported classifiers: int8 classification and block ablation."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import zoo
from dashboard.example_images import load_cifar10_examples
from training.cli import main
from training.depth.eager import load_network


@pytest.fixture(scope="module")
def resnet():
    return zoo.load("resnet-20")


@pytest.mark.parametrize("override", ["residual=false", "batch_norm=false", "pre_activation=true"])
def test_every_architecture_variant_exports(
    override, cifar_batch, synthetic_data_directory, tmp_path
):
    options = ["--data", str(synthetic_data_directory), "--out", str(tmp_path), "--jobs", "1"]
    assert main(["resnet-20", "--quick", "--set", "depth=14", "--set", override, *options]) == 0
    model, (images, _) = zoo.load("resnet-20", root=tmp_path), cifar_batch
    expected = load_network(model)(images).softmax(1)
    np.testing.assert_allclose(model.predict_without(images.numpy(), []), expected, atol=1e-4)
    np.testing.assert_allclose(model.predict(images.numpy()), expected, atol=0.1)


def test_int8_probabilities_are_close_to_float32(resnet):
    images, _ = load_cifar10_examples()
    errors = np.abs(resnet.predict(images) - resnet.predict_without(images, []))
    assert errors.max(1).mean() < 0.015


def test_every_convolution_is_int8_and_cannot_saturate(resnet):
    graph = onnx.load_from_string(resnet.store.read("classify.onnx")).graph
    assert not [node for node in graph.node if node.op_type == "Conv"]
    filters = [numpy_helper.to_array(t) for t in graph.initializer if len(t.dims) == 4]
    assert len(filters) == 19 + 2  # and two downsampling shortcuts
    for weights in filters:
        rows = weights.transpose(0, 2, 3, 1).reshape(len(weights), -1).astype(int)
        assert np.abs(rows[:, :-1:2] + rows[:, 1::2]).max() <= 128


def test_ablation_removes_exactly_the_given_blocks(resnet, cifar_batch):
    images, _ = cifar_batch
    network = load_network(resnet)
    del network.blocks[7], network.blocks[1]
    probabilities = resnet.predict_without(images.numpy(), [1, 7])
    np.testing.assert_allclose(probabilities, network(images).softmax(1), atol=1e-4)


@pytest.mark.parametrize("blocks", [[9], [-1], "1", 1])
def test_ablation_rejects_invalid_blocks(blocks, resnet, cifar_batch):
    with pytest.raises(zoo.InputError, match="block"):
        resnet.predict_without(cifar_batch[0].numpy(), blocks)
