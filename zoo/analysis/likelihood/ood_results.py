"""Summaries of the `strangers` study of out-of-distribution (OOD) detection.

In its tables, the `images` and `strangers` columns name an image set, such as "MNIST" or "blank".
The `likelihood` score is the negative log-likelihood in bits per dimension.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...array_types import Pixels
from ...tasks import PixelCNN
from ..ood import LIKELIHOOD, OOD_SCORERS, SAMPLES

BLACK_PIXELS = "black pixels"  # a column of the `images` table
HISTOGRAM_QUANTILES = (0.002, 0.99)
MAX_LINEAR_SCORE = 20  # Mahalanobis distances of OOD images reach hundreds
LINEAR_BIN_COUNT, SYMLOG_BIN_COUNT = 80, 60
TYPICAL_QUANTILES = (0.05, 0.95)


@dataclass(frozen=True)
class OODResults:
    """One model's part of the study.

    Attributes:
        scores: Its rows of `images`: one per image, with a column for each score.
        auroc_table: Its rows of `auroc`.
        auroc: The same values, by OOD image set and score name.
        mean_bits: The mean bits per dimension of each image set.
    """

    scores: pd.DataFrame
    auroc_table: pd.DataFrame
    auroc: Mapping[tuple[str, str], float]
    mean_bits: Mapping[str, float]


@dataclass(frozen=True)
class ScoreHistogram:
    """Histograms of several image sets on shared bins.

    Attributes:
        bins: Columns `images`, `low`, `high` and `fraction`, which sums to 1 for each image set.
        edges: (bins + 1,).
        is_symlog: Whether the edges are evenly spaced in arcsinh(score), and not in the score.
    """

    bins: pd.DataFrame
    edges: NDArray[np.float64]
    is_symlog: bool


@dataclass(frozen=True)
class BackgroundEffect:
    """How the black background affects the likelihood.

    Attributes:
        pixel_costs: Indexed by image set and pixel type ("black" or "inked"). Columns: `fraction`
            of the set's pixels that have this type, and the mean `bits_per_pixel` among them.
        correlation: Pearson's r between an image's black pixel count and its bits per dimension.
    """

    pixel_costs: pd.DataFrame
    correlation: float


@dataclass(frozen=True)
class TypicalRange:
    """The central 90% of the bits per dimension of the model's samples, from `low` to `high`.

    `fraction_below` is the fraction of an OOD image set with fewer bits than `low`.
    """

    low: float
    high: float
    fraction_below: float


def select_model_results(images: pd.DataFrame, auroc: pd.DataFrame, model_name: str) -> OODResults:
    """Select the rows of `model_name` from the study's `images` and `auroc` tables."""
    scores, auroc = images[images["model"] == model_name], auroc[auroc["model"] == model_name]
    keys = zip(auroc["strangers"], auroc["score"], strict=True)
    mean_bits = scores.groupby("images")[LIKELIHOOD].mean()
    return OODResults(
        scores,
        auroc,
        dict(zip(keys, auroc["auroc"], strict=True)),
        dict(zip(mean_bits.index, mean_bits, strict=True)),
    )


def compute_score_histogram(
    scores: pd.DataFrame, score_name: str, image_sets: Collection[str]
) -> ScoreHistogram:
    """Bin the column `score_name` of `scores` for each of `image_sets`.

    The bins span `HISTOGRAM_QUANTILES`, extended down to 0. Outliers count in the end bins.
    """
    scores = scores[scores["images"].isin(list(image_sets))]
    low, high = scores[score_name].quantile(list(HISTOGRAM_QUANTILES))
    low = min(low, 0)
    is_symlog = bool(high > MAX_LINEAR_SCORE)
    if is_symlog:
        edges = np.sinh(np.linspace(np.arcsinh(low), np.arcsinh(high), SYMLOG_BIN_COUNT + 1))
    else:
        edges = np.linspace(low, high, LINEAR_BIN_COUNT + 1)
    bins = pd.concat(
        pd.DataFrame({"images": image_set, "low": edges[:-1], "high": edges[1:]}).assign(
            fraction=np.histogram(rows[score_name].clip(edges[0], edges[-1]), edges)[0] / len(rows)
        )
        for image_set, rows in scores.groupby("images")
    )
    return ScoreHistogram(bins, edges, is_symlog)


def compute_background_effect(
    scores: pd.DataFrame, costs: pd.DataFrame, image_sets: Collection[str]
) -> BackgroundEffect:
    """Combine one model's `scores` and its rows of the `costs` table, over `image_sets`."""
    scores = scores[scores["images"].isin(list(image_sets))]
    costs = costs.set_index(["images", "pixels"])
    return BackgroundEffect(
        pd.DataFrame(
            {"fraction": costs["share"], "bits_per_pixel": costs["bits"] / costs["share"]}
        ),
        float(scores[BLACK_PIXELS].corr(scores[LIKELIHOOD])),
    )


def compute_typical_range(scores: pd.DataFrame, ood_set: str) -> TypicalRange:
    """Compare the image set `ood_set` with the model's samples, both taken from `scores`."""
    bits = scores.groupby("images")[LIKELIHOOD]
    low, high = bits.get_group(SAMPLES).quantile(list(TYPICAL_QUANTILES))
    return TypicalRange(low, high, float((bits.get_group(ood_set) < low).mean()))


def compute_ood_score(model: PixelCNN, image: Pixels, scorer_name: str) -> float:
    """Score `image` (H, W) with `OOD_SCORERS[scorer_name]`. Higher is more out of distribution."""
    features = model.compute_ood_features(image[None])
    return float(OOD_SCORERS[scorer_name](features, model.ood_detector.reference)[0])
