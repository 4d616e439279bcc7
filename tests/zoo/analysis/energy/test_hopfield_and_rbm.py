import numpy as np
import pandas as pd
import pytest

import zoo
from zoo.analysis.energy import hopfield
from zoo.analysis.energy.hopfield import PatternMatch
from zoo.analysis.energy.rbm import run_gibbs_chains


def test_the_nearest_pattern_may_be_inverted():
    patterns = np.array([[1, 1, 1, -1, -1, -1], [1, 1, 1, 1, 1, 1]], np.float32)
    state = np.array([-1, -1, -1, -1, -1, 1], np.float32)
    assert hopfield.find_nearest_pattern(patterns, state) == PatternMatch(1, True, 1)


@pytest.mark.parametrize("store_target", [True, False])
def test_a_new_pattern_is_recalled_only_if_it_is_stored(store_target):
    image = np.random.default_rng(5).choice(np.array([0, 255], np.uint8), (16, 16))
    target = hopfield.convert_image_to_pattern(image)
    assert (hopfield.convert_patterns_to_images(target) == image).all()
    result = hopfield.recall_pattern(
        zoo.load("hopfield"),
        target,
        flip_fraction=0.125,
        random_pattern_count=2,
        seed=0,
        store_target=store_target,
    )
    assert (result.cue != target).sum() == 32
    assert len(result.stored_patterns) == 6 + store_target
    assert (result.states[-1] == target).all() == store_target
    assert (result.match == PatternMatch(4, False, 0)) == store_target


def test_capacity_is_the_largest_count_with_accurate_recall():
    trials = pd.DataFrame({"stored": [8, 8, 12, 12, 16], "units_right": [100, 100, 99, 97, 90]})
    assert hopfield.estimate_capacity(trials) == 12
    assert hopfield.estimate_capacity(trials[4:]) == 0


@pytest.mark.parametrize(("from_noise", "expected_mean"), [(False, 0), (True, 0.5)])
def test_gibbs_chains_start_from_the_images_or_from_noise(from_noise, expected_mean):
    images = np.zeros((2, 28, 28), np.uint8)
    chains = run_gibbs_chains(zoo.load("rbm-mnist"), images, 3, seed=0, from_noise=from_noise)
    assert chains.probabilities.shape == (4, 2, 28, 28) and chains.mean_free_energies.shape == (4,)
    assert chains.probabilities[0].mean() == pytest.approx(expected_mean, abs=0.05)
