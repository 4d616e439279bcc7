"""The bundled energy-based models, through their public methods."""

import numpy as np
import pytest

import zoo
from dashboard.example_images import load_fashion_mnist_examples
from zoo.analysis.embeddings import find_nearest_neighbors


def test_healthy_energy_infers_the_square_and_collapsed_energy_is_flat():
    x = np.linspace(-1, 1, 21)
    assert zoo.load("ebm-two-tower-hinge").infer(x) == pytest.approx(x**2, abs=0.2)
    assert np.ptp(zoo.load("ebm-two-tower-energy").surface(x, x**2)) < 0.05


def test_gradient_descent_can_stop_at_a_local_minimum():
    model = zoo.load("landscape-fork")
    [global_minimum] = model.infer([0.6])
    assert model.roll(0.6, global_minimum + 0.2)[-1] == pytest.approx(global_minimum, abs=0.03)
    assert abs(model.roll(0.6, 0.45)[-1] - global_minimum) > 0.5


def test_latent_free_energy_ranges_from_the_mean_to_the_minimum():
    model = zoo.load("landscape-latent")
    high_beta, low_beta = (
        model.run("energy", x=[0.3], y=[0.4], beta=beta) for beta in (1000, 0.005)
    )
    assert high_beta["free_energy"] == pytest.approx(high_beta["minimum"], abs=0.01)
    assert low_beta["free_energy"] == pytest.approx(low_beta["energies"].mean(), rel=0.02)


def test_hopfield_recall_lowers_the_energy_and_fails_above_capacity():
    model = zoo.load("hopfield")
    cues = model.damage(model.patterns, 0.25, seed=0)
    assert ((cues != model.patterns).sum(1) == 64).all()
    states, energies = model.recall(cues, seed=0)
    assert np.array_equal(states[:, -1], model.patterns)
    extra_patterns = model.random_patterns(150, seed=1)
    overloaded_states, overloaded_energies = model.recall(cues, extra=extra_patterns, seed=0)
    assert (overloaded_states[:, -1] != model.patterns).mean() > 0.1
    assert (np.diff(energies) <= 0).all() and (np.diff(overloaded_energies) <= 0).all()


def test_gibbs_chain_from_noise_lowers_the_free_energy():
    noise = np.random.default_rng(0).integers(0, 256, (4, 28, 28), np.uint8)
    probabilities, free_energies = zoo.load("rbm-mnist").chain(noise, 20, seed=0)
    assert probabilities.shape == (4, 21, 28, 28)
    assert (free_energies[:, -1] < free_energies[:, 0]).all()


def test_nearest_neighbors_of_a_healthy_embedding_have_the_same_class():
    images, labels = load_fashion_mnist_examples()
    embeddings = zoo.load("jepa-vicreg").embed(images)
    nearest = [find_nearest_neighbors(embeddings, index)[0][0] for index in range(len(images))]
    assert (labels[nearest] == labels).mean() > 0.6
