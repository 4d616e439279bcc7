"""Invariants that the VAE must satisfy for any weights."""

import pytest
import torch

from tests.support.networks import randomize_parameters
from zoo.networks.likelihood.gaussian import compute_gaussian_log_prob
from zoo.networks.likelihood.vae import VAE


def test_importance_sampling_estimate_exceeds_the_elbo_and_converges_to_the_density():
    vae, point = randomize_parameters(VAE(8), std=0.3), torch.tensor([[0.5, -0.5]])
    elbo, estimate = vae(point, torch.randn(1, 50_000, 2))
    residual = (point - vae.decoder(torch.randn(50_000, 2))) / vae.decoder_log_std.exp()
    density = (compute_gaussian_log_prob(residual) - 2 * vae.decoder_log_std).exp().mean()
    assert elbo < estimate
    assert estimate.item() == pytest.approx(density.log().item(), abs=0.05)
