"""Invariants that the PixelCNNs and their entry points must satisfy for any weights."""

from functools import partial

import pytest
import torch

from tests.support.networks import randomize_parameters
from training.likelihood.pixelcnn.discriminative import sample_negative_labels
from training.likelihood.pixelcnn.entries import ScoreEntry
from training.likelihood.pixelcnn.pixel_sampling import sample_pixels_by_priority
from training.likelihood.pixelcnn.row_sampler import RowSampler
from training.likelihood.pixelcnn.wavefront_sampler import WavefrontSampler
from zoo.networks.likelihood.pixelcnn.background import BackgroundModel
from zoo.networks.likelihood.pixelcnn.gated import GatedPixelCNN
from zoo.networks.likelihood.pixelcnn.masked import MaskedPixelCNN
from zoo.networks.likelihood.pixelcnn.neighborhood import gather_pixels, get_pixel_indices
from zoo.tasks.pixelcnn import NO_LABEL

GRAYSCALE_SHAPE, RGB_SHAPE = (8, 8), (8, 8, 3)
NETWORKS = {
    "gated": (GRAYSCALE_SHAPE, lambda: GatedPixelCNN(8, 10, 4, 3, 8, 2)),
    "masked": (GRAYSCALE_SHAPE, lambda: MaskedPixelCNN(GRAYSCALE_SHAPE, 8, 2, 1)),
    "rgb": (RGB_SHAPE, lambda: MaskedPixelCNN(RGB_SHAPE, 8, 2, 3)),
    "background": (GRAYSCALE_SHAPE, lambda: BackgroundModel(8)),
}
SAMPLERS = [
    ("gated", RowSampler),
    ("masked", WavefrontSampler),
    ("masked", partial(WavefrontSampler, skew=9)),
    ("rgb", WavefrontSampler),
]
TEMPERATURE = torch.tensor(1.0)


def build_random_network(kind):
    """Return the image shape and a network of `NETWORKS[kind]` with random weights."""
    image_shape, build_network = NETWORKS[kind]
    return image_shape, randomize_parameters(build_network(), std=0.1)


def compute_conditionals(network, images):
    """Return the unconditional model's log-probabilities (N, H * W * C, 256)."""
    pixel_indices = get_pixel_indices(images)
    distribution = network(images, torch.full([len(images)], NO_LABEL), pixel_indices)
    pixels = gather_pixels(images, pixel_indices)
    return network.head.compute_conditionals(distribution, pixels).view(len(images), -1, 256)


def compute_dependency_matrix(kind):
    """Element [i, j] is true if the distribution of value i depends on value j."""
    image_shape, network = build_random_network(kind)
    image = torch.randint(100, 120, image_shape, dtype=torch.uint8)
    value_count = image.numel()
    images = image.expand(value_count, *image_shape).contiguous()
    perturbed = images + 100 * torch.eye(value_count, dtype=torch.uint8).view_as(images)
    differs = compute_conditionals(network, perturbed) != compute_conditionals(network, images)
    return differs.any(2).T


@pytest.mark.parametrize("kind", NETWORKS)
def test_each_value_depends_on_preceding_values_only(kind):
    dependencies = compute_dependency_matrix(kind)
    assert not dependencies.triu().any()
    assert dependencies.diagonal(-1)[:7].all()  # on the previous pixel or color channel


def test_only_the_masked_network_has_a_blind_spot():
    assert torch.equal(compute_dependency_matrix("gated"), torch.ones(64, 64).tril(-1).bool())
    receptive_field = compute_dependency_matrix("masked")[8 * 4 + 1].view(8, 8)
    assert receptive_field[3, 3]
    assert not receptive_field[3, 4:].any()


@pytest.mark.parametrize("kind", NETWORKS)
def test_conditionals_are_normalized_and_match_the_score_entry(kind):
    image_shape, network = build_random_network(kind)
    images = torch.randint(256, (3, *image_shape), dtype=torch.uint8)
    images[0], images[1, ::2] = 0, 255
    conditionals = compute_conditionals(network, images)
    assert conditionals.exp().sum(2) == pytest.approx(1, abs=1e-4)
    actual = ScoreEntry(network)(images, torch.full([3], NO_LABEL)).pixel_log_probs
    expected = conditionals.gather(2, images.view(3, -1, 1).long()).view_as(actual)
    torch.testing.assert_close(actual, expected, atol=2e-3, rtol=1e-4)


@pytest.mark.parametrize("known_rows", [0, 3])
@pytest.mark.parametrize(("kind", "build_sampler"), SAMPLERS)
def test_cached_sampler_matches_the_full_forward_pass(kind, build_sampler, known_rows):
    image_shape, network = build_random_network(kind)
    labels = torch.tensor([NO_LABEL, 4])
    known = torch.randint(256, (2, *image_shape), dtype=torch.uint8)
    noise = torch.rand(2, 8, 8, network.head.noise_dim).squeeze(3)
    sampler = build_sampler(network)
    images, log_prob = sampler(noise, TEMPERATURE, labels, known, torch.tensor(known_rows))

    distribution = network(images, labels, get_pixel_indices(images))
    expected = network.head.sample(distribution, noise.view(128, -1), TEMPERATURE).view_as(images)
    assert torch.equal(images[:, :known_rows], known[:, :known_rows])
    assert torch.equal(images[:, known_rows:].long(), expected[:, known_rows:])
    expected_log_prob = ScoreEntry(network)(images, labels).log_prob
    torch.testing.assert_close(log_prob, expected_log_prob, rtol=1e-4, atol=0)


@pytest.mark.parametrize("labels", [[0, 1, 2, 2], [1, 1, 1, 1]])
def test_negative_label_is_never_the_correct_label(labels):
    labels, images = torch.tensor(labels * 10), torch.randint(256, (40, 8, 8))
    negative_labels = sample_negative_labels(images, labels, 3, torch.Generator())
    assert (negative_labels != labels).all()
    assert set(negative_labels.tolist()) <= {0, 1, 2}


def test_priority_sampling_weights_are_unbiased():
    images = torch.zeros(1, 8, 8, dtype=torch.uint8)
    images[0, 2:5, 3] = 9
    weight_sums, generator = torch.zeros(64), torch.Generator().manual_seed(0)
    trial_count = 2000
    for _ in range(trial_count):
        weight_sums.index_add_(0, *sample_pixels_by_priority(images, 0.4, generator))
    mean_weights = weight_sums / trial_count
    assert mean_weights == pytest.approx(1, abs=0.2)
    assert mean_weights.mean() == pytest.approx(1, rel=0.02)
