"""The sample quality metrics of a card, each beside its value for real test images."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from zoo.analysis.likelihood import sample_quality
from zoo.array_types import Pixels
from zoo.artifacts.card import Metric

from ...data.images import ImageDataset
from ...data.store import DatasetStore
from .classifier import load_evaluation_classifier

SAMPLE_COUNT = 2000  # the standard error of a fraction is then at most 0.011
SMOKE_TEST_SAMPLE_COUNT = 8
REFERENCE_COUNT = 10_000  # training images that the Fréchet distance compares with
CLASSIFIER_DESCRIPTION = "a small CNN, trained on real training images only"


def _get_sample_count(store: DatasetStore, test_size: int) -> int:
    return min(SMOKE_TEST_SAMPLE_COUNT if store.is_smoke_test else SAMPLE_COUNT, test_size)


def _select_random_rows(row_count: int, max_count: int) -> NDArray[np.int64]:
    return np.random.default_rng(0).permutation(row_count)[:max_count]


def evaluate_sample_quality(
    dataset: ImageDataset,
    store: DatasetStore,
    sample_images: Callable[[int], Pixels],
    sampling_description: str = "unconditional, at temperature 1",
) -> list[Metric]:
    """Return the confident fraction and the Fréchet distance, of samples and of test images.

    The result is empty if `dataset` has fewer than two classes or two test images.

    Args:
        dataset: The generator's training dataset.
        store: Where to load it from.
        sample_images: Returns n seeded samples, (n, *dataset.shape).
        sampling_description: The settings of `sample_images`, for the card.
    """
    test_images, _ = dataset.load_test_split(store)
    sample_count = _get_sample_count(store, len(test_images))
    if len(dataset.labels) < 2 or sample_count < 2:
        return []
    classifier = load_evaluation_classifier(dataset, store)
    train_images = dataset.load_train_data(store, validation_size=0).train[0].numpy()
    reference_images = train_images[_select_random_rows(len(train_images), REFERENCE_COUNT)]
    reference_features = classifier.predict(reference_images).features
    samples, real = classifier.predict(sample_images(sample_count)), classifier.predict(test_images)
    # The distance is biased by the number of images, so both sets have the same size.
    real_features = real.features[_select_random_rows(len(test_images), sample_count)]
    sample_split = f"{sample_count:,} samples, {sampling_description}"
    confidence_protocol = (
        f"Images whose top class has a probability above {sample_quality.CONFIDENCE_THRESHOLD} "
        f"under {CLASSIFIER_DESCRIPTION}."
    )
    distance_protocol = (
        f"From {len(reference_images):,} training images, in the last hidden layer of "
        f"{CLASSIFIER_DESCRIPTION}. Not comparable with FID."
    )
    return [
        Metric(
            sample_quality.CONFIDENT_FRACTION_METRIC,
            sample_quality.compute_confident_fraction(samples.probabilities),
            "",
            sample_split,
            confidence_protocol,
        ),
        Metric(
            sample_quality.REAL_CONFIDENT_FRACTION_METRIC,
            sample_quality.compute_confident_fraction(real.probabilities),
            "",
            dataset.describe_split("test", len(test_images)),
            confidence_protocol,
        ),
        Metric(
            sample_quality.FRECHET_DISTANCE_METRIC,
            sample_quality.compute_frechet_distance(samples.features, reference_features),
            "",
            sample_split,
            distance_protocol,
        ),
        Metric(
            sample_quality.REAL_FRECHET_DISTANCE_METRIC,
            sample_quality.compute_frechet_distance(real_features, reference_features),
            "",
            dataset.describe_split("test", sample_count),
            distance_protocol,
        ),
    ]


def evaluate_class_accuracy(
    dataset: ImageDataset,
    store: DatasetStore,
    sample_images: Callable[[NDArray[np.int64]], Pixels],
    sampling_description: str = "at temperature 1",
) -> list[Metric]:
    """Return the fractions of samples and of test images that are classified as their label.

    The result is empty if `dataset` has fewer than two classes.

    Args:
        dataset: The generator's training dataset.
        store: Where to load it from.
        sample_images: Returns one seeded sample for each of the class indices (n,).
        sampling_description: The settings of `sample_images`, for the card.
    """
    if len(dataset.labels) < 2:
        return []
    test_images, test_labels = dataset.load_test_split(store)
    classifier = load_evaluation_classifier(dataset, store)
    labels = np.arange(_get_sample_count(store, len(test_images))) % len(dataset.labels)
    sample_classes = classifier.predict(sample_images(labels)).probabilities.argmax(1)
    test_classes = classifier.predict(test_images).probabilities.argmax(1)
    protocol = f"Images classified as their label by {CLASSIFIER_DESCRIPTION}."
    return [
        Metric(
            sample_quality.CLASS_ACCURACY_METRIC,
            float(np.mean(sample_classes == labels)),
            "",
            f"{len(labels):,} samples, by class, {sampling_description}",
            protocol,
        ),
        Metric(
            sample_quality.REAL_CLASS_ACCURACY_METRIC,
            float(np.mean(test_classes == test_labels)),
            "",
            dataset.describe_split("test", len(test_images)),
            protocol,
        ),
    ]
