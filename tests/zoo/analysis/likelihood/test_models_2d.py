"""Analyses of the 2-D flows and of the other generative families."""

import numpy as np
import pandas as pd
import pytest

import zoo
from zoo.analysis.likelihood.change_of_variables import compute_density_grids, decompose_log_density
from zoo.analysis.likelihood.drawn_distribution import (
    MAX_COMPONENTS,
    MEAN_LIMIT,
    create_drawn_distribution,
)
from zoo.analysis.likelihood.families import compute_log_density_grid, estimate_log_density
from zoo.analysis.likelihood.flow_timing import DENSE_JACOBIAN, summarize_timings
from zoo.analysis.likelihood.flow_trajectories import make_grid_lines, trace_flow
from zoo.analysis.likelihood.invertibility import invert_flow, invert_lossy_map
from zoo.shapes import SHAPES, STANDARD_NORMAL, make_grid_points

MOONS = SHAPES["moons"]
POINT = np.array([[-1.0, 1.4]], np.float32)  # on the upper moon


@pytest.fixture(scope="module")
def flow():
    return zoo.load("flow-moons")


@pytest.mark.parametrize("inverse", [False, True])
def test_trajectories_run_from_the_input_to_the_flow_output(flow, inverse):
    trajectories = trace_flow(flow, MOONS, 20, seed=0, inverse=inverse)
    samples = trajectories.samples
    assert samples.shape == (20, trajectories.layer_count + 1, 2)
    expected = (flow.decode if inverse else flow.encode)(samples[:, 0])
    np.testing.assert_allclose(samples[:, -1], expected, atol=1e-4)
    np.testing.assert_allclose(trajectories.grid_lines[:, :, 0], make_grid_lines(), atol=1e-6)
    assert trajectories.max_round_trip_error < 1e-2


def test_log_density_terms_sum_to_the_log_density(flow):
    terms = decompose_log_density(flow, MOONS, POINT)
    assert terms.base_log_prob + terms.log_det == pytest.approx(flow.log_prob(POINT)[0], abs=1e-5)
    assert terms.base_log_prob == pytest.approx(STANDARD_NORMAL.log_prob(terms.latent)[0], abs=1e-4)
    assert terms.true_log_prob == MOONS.log_prob(POINT)[0]
    assert np.log(terms.area_scale) == pytest.approx(terms.log_det)


def test_density_integrates_to_one_only_with_the_log_determinant(flow):
    full, base_only = compute_density_grids(flow, 64)
    assert full.integral == pytest.approx(1, abs=0.02)
    assert base_only.integral != pytest.approx(1, abs=0.1)


def test_flow_recovers_every_point(flow):
    assert invert_flow(flow, MOONS.sample(50, np.random.default_rng(0))).recovered_fraction == 1


def test_relu_recovers_only_positive_points():
    round_trip = invert_lossy_map("a ReLU", np.array([[1.0, 2.0], [-1.0, 2.0], [-3.0, 2.0]]))
    assert round_trip.is_recovered.tolist() == [True, False, False]
    assert round_trip.mean_error == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    "name", ["family-vae", "family-diffusion", "family-flow-matching", "flow-moons"]
)
def test_normalized_families_approximate_the_true_density(name):
    estimate = estimate_log_density(zoo.load(name), POINT, importance_samples=64, ode_steps=16)
    assert estimate.log_density == pytest.approx(MOONS.log_prob(POINT)[0], abs=1)
    assert (estimate.importance_estimate is not None) == (name == "family-vae")


def test_vae_bound_is_below_its_importance_sampling_estimate():
    estimate = estimate_log_density(zoo.load("family-vae"), POINT, 16, 1)
    assert estimate.log_density < estimate.importance_estimate
    assert estimate.pass_count == 16


def test_ode_pass_count_grows_with_the_step_count():
    model = zoo.load("family-diffusion")
    coarse, fine = (estimate_log_density(model, POINT, 1, steps).pass_count for steps in (2, 4))
    assert fine == 2 * coarse


@pytest.mark.parametrize("name", ["family-vae", "family-diffusion", "flow-moons"])
def test_grid_matches_the_estimate_at_a_grid_point(name):
    model = zoo.load(name)
    expected = estimate_log_density(model, make_grid_points(4)[5:6], 16, 16).log_density
    assert compute_log_density_grid(model, 4)[5] == pytest.approx(expected, rel=1e-3)


def test_energy_grid_is_shifted_to_the_given_peak():
    model = zoo.load("family-energy")
    grid = compute_log_density_grid(model, 8, unnormalized_peak=-2.0)
    assert grid.max() == -2
    assert grid.argmax() == model.energy(make_grid_points(8)).argmin()
    assert estimate_log_density(model, POINT, 1, 1).log_density == -model.energy(POINT)[0]


def test_timing_summary_uses_the_largest_dimension():
    rows = [(DENSE_JACOBIAN, "score", size, float(size**3)) for size in (2, 4, 8)]
    times = pd.DataFrame(
        [*rows, ("MAF", "sample", 8, 5.0)], columns=["kind", "direction", "size", "seconds"]
    )
    summary = summarize_timings(times)
    assert (summary.dimension, summary.dense_growth, summary.seconds["MAF", "sample"]) == (8, 8, 5)


def test_drawn_distribution_flips_the_y_axis():
    means = create_drawn_distribution(np.array([[0.0, 0.0], [0.5, 1.0]])).means
    np.testing.assert_allclose(means, [[-MEAN_LIMIT, MEAN_LIMIT], [0, -MEAN_LIMIT]])


def test_drawn_distribution_limits_its_component_count():
    points = np.random.default_rng(0).random((5 * MAX_COMPONENTS + 1, 2))
    assert len(create_drawn_distribution(points).means) <= MAX_COMPONENTS
