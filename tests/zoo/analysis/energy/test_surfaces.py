"""The analyses of the 2-D energy models."""

import numpy as np
import pandas as pd
import pytest

import zoo
from zoo.analysis.energy.autoencoders import evaluate_latent_capacity
from zoo.analysis.energy.gibbs import compute_class_energies, compute_gibbs_slice
from zoo.analysis.energy.inference import compare_inference_methods
from zoo.analysis.energy.latent import compute_latent_slice
from zoo.analysis.energy.negative_sampling import PoolSizeGrowth, summarize_pool_sizes
from zoo.analysis.energy.replay import MarkerKind, build_replay
from zoo.analysis.energy.surfaces import (
    CANDIDATE_SPACING,
    compute_relative_surface,
    count_local_minima,
    evaluate_on_grid,
)
from zoo.analysis.landscape import AffineScaler


@pytest.fixture(scope="module")
def fork_model():
    return zoo.load("landscape-fork")


@pytest.mark.parametrize(
    ("values", "expected"), [([0, 1, 2], 0), ([2, 0, 0, 1], 1), ([1, 0, 1, 0, 1], 2), ([1, 1], 0)]
)
def test_local_minima_are_counted(values, expected):
    assert count_local_minima(np.array(values, np.float32)) == expected


def test_surfaces_are_indexed_by_x_then_y(fork_model):
    surface = evaluate_on_grid(fork_model, "energy")
    assert surface[0, -1] == pytest.approx(fork_model.energy([-1], [1.5])[0], abs=1e-4)
    relative = compute_relative_surface(fork_model, y_stride=3)
    assert relative.shape == (121, 41) and (relative.min(1) == 0).all()


@pytest.mark.parametrize(("initial_y", "expected"), [(0.8, True), (0.2, False)])
def test_gradient_descent_finds_the_minimum_of_its_basin(fork_model, initial_y, expected):
    result = compare_inference_methods(fork_model, 0.6, initial_y)
    assert result.best_y == pytest.approx(fork_model.infer([0.6])[0], abs=0.01)
    assert result.iterate_energies[-1] < result.iterate_energies[0]
    assert result.reaches_global_minimum is expected


def test_nll_loss_approaches_the_perceptron_loss(fork_model):
    result = compute_gibbs_slice(fork_model, 0.6, 0.05, beta=1.0, swept_betas=(1000.0,))
    assert result.density.sum() * CANDIDATE_SPACING == pytest.approx(1)
    assert result.density == pytest.approx(np.exp(-result.energies - result.log_partition), 1e-4)
    assert result.nll_losses[1000.0] == pytest.approx(result.perceptron_loss, abs=0.01)


def test_class_energies_reproduce_the_softmax():
    model = zoo.load("resnet-20")
    images = np.random.default_rng(0).integers(0, 256, (1, 32, 32, 3), np.uint8)
    result = compute_class_energies(model, images, beta=100.0)
    assert result.energies.min() == 0 and result.max_softmax_difference < 1e-5
    assert result.predicted_label == model.card.labels[result.probabilities.argmax()]


@pytest.mark.parametrize(("beta", "expected"), [(0.05, 1), (100.0, 3)])
def test_free_energy_minima_merge_at_high_temperature(beta, expected):
    assert (
        compute_latent_slice(zoo.load("landscape-latent"), 0.6, beta).local_minimum_count
        == expected
    )


def test_low_energy_area_matches_the_surface_of_each_capacity():
    model = zoo.load("door-bottleneck")
    for capacity in ("1", "2"):
        result = evaluate_latent_capacity(model, capacity)
        area = 100 * (result.surface < 1).mean()
        assert area == pytest.approx(result.low_energy_area[capacity], abs=2)
    assert result.low_energy_area["1"] < result.low_energy_area["2"]


def test_replay_aligns_frames_and_converts_units():
    recording = {
        "surface": np.array([[[3.0, 5.0]]]),
        "points": np.array([[[0.0, 1.0]]]),
        "probes": np.array([[[0.5, 0.25]]]),
        "push_down": np.array([[2.0]]),
        "push_up": np.array([[[0.0, 0.001, 0.5]]]),
        "offending": np.array([[1.5]]),
    }
    history = [{"step": 0, "gap": 0, "error_rate": 1}, {"step": 10, "gap": 1, "error_rate": 0}]
    replay = build_replay(recording, history, AffineScaler(2000, 10, 0, 100))
    assert replay.surfaces.tolist() == [[[0, 2]]]
    assert replay.points.tolist() == [[2000, 100]]
    assert replay.metrics["frame"].tolist() == [-1, 0]
    assert replay.metrics["status"].tolist() == ["collapsed", "healthy"]
    assert replay.gradients.to_numpy().tolist() == [
        [2005, 25, 0, MarkerKind.LOWERED, 1],
        [2005, 150, 0, MarkerKind.RAISED, 0.5],
        [2005, 150, 0, MarkerKind.MOST_OFFENDING, 1],
    ]


def test_pool_size_summary_omits_dimensions_whose_median_failed():
    needed = [2, 4, 8, 16, 64, np.inf, 128, np.inf, np.inf]
    trials = pd.DataFrame({"source": "a", "dimension": np.repeat([2, 3, 4], 3), "needed": needed})
    summary = summarize_pool_sizes(trials)
    assert summary.growth == (PoolSizeGrowth("a", 2, 4, 3, 64, fails_in_some_dimension=True),)
    assert summary.max_finite_size == 128
