"""The 2-D toy distributions, the ODE models and the live lab of flows."""

import numpy as np
import pytest
import torch
from torch.autograd.functional import jacobian

from tests.support.networks import randomize_parameters
from training.likelihood.families.ode import PROBABILITY_PATHS
from training.likelihood.families.ode_solvers import ODELogProb, ODESampler
from training.likelihood.flows.lab import GRID_RESOLUTION, FlowLab
from zoo.networks.likelihood.gaussian import compute_gaussian_log_prob
from zoo.networks.likelihood.velocity import VelocityField
from zoo.shapes import DOMAIN_LIMIT, SHAPES, integrate_density, make_grid_points


@pytest.mark.parametrize("name", SHAPES)
def test_toy_density_is_normalized_and_matches_its_samples(name):
    distribution, resolution = SHAPES[name], 64
    log_density = distribution.log_prob(make_grid_points(resolution))
    assert integrate_density(log_density) == pytest.approx(1, abs=1e-3)
    finite = log_density[np.isfinite(log_density)]
    cell_area = (2 * DOMAIN_LIMIT / resolution) ** 2
    entropy = -(np.exp(finite) * finite).sum() * cell_area
    samples = distribution.sample(5000, np.random.default_rng(0))
    assert -distribution.log_prob(samples).mean() == pytest.approx(entropy, abs=0.04)


def test_ode_log_prob_is_the_density_of_the_ode_sampler():
    velocity_field, steps = randomize_parameters(VelocityField(8), std=0.4), torch.tensor(64)
    noise, sampler = torch.tensor([[0.3, -0.8]]), ODESampler(velocity_field)
    jacobian_matrix = jacobian(lambda z: sampler(z, steps).points, noise).view(2, 2)
    log_prob, pass_count = ODELogProb(velocity_field)(sampler(noise, steps).points, steps)
    expected = compute_gaussian_log_prob(noise) - jacobian_matrix.det().log()
    assert log_prob == pytest.approx(expected, abs=1e-3)
    assert pass_count.item() == 4 * 64


@pytest.mark.parametrize("name", PROBABILITY_PATHS)
def test_probability_path_joins_data_to_noise_and_returns_its_time_derivative(name):
    interpolate = PROBABILITY_PATHS[name]
    data, noise, t = torch.tensor(2.0), torch.tensor(-1.0), torch.tensor(0.3)
    endpoints, _ = interpolate(data, noise, torch.tensor([0.0, 1.0]))
    assert endpoints == pytest.approx([2, -1], abs=1e-6)
    derivative = jacobian(lambda t: interpolate(data, noise, t)[0], t)
    assert derivative == pytest.approx(interpolate(data, noise, t)[1])


def test_flow_lab_is_deterministic_and_reduces_the_loss():
    first, second = (FlowLab(SHAPES["moons"], layer_count=2, seed=1) for _ in range(2))
    for _ in range(5):
        first.advance_frame()
        second.advance_frame()
    losses = [record["validation_loss"] for record in first.history]
    assert first.history == second.history
    assert first.optimal_loss < losses[-1] < losses[0] - 0.5
    assert first.log_density.shape == (GRID_RESOLUTION**2,)
