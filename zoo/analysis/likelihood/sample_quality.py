"""The sample quality metrics on an image generator's card."""

import numpy as np

from ...array_types import Floats

CONFIDENCE_THRESHOLD = 0.9
CONFIDENT_FRACTION_METRIC = "Confident fraction, samples"
REAL_CONFIDENT_FRACTION_METRIC = "Confident fraction, real images"
FRECHET_DISTANCE_METRIC = "Fréchet distance, samples"
REAL_FRECHET_DISTANCE_METRIC = "Fréchet distance, real images"
CLASS_ACCURACY_METRIC = "Class accuracy, samples"
REAL_CLASS_ACCURACY_METRIC = "Class accuracy, real images"


def compute_confident_fraction(probabilities: Floats) -> float:
    """Return the fraction of the rows of `probabilities` (N, classes) above the threshold."""
    return float(np.mean(probabilities.max(1) > CONFIDENCE_THRESHOLD))


def compute_frechet_distance(features: Floats, reference_features: Floats) -> float:
    """Return the squared 2-Wasserstein distance between Gaussians fitted to two sets of rows.

    This is the formula of FID (Heusel et al. 2017): |m1 - m2|² + tr(C1 + C2 - 2 (C1 C2)^½).
    Both arrays are (rows, D), with at least two rows.
    """
    mean_difference = features.mean(0, np.float64) - reference_features.mean(0, np.float64)
    covariance, reference_covariance = np.cov(features.T), np.cov(reference_features.T)
    # The eigenvalues are real and non-negative, up to rounding.
    eigenvalues = np.linalg.eigvals(covariance @ reference_covariance).real.clip(min=0)
    trace = np.trace(covariance + reference_covariance) - 2 * np.sqrt(eigenvalues).sum()
    return float(mean_difference @ mean_difference + trace)
