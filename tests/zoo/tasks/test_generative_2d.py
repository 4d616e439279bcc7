"""The bundled generative models of 2-D points, against the true densities."""

import numpy as np
import pytest

import zoo
from zoo.shapes import SHAPES, integrate_density, make_grid_points

FLOWS = [name for name in zoo.list_models("flow-*") if zoo.read_card(name).task == "plane-flow"]


@pytest.mark.parametrize("name", FLOWS)
def test_flow_is_a_normalized_density_that_fits_its_distribution(name):
    model = zoo.load(name)
    distribution = SHAPES[model.card.training.settings["shape"]]
    points = distribution.sample(500, np.random.default_rng(7))
    assert integrate_density(model.log_prob(make_grid_points(200))) == pytest.approx(1, abs=0.01)
    assert np.abs(model.log_prob(points) - distribution.log_prob(points)).mean() < 0.25
    assert np.abs(model.decode(model.encode(points)) - points).max() < 0.01
    assert (distribution.log_prob(model.sample(500, seed=0)) > -7).mean() > 0.93
    assert np.isfinite(model.log_prob([[1e6, -50.0]])).all()


def test_each_family_estimates_the_density_in_its_own_way():
    points = SHAPES["moons"].sample(300, np.random.default_rng(7))
    expected = SHAPES["moons"].log_prob(points)
    assert not hasattr(zoo.load("family-gan"), "log_prob")
    elbo, estimate = zoo.load("family-vae").bounds(points)
    assert (elbo <= estimate + 1e-5).all() and np.abs(estimate - expected).mean() < 0.3
    assert (zoo.load("family-energy").energy(points) + expected).std() < 0.15
    for model in map(zoo.load, ("family-diffusion", "family-flow-matching")):
        coarse_error, fine_error = (
            np.abs(model.log_prob(points, steps) - expected).mean() for steps in (1, 16)
        )
        assert fine_error < 0.2 < coarse_error


@pytest.mark.parametrize("name", ["family-gan", "family-vae", "family-diffusion"])
def test_samples_lie_in_high_density_regions(name):
    assert (SHAPES["moons"].log_prob(zoo.load(name).sample(500, seed=0)) > -7).mean() > 0.9
