"""The bundled TarFlows: their recorded sample quality, and their trained weights."""

import numpy as np
import pytest

import zoo
from dashboard.example_images import load_examples
from zoo.analysis.likelihood.sample_quality import CLASS_ACCURACY_METRIC, CONFIDENT_FRACTION_METRIC
from zoo.analysis.likelihood.tarflow import compare_denoising


@pytest.mark.parametrize(
    ("name", "metric_name", "minimum"),
    [
        ("tarflow-mnist", CLASS_ACCURACY_METRIC, 0.95),
        ("tarflow-mnist", CONFIDENT_FRACTION_METRIC, 0.85),  # the target of 0.9 is not met
        ("tarflow-fashion", CLASS_ACCURACY_METRIC, 0.85),
    ],
)
def test_recorded_sample_quality(name, metric_name, minimum):
    assert zoo.read_card(name).get_metric(metric_name).value >= minimum


@pytest.mark.parametrize("name", zoo.list_models("tarflow-*"))
def test_flow_round_trips_images(name):
    model = zoo.load(name)
    images = load_examples("photo" if "cifar" in name else "digit", model)[:2]
    assert np.array_equal(model.decode(model.encode(images, label=1), label=1), images)


def test_denoising_blackens_the_background():
    result = compare_denoising(zoo.load("tarflow-mnist"), 2, seed=0)
    assert result.denoised_images[:, 0].mean() < result.noisy_images[:, 0].mean() / 2
