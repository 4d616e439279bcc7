"""The values that the diagrams show, against PyTorch and the models' public methods."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import zoo
from dashboard.example_images import list_example_paths, load_fashion_mnist_examples
from tests.support.exports import export_smoke_model
from zoo.analysis.depth.block_trace import trace_block, trace_without_shortcut
from zoo.analysis.energy.architecture_trace import OUTPUT_YS, trace_energy
from zoo.analysis.energy.jepa_branches import create_views, trace_branches
from zoo.analysis.likelihood.coupling_trace import count_couplings, trace_coupling
from zoo.analysis.likelihood.gated_stacks import trace_stacks
from zoo.analysis.translation.unrolling import END_LABEL, unroll_translation
from zoo.networks.depth.resnet import BasicBlock
from zoo.networks.likelihood.flows.affine_coupling import AffineCoupling
from zoo.networks.likelihood.pixelcnn.gated import GatedPixelCNN
from zoo.runtime.rng import create_image_noise

SENTENCE = "My sister bought a red car."


def read_example(model, kind, name):
    return zoo.read_image(list_example_paths(kind)[name], like=model)[0]


def find_modules(network, module_class):
    return [module for module in network.modules() if isinstance(module, module_class)]


def record_calls(module):
    """Return a list that receives the first input and the output of each call of `module`."""
    calls = []
    module.register_forward_hook(lambda _, inputs, output: calls.append((inputs[0], output)))
    return calls


def assert_close(actual, expected, tolerance=2e-3):
    expected = expected.detach().numpy() if isinstance(expected, torch.Tensor) else expected
    np.testing.assert_allclose(actual, expected, atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize("name", ["resnet-20", "plain-20"])
def test_block_trace_matches_pytorch(name):
    model, network = zoo.load(name), zoo.load_network(name)
    image = read_example(model, "photo", "horse")
    pixels = torch.tensor(image).permute(2, 0, 1)[None] / 255
    for index in (0, 3, 8):  # the first, one that halves the resolution, and the last
        block = find_modules(network, BasicBlock)[index]
        calls, trace = record_calls(block), trace_block(model, image, index)
        assert_close(trace.probabilities, network(pixels).softmax(1)[0])
        x, output = calls[0]
        assert_close(trace.shortcut, block.shortcut(x)[0])
        assert_close(trace.branch, block.branch(x)[0])
        assert_close(trace.total, trace.branch + block.residual * trace.shortcut)
        assert_close(trace.output, output[0])
        if block.residual:
            cut, block.residual = trace_without_shortcut(model, image, index, trace), False
            assert_close(cut.probabilities, network(pixels).softmax(1)[0])
            assert_close(cut.output, calls[1][1][0])
            block.residual = True
    with pytest.raises(zoo.InputError, match="block_index"):
        trace_block(model, image, 9)


@pytest.mark.parametrize(("variant", "lag"), [("forward", 8), ("reversed", 2), ("attention", 2)])
def test_unrolled_translation_matches_the_public_methods(variant, lag):
    model = zoo.load(f"seq2seq-{variant}")
    result = unroll_translation(model, SENTENCE)
    assert result.translation == model.hypotheses(SENTENCE, beam=1)[0].text
    assert (result.source_tokens[result.first_token_index], result.first_token_lag) == ("My", lag)
    tokens, probabilities = zip(*(row[0] for row in result.candidates), strict=True)
    assert tokens[-1] == result.source_tokens[-1] == END_LABEL
    assert_close(np.log(probabilities).sum(), model.score(SENTENCE, [result.translation])[0])
    top_state = result.context_vector.reshape(result.layer_count, 2, -1)[-1, 0]
    assert_close(result.encoder_states[-1], top_state)
    if variant == "attention":
        assert result.source_tokens[result.attention[tokens.index("sœur")].argmax()] == "sister"
    else:
        assert result.attention is None
        assert_close(result.context_vector, model.embed([SENTENCE])[0])


def test_sentence_over_the_token_limit_is_rejected():
    with pytest.raises(zoo.InputError, match="has 21 tokens"):
        unroll_translation(zoo.load("seq2seq-forward"), "a " * 21)


def test_stack_trace_matches_pytorch():
    model = zoo.load("pixelcnn-gated-mnist")
    [network] = find_modules(zoo.load_network("pixelcnn-gated-mnist"), GatedPixelCNN)
    image = read_example(model, "digit", "2-01")
    trace = trace_stacks(model, image)
    assert_close(trace.pixel_bits, model.pixel_bits(image[None]).ravel())
    assert trace.window_shape == network.local_conv.kernel_size
    assert len(trace.vertical) == len(network.vertical_stack)
    assert len(trace.horizontal) == len(network.horizontal_stack)

    vertical_calls = record_calls(network.vertical_stack[-1])
    horizontal_calls = record_calls(network.horizontal_stack[-1])
    network(torch.tensor(image[None]), torch.tensor([-1]), torch.arange(image.size))
    [(x, output)] = vertical_calls
    assert_close(trace.vertical[-1], (output - x)[0].permute(1, 2, 0))
    [(x, output)] = horizontal_calls
    projection = network.horizontal_stack[-1].down_projection.weight.detach().numpy()
    assert_close(trace.horizontal[-1] @ projection.T, output - x)


@pytest.mark.parametrize("index", [0, -1], ids=["fine", "coarse"])
def test_coupling_trace_matches_pytorch(index):
    model, network = zoo.load("flow-mnist"), zoo.load_network("flow-mnist")
    layers = find_modules(network.fine_flow, AffineCoupling) + list(network.coarse_flow.layers)
    assert count_couplings(model) == len(layers)
    images = read_example(model, "digit", "2-01")[None]
    trace = trace_coupling(model, images[0], index % len(layers))
    calls = record_calls(layers[index])
    inputs = torch.tensor(images), torch.tensor(create_image_noise(images))
    log_density = network(*inputs)[1] - network.dequantize(*inputs)[1]
    assert_close(trace.base_log_prob + trace.log_dets.sum(), log_density[0], 0.02)

    def arrange_as_image(tensor):
        return F.pixel_shuffle(tensor, 2)[0].permute(1, 2, 0).flatten(1)

    x, (z, log_det) = calls[0]
    assert_close(trace.x, arrange_as_image(x))
    assert_close(trace.z, arrange_as_image(z))
    assert_close(trace.log_dets[index], log_det[0], 0.02)
    assert_close(trace.z, (trace.x + trace.shift) * np.exp(trace.log_scale))
    assert trace.reconstruction_error < 1e-4

    is_transformed = trace.is_transformed[trace.window]
    diagonal = [1] * 8 + np.exp(trace.log_scale[trace.window][is_transformed]).tolist()
    assert_close(trace.jacobian.diagonal(), diagonal)
    assert trace.jacobian[8:, :8].any()
    assert np.count_nonzero(trace.jacobian) == 16 + np.count_nonzero(trace.jacobian[8:, :8])


@pytest.mark.parametrize(
    ("architecture", "compute_difference"),
    [
        ("regression", lambda prediction: prediction - OUTPUT_YS[:, None]),
        ("two-tower", lambda x_embedding, y_embedding: x_embedding - y_embedding),
        ("free-form", lambda output: output),
    ],
)
def test_network_outputs_give_the_energy_by_its_formula(architecture, compute_difference):
    model = zoo.load(f"ebm-{architecture}-hinge")
    trace = trace_energy(model, 0.6)
    assert_close(trace.energies, model.surface([0.6], OUTPUT_YS)[0])
    assert_close(np.abs(compute_difference(*trace.network_outputs)).sum(1), trace.energies)
    assert OUTPUT_YS[trace.best_index] == pytest.approx(0.36, abs=0.1)


def test_only_the_naive_jepa_maps_other_images_to_the_same_embedding():
    images = load_fashion_mnist_examples()[0][::40]
    naive, vicreg = (
        trace_branches(zoo.load(f"jepa-{method}"), create_views(images[0]), images[1:])
        for method in ("naive", "vicreg")
    )
    assert naive.batch_distance < 0.01 < vicreg.view_distance < vicreg.batch_distance / 2


@pytest.mark.release
def test_traces_find_their_values_in_newly_exported_graphs(synthetic_data_directory, tmp_path):
    """The traces depend on the order of operators, which a change to the exporter could alter."""
    classifier, pixelcnn, flow, energy_model = (
        export_smoke_model(name, synthetic_data_directory, tmp_path)
        for name in ("resnet-20", "pixelcnn-gated-mnist", "flow-mnist", "ebm-two-tower-hinge")
    )
    photo, digit = read_example(classifier, "photo", "horse"), read_example(flow, "digit", "2-01")
    for index in range(classifier.blocks):
        block = trace_block(classifier, photo, index)
        assert_close(block.output, (block.shortcut + block.branch).clip(0))
    assert_close(trace_stacks(pixelcnn, digit).pixel_bits, pixelcnn.pixel_bits(digit[None]).ravel())
    for index in range(count_couplings(flow)):
        layer = trace_coupling(flow, digit, index)
        assert_close(layer.z, (layer.x + layer.shift) * np.exp(layer.log_scale))
        assert layer.is_transformed.mean() == 0.5 and layer.reconstruction_error < 1e-4
    trace = trace_energy(energy_model, 0.6)
    assert_close(np.abs(np.subtract(*trace.network_outputs)).sum(1), trace.energies)
