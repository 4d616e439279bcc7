"""Generative classification: Bayes' rule on class-conditional likelihoods."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...array_types import Pixels
from ...tasks import PixelCNN
from ..landscape import compute_gibbs_distribution


@dataclass(frozen=True)
class ClassPosterior:
    """The classes of one image, ranked by likelihood.

    Attributes:
        ranking: One row per class, most likely first. Columns: `label`, `probability` (the
            posterior under a uniform prior) and `excess_bits` (code length above `best_bits`).
        best_bits: -log2 p(image | most likely class).
    """

    ranking: pd.DataFrame
    best_bits: float


def compute_class_posterior(model: PixelCNN, image: Pixels) -> ClassPosterior:
    """Score `image`, of shape (H, W), under each class of a class-conditional `model`."""
    log_probs = model.class_log_probs(image[None])[0]
    bits = -log_probs / np.log(2)
    ranking = pd.DataFrame(
        {
            "label": model.card.labels,
            "excess_bits": bits - bits.min(),
            "probability": compute_gibbs_distribution(-log_probs, 1.0),
        }
    )
    return ClassPosterior(ranking.sort_values("excess_bits"), float(bits.min()))


def compute_accuracy(confusions: pd.DataFrame) -> tuple[float, int]:
    """Return the accuracy in [0, 1] and the image count of the `choosing` study's `confusions`."""
    image_count = int(confusions["images"].sum())
    correct_count = int(confusions["images"][confusions["digit"] == confusions["chosen"]].sum())
    return correct_count / image_count, image_count
