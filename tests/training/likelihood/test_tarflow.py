"""Invariants that a TarFlow, its cached inverse and its score must satisfy for any weights."""

import pytest
import torch
from torch.autograd.functional import jacobian

from tests.support.networks import randomize_parameters
from training.likelihood.tarflow.inverse import FlowInverse
from training.likelihood.tarflow.quantization import quantize_network
from training.likelihood.tarflow.recipes import RECIPES
from training.likelihood.tarflow.score import build_score_module
from zoo import InputError
from zoo.networks.likelihood.gaussian import compute_gaussian_log_prob
from zoo.networks.likelihood.tarflow import MAX_LOG_SCALE, TarFlow

LABELS = torch.tensor([1, -1])


def build_network(image_shape=(6, 6), block_count=3):
    network = TarFlow(image_shape, 2, 2, width=64, block_count=block_count, layer_count=2)
    return randomize_parameters(network)


@pytest.fixture(params=[(6, 6), (4, 4, 3)], ids=["grayscale", "color"])
def flow(request):
    return quantize_network(build_network(request.param)).double()


def sample_images(flow):
    return torch.randn(len(LABELS), *flow.image_shape, dtype=torch.float64)


def invert(flow, latent, guidance, attention_temperature=2.0):
    guidance = torch.tensor(guidance, dtype=torch.float64)
    return FlowInverse(flow, attention_temperature)(latent, LABELS, guidance)[:, -1]


def test_flow_inverts_and_matches_the_autograd_log_determinant(flow):
    images = sample_images(flow)
    latent, log_prob = flow(images, LABELS)
    torch.testing.assert_close(flow.unpatchify(invert(flow, latent, 0)), images)
    jacobian_matrix = jacobian(lambda x: flow(x, LABELS[:1])[0], images[:1])
    log_det = jacobian_matrix.view(images[0].numel(), -1).slogdet().logabsdet
    assert log_prob[0].item() == pytest.approx((compute_gaussian_log_prob(latent) + log_det)[0])


def test_score_matches_autograd(flow):
    images = sample_images(flow).requires_grad_()
    [expected] = torch.autograd.grad(flow(images, LABELS)[1].sum(), images)
    score = build_score_module(flow)(flow.patchify(images), LABELS)
    torch.testing.assert_close(flow.unpatchify(score), expected)


def test_guidance_extrapolates_from_the_unconditional_prediction():
    flow, guidance = quantize_network(build_network(block_count=1)).double(), 1.5
    [block] = flow.blocks
    latent = flow.patchify(sample_images(flow))
    x = invert(flow, latent, guidance)[:1]
    conditional, unconditional = (
        torch.stack(block.compute_affine_parameters(block.layers(block.embed_patches(x, label))))
        for label in LABELS.split(1)
    )
    shift, log_scale = (1 + guidance) * conditional - guidance * unconditional
    scale = log_scale.clamp(-MAX_LOG_SCALE, MAX_LOG_SCALE).exp()
    torch.testing.assert_close(x, latent[:1].flip(1) * scale + shift)


def test_attention_temperature_guides_only_unlabelled_images(flow):
    latent = flow.patchify(sample_images(flow))
    guided, neutral = invert(flow, latent, 1), invert(flow, latent, 1, attention_temperature=1)
    torch.testing.assert_close(guided[0], neutral[0])
    torch.testing.assert_close(neutral[1], invert(flow, latent, 0)[1])
    assert not torch.allclose(guided[1], neutral[1])


def test_quantization_keeps_the_density():
    network = build_network()
    images = sample_images(network).float()
    quantized = quantize_network(network)
    assert quantized.blocks[0].layers[0].qkv_projection.weight.dtype == torch.int8
    assert quantized(images, LABELS)[1] == pytest.approx(network(images, LABELS)[1], rel=0.02)


@pytest.mark.parametrize("patch_size", [5, 28])
def test_patch_size_must_divide_the_image(patch_size):
    with pytest.raises(InputError, match=f"patch_size .* 28, not {patch_size}"):
        RECIPES[0].with_settings(patch_size=patch_size).build_network()
