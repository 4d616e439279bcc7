import numpy as np
import pytest

import zoo
from dashboard.example_images import load_examples
from zoo.analysis.landscape import (
    CollapseMetrics,
    compute_collapse_metrics,
    compute_free_energy,
    compute_gibbs_distribution,
)


def test_collapse_metrics():
    energies, negative_mask = np.array([[0.0, 2.0, 4.0]]), np.array([[False, True, True]])
    separated = compute_collapse_metrics(np.zeros(1), energies, negative_mask)
    flat = compute_collapse_metrics(np.zeros(1), 0 * energies, negative_mask)
    assert separated == CollapseMetrics(gap=3.0, error_rate=0.0)
    assert flat == CollapseMetrics(gap=0.0, error_rate=1.0)


@pytest.mark.parametrize(
    ("gap", "error_rate", "expected"),
    [(3, 0, "healthy"), (3, 0.5, "stalled"), (0.01, 0, "collapsed"), (-1, 1, "stalled")],
)
def test_collapse_status(gap, error_rate, expected):
    assert CollapseMetrics(gap, error_rate).status == expected


def test_gibbs_distribution_is_the_softmax_and_free_energy_tends_to_the_minimum():
    model = zoo.load("resnet-20")
    outputs = model.run("classify", images=load_examples("photo", model)[:1])
    energies, softmax = -outputs["logits"][0], outputs["probabilities"][0]
    assert compute_gibbs_distribution(energies, 1.0) == pytest.approx(softmax, abs=1e-5)
    assert compute_free_energy(energies, 1e4, 0.01) == pytest.approx(energies.min(), abs=1e-3)
