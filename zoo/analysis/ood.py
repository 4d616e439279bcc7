"""Out-of-distribution (OOD) scores for images. A higher score means more likely OOD.

Likelihood alone fails, because any image model assigns a high likelihood to simple images.
"""

import io
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from msgspec import field
from numpy.typing import NDArray
from PIL import Image

from ..array_types import Pixels
from ..artifacts.card import Record
from .layout_neighbors import LayoutNeighbors

NOVELTY_FILE = "novelty.json"

# Values in the tables of the OOD study: the name of one score, and the synthetic OOD sets.
LIKELIHOOD = "likelihood"
FLIPPED, BLANK, NOISE, SAMPLES = "flipped", "blank", "noise", "its own samples"

LOG_OFFSET = 0.02  # keeps the logarithm of a verdict feature finite
SCORE_COVERAGE = 0.97  # of a region's Gaussian, whose scores are more dispersed than real ones
SILHOUETTE_THRESHOLD = 110  # a gray level

Scores = NDArray[Any]  # (N,)


class OODFeatures(NamedTuple):
    """Four code lengths of each image, each (N,), in bits per dimension."""

    bits: Scores  # under the model
    background_bits: Scores  # under a background model, which captures local texture only
    png_bits: Scores  # as a PNG file
    expected_bits: Scores  # the mean entropy of the model's conditional distributions


class ReferenceStatistics(Record, frozen=True):
    """The mean (4,) and covariance (4, 4) of the `OODFeatures` of the validation images."""

    mean: list[float]
    covariance: list[list[float]]

    @classmethod
    def fit(cls, features: OODFeatures) -> ReferenceStatistics:
        """Estimate the statistics from the `features` of in-distribution images."""
        matrix = np.stack(features, 1).astype(np.float64)
        centered = matrix - matrix.mean(0)
        covariance = centered.T @ centered / len(matrix) + 1e-6 * np.eye(len(features))
        return cls(matrix.mean(0).tolist(), covariance.tolist())

    def compute_mahalanobis_distance(self, features: OODFeatures) -> Scores:
        """Return the distance (N,) of `features` from the mean, in standard deviations."""
        return _compute_mahalanobis_distance(np.stack(features, 1), self.mean, self.covariance)

    def compute_standardized_excess(self, features: OODFeatures) -> Scores:
        """Return the mean (N,) of two z-scores: the likelihood ratio and the complexity score."""
        contrasts = np.array([[1, -1, 0, 0], [1, 0, -1, 0]]).T
        stds = np.sqrt(np.diag(contrasts.T @ self.covariance @ contrasts))
        return ((np.stack(features, 1) - self.mean) @ contrasts / stds).mean(1)


# Stored detectors refer to these keys, so the definition of a key must never change.
OOD_SCORERS: dict[str, Callable[[OODFeatures, ReferenceStatistics], Scores]] = {
    "likelihood ratio": lambda features, _: features.bits - features.background_bits,
    "complexity": lambda features, _: features.bits - features.png_bits,
    "typicality": lambda features, reference: np.abs(features.bits - reference.mean[0]),
    "joint typicality": lambda features, reference: reference.compute_mahalanobis_distance(
        features
    ),
    "all together": lambda features, reference: (
        reference.compute_mahalanobis_distance(features)
        + reference.compute_standardized_excess(features)
    ),
}


class TypicalRegion(Record, frozen=True):
    """An ellipsoid around most of the `compute_verdict_features` of one set of images."""

    mean: list[float]
    covariance: list[list[float]]
    radius: float  # a Mahalanobis distance

    @classmethod
    def fit(cls, features: NDArray[np.float64], coverage: float) -> TypicalRegion:
        """Enclose the fraction `coverage` of the distribution of `features` (N, 8)."""
        row_count, feature_count = features.shape
        covariance = np.cov(features.T, bias=True) + 1e-4 * np.eye(feature_count)
        region = cls(features.mean(0).tolist(), covariance.tolist(), 1.0)
        squared = region.compute_relative_distance(features) ** 2
        # Leave-one-out distances, because a row is closer to a fit that includes it.
        held_out = row_count * squared / np.maximum(row_count - 1 - squared, 0.1)
        radius = max(1.0, float(np.sqrt(np.quantile(held_out, coverage))))
        return cls(region.mean, region.covariance, radius)

    def compute_relative_distance(self, features: NDArray[np.float64]) -> Scores:
        """Return the distance (N,) of `features` from the mean. It is 1 on the boundary."""
        return _compute_mahalanobis_distance(features, self.mean, self.covariance) / self.radius

    def compute_relative_score(self, features: OODFeatures) -> Scores:
        """Return the combined OOD score (N,) against this region, where 1 is its threshold.

        The ellipsoid is symmetric, and admits simple images. This score is one-sided. Its
        reference statistics and its threshold come from samples of the region's Gaussian.
        """
        rng, scorer = np.random.default_rng(0), OOD_SCORERS["all together"]
        rows = rng.multivariate_normal(self.mean, self.covariance, 4000, method="cholesky")
        samples = OODFeatures(*(np.exp(rows[:, : len(features)]) - LOG_OFFSET).T)
        reference = ReferenceStatistics.fit(samples)
        return scorer(features, reference) / np.quantile(scorer(samples, reference), SCORE_COVERAGE)


