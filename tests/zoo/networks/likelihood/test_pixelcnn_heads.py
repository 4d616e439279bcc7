"""The output distributions of the PixelCNNs sample as their probabilities say."""

import pytest
import torch

from tests.support.networks import randomize_parameters
from zoo.networks.likelihood.pixelcnn.categorical import CategoricalHead, sample_inverse_cdf
from zoo.networks.likelihood.pixelcnn.logistic_mixture import LogisticMixtureHead

TEMPERATURE = torch.tensor(1.0)


def test_inverse_cdf_samples_follow_the_distribution():
    expected = torch.tensor([0.0, 0.2, 0.0, 0.8])
    uniform_noise = torch.arange(1000)[:, None] / 1000
    samples = sample_inverse_cdf(expected.expand(1000, 4), uniform_noise)
    assert samples.long().flatten().bincount() / 1000 == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize(
    ("temperature", "expected_intensities"),
    [(0.0, [175, 175]), (0.6, [130, 190]), (1.0, [100, 200]), (2.0, [25, 225]), (9.0, [1, 255])],
)
def test_temperature_scales_the_foreground_around_its_mean(temperature, expected_intensities):
    probabilities = torch.zeros(256)
    probabilities[[0, 100, 200]] = torch.tensor([0.6, 0.1, 0.3])
    uniform_noise = (torch.arange(10)[:, None] + 0.5) / 10
    logits = probabilities.log().expand(10, 256)
    samples = CategoricalHead(1, 1).sample(logits, uniform_noise, torch.tensor(temperature))
    low, high = expected_intensities
    assert samples.flatten().tolist() == 6 * [0] + [low] + 3 * [high]


def test_logistic_mixture_samples_follow_the_distribution_including_the_edge_bins():
    head, sample_count = randomize_parameters(LogisticMixtureHead(4, 3), std=0.15), 100_000
    mixture = head(torch.randn(1, 4), torch.tensor([[[1, 128, 254]] * 2]))
    samples = head.sample(
        mixture.expand(sample_count, -1, -1), torch.rand(sample_count, 4), TEMPERATURE
    )
    colors, counts = samples.unique(dim=0, return_counts=True)
    probabilities = head.log_prob(mixture.expand(len(colors), -1, -1), colors).sum(1).exp()
    assert {0, 255} <= set(colors.flatten().tolist())
    assert probabilities.sum() > 0.98
    assert counts / sample_count == pytest.approx(probabilities, abs=0.002)
