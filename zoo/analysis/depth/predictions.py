"""Classifier predictions: error rates, block ablation and class activation maps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ...array_types import Floats, Pixels
from ...tasks import Classifier

MIN_BRIGHTNESS = 0.15  # where the class activation is zero


@dataclass(frozen=True)
class Evaluation:
    """`is_misclassified` has one element per image."""

    is_misclassified: NDArray[np.bool_]

    @property
    def error_percent(self) -> float:
        return 100 * float(self.is_misclassified.mean())


@dataclass(frozen=True)
class Ranking:
    """The most probable classes of one image, in decreasing order of their `probabilities`."""

    labels: tuple[str, ...]
    probabilities: Floats


@dataclass(frozen=True)
class Prediction(Ranking):
    """`activation_map` (H, W) is the top class's, scaled to [0, 1] and upsampled to the image."""

    activation_map: NDArray[np.floating]

    def highlight_evidence(self, image: Pixels) -> Pixels:
        """Darken `image` (H, W, 3) where `activation_map` is low."""
        brightness = MIN_BRIGHTNESS + (1 - MIN_BRIGHTNESS) * self.activation_map
        return (image * brightness[..., None]).astype(np.uint8)


def evaluate_scores(scores: Floats, labels: NDArray[np.integer]) -> Evaluation:
    """Compare the argmax of `scores` (N, classes), logits or probabilities, with `labels` (N,)."""
    return Evaluation(scores.argmax(1) != labels)


def evaluate_classifier(
    model: Classifier, images: Pixels, labels: NDArray[np.integer]
) -> Evaluation:
    """Classify `images` (N, H, W, 3), and compare with `labels` (N,)."""
    return evaluate_scores(model.predict(images), labels)


def evaluate_ablation(
    model: Classifier, images: Pixels, labels: NDArray[np.integer], ablated_blocks: Sequence[int]
) -> Evaluation:
    """Like `evaluate_classifier`, but skip `ablated_blocks`. Block 0 is nearest to the input."""
    return evaluate_scores(model.predict_without(images, ablated_blocks), labels)


def predict_top_classes(model: Classifier, image: Pixels, class_count: int) -> Prediction:
    """Return the `class_count` most probable classes of `image`, of shape (H, W, 3)."""
    outputs = model.run("classify", images=image[None])
    ranking = _rank_classes(model, outputs["probabilities"][0], class_count)
    activations = outputs["evidence"][0, :, :, outputs["probabilities"][0].argmax()]
    size = image.shape[1], image.shape[0]
    upsampled = np.asarray(
        Image.fromarray(activations.clip(0)).resize(size, Image.Resampling.BILINEAR)
    )
    normalized = upsampled / max(float(upsampled.max()), 1e-6)
    return Prediction(ranking.labels, ranking.probabilities, normalized)


def rank_ablated_classes(
    model: Classifier, image: Pixels, ablated_blocks: Sequence[int], class_count: int
) -> Ranking:
    """Return the `class_count` most probable classes of `image`, without `ablated_blocks`."""
    return _rank_classes(model, model.predict_without(image[None], ablated_blocks)[0], class_count)


def _rank_classes(model: Classifier, probabilities: Floats, class_count: int) -> Ranking:
    indices = np.argsort(-probabilities, kind="stable")[:class_count]
    return Ranking(tuple(model.card.labels[index] for index in indices), probabilities[indices])
