"""The sample quality metrics separate good samples from bad ones."""

import numpy as np
import pytest

from training.data.custom_images import CustomImageDataset
from training.data.images import MNIST
from training.data.store import DatasetStore
from training.engine import Run
from training.likelihood.quality.classifier import load_evaluation_classifier
from training.likelihood.quality.metrics import evaluate_class_accuracy, evaluate_sample_quality
from zoo.analysis.likelihood import sample_quality

STORE = DatasetStore()


def create_images(labels):
    """Return noisy 4 x 4 images in which row `label` is bright."""
    noise = np.random.default_rng(len(labels)).integers(0, 100, (len(labels), 4, 4))
    return (noise + 150 * np.eye(4)[labels][:, :, None]).astype(np.uint8)


CLASS_INDICES = np.arange(400) % 2
IMAGES = create_images(CLASS_INDICES)
TEST_SIZE = len(IMAGES) // 10


def create_dataset(class_indices, labels=("a", "b")):
    rows = {"test": slice(TEST_SIZE), "train": slice(TEST_SIZE, None)}
    splits = {split: (IMAGES[rows[split]], class_indices[rows[split]]) for split in rows}
    return CustomImageDataset((4, 4), "photo", labels, MNIST.credit, False, splits)


DATASET = create_dataset(CLASS_INDICES)


def get_values(metrics):
    return {metric.name: metric.value for metric in metrics}


def test_frechet_distance_matches_the_closed_form_for_a_scaled_and_shifted_copy():
    features = np.random.default_rng(0).normal(size=(50, 3)) @ np.tri(3)
    features -= features.mean(0)
    assert sample_quality.compute_frechet_distance(features, features) == pytest.approx(0, abs=1e-9)
    expected = 3 * 5**2 + (3 - 1) ** 2 * features.var(0, ddof=1).sum()
    actual = sample_quality.compute_frechet_distance(3 * features + 5, features)
    assert actual == pytest.approx(expected)


def test_metrics_detect_ambiguous_samples_and_mode_collapse():
    def evaluate(sample_images):
        return get_values(evaluate_sample_quality(DATASET, STORE, sample_images))

    faithful = evaluate(lambda n: create_images(np.arange(n) % 2))
    collapsed = evaluate(lambda n: create_images(np.zeros(n, int)))
    ambiguous = evaluate(lambda n: sum(create_images([label] * n) // 2 for label in (0, 1)))
    assert faithful[sample_quality.REAL_CONFIDENT_FRACTION_METRIC] == 1
    assert faithful[sample_quality.CONFIDENT_FRACTION_METRIC] == 1
    assert ambiguous[sample_quality.CONFIDENT_FRACTION_METRIC] < 0.5
    distance = sample_quality.FRECHET_DISTANCE_METRIC
    assert collapsed[distance] > 20 * faithful[distance]


def test_class_accuracy_detects_a_sampler_that_ignores_the_label():
    metrics = evaluate_class_accuracy(DATASET, STORE, lambda labels: create_images(0 * labels))
    assert get_values(metrics) == {
        sample_quality.CLASS_ACCURACY_METRIC: 0.5,
        sample_quality.REAL_CLASS_ACCURACY_METRIC: 1,
    }


def test_a_dataset_with_one_class_has_no_metrics():
    dataset = create_dataset(0 * CLASS_INDICES, ("a",))
    assert evaluate_sample_quality(dataset, STORE, pytest.fail) == []
    assert evaluate_class_accuracy(dataset, STORE, pytest.fail) == []


def test_classifier_is_deterministic_and_cached_by_its_training_data(tmp_path, monkeypatch):
    def predict(dataset, cache_name):
        monkeypatch.setenv("LANDMARK_ZOO_CACHE", str(tmp_path / cache_name))
        classifier = load_evaluation_classifier(dataset, DatasetStore(max_rows=64))
        return classifier.predict(IMAGES).probabilities

    expected = predict(DATASET, "first")
    assert np.array_equal(predict(DATASET, "second"), expected)
    relabeled = create_dataset(1 - CLASS_INDICES)
    assert not np.array_equal(predict(relabeled, "first"), expected)
    monkeypatch.setattr(Run, "train_to_end", pytest.fail)
    assert np.array_equal(predict(DATASET, "first"), expected)