class OODDetector(Record, frozen=True):
    """The schema of `novelty.json`. Calling it returns the selected score (N,) of `features`."""

    scorer_name: str = field(name="remedy")  # a key of OOD_SCORERS
    reference: ReferenceStatistics = field(name="usual")
    # The mean AUROC of each scorer against corrupted validation images.
    validation_auroc: dict[str, float] = field(name="trials")
    # By image set. An outlier is outside all of them. Empty in exports of version 0.5 and earlier.
    typical_regions: dict[str, TypicalRegion] = {}  # noqa: RUF012 (msgspec copies the default)
    # Models of objects only. An image far from these is an outlier, even inside a region.
    layout_neighbors: LayoutNeighbors | None = None

    def __post_init__(self) -> None:
        if self.scorer_name not in OOD_SCORERS:
            raise ValueError(f"this release has no OOD score named {self.scorer_name!r}")

    def __call__(self, features: OODFeatures) -> Scores:
        return OOD_SCORERS[self.scorer_name](features, self.reference)

    def compute_outlier_distance(self, images: Pixels, features: OODFeatures) -> Scores:
        """Return the distance (N,) of `images`, which have `features`. An outlier's exceeds 1."""
        rows = compute_verdict_features(images, features)
        region_distances = [
            np.maximum(
                region.compute_relative_distance(rows), region.compute_relative_score(features)
            )
            for region in self.typical_regions.values()
        ]
        distances = np.min(region_distances, axis=0)
        if self.layout_neighbors is None:
            return distances
        return np.maximum(distances, self.layout_neighbors.compute_relative_distance(images))


def compute_verdict_features(images: Pixels, features: OODFeatures) -> NDArray[np.float64]:
    """Return (N, 8): the logarithms of `features`, and of four statistics of the silhouette.

    In an image that was resampled, gray levels dominate the code lengths, and mask its shape.
    Stored regions depend on this definition, so it must never change.
    """
    mask = images > SILHOUETTE_THRESHOLD
    area, width = mask.mean((1, 2)), mask.any(1).mean(1)
    edge_densities = [np.diff(mask, axis=axis).mean((1, 2)) for axis in (1, 2)]
    columns = np.stack([*features, area, width, *edge_densities], 1, dtype=np.float64)
    return np.log(columns.clip(0) + LOG_OFFSET)


def describe_verdict(is_outlier: bool) -> str:
    return "out of distribution" if is_outlier else "in distribution"


def _compute_mahalanobis_distance(
    rows: NDArray[Any], mean: list[float], covariance: list[list[float]]
) -> Scores:
    centered = rows - mean
    return np.sqrt((centered @ np.linalg.inv(covariance) * centered).sum(1))


def compute_png_bits(images: Pixels) -> Scores:
    """Return the PNG size (N,) of `images` in bits per dimension, including the header."""
    bits = np.zeros(len(images))
    for index, image in enumerate(images):
        buffer = io.BytesIO()
        Image.fromarray(image).save(buffer, "PNG", compress_level=9)
        bits[index] = 8 * buffer.tell() / image.size
    return bits


# Scores that use no model.
BASELINE_SCORERS: dict[str, Callable[[Pixels], Scores]] = {
    "PNG size": compute_png_bits,
    "black pixels": lambda images: (images == 0).sum((1, 2)),
}


def compute_auroc(in_distribution_scores: Scores, ood_scores: Scores) -> float:
    """Return the probability that an OOD score exceeds an in-distribution one. Ties count half."""
    sorted_scores = np.sort(in_distribution_scores)
    lower_counts = sorted_scores.searchsorted(ood_scores, "left")
    lower_or_equal_counts = sorted_scores.searchsorted(ood_scores, "right")
    return float((lower_counts + lower_or_equal_counts).mean() / (2 * len(sorted_scores)))
