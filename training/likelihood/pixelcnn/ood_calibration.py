"""Selects a model's out-of-distribution (OOD) score, and calibrates its outlier verdict.

Both use only the model's validation images and altered copies of them: no other data set, and
none of the flipped, blank and noise images that evaluate them.
"""

from collections.abc import Callable

import msgspec
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from zoo.analysis.layout_neighbors import LayoutNeighbors
from zoo.analysis.ood import (
    NOVELTY_FILE,
    OOD_SCORERS,
    OODDetector,
    OODFeatures,
    ReferenceStatistics,
    TypicalRegion,
    compute_auroc,
    compute_verdict_features,
)
from zoo.array_types import Pixels
from zoo.tasks import PixelCNN

from ...data.simulated_uploads import CONDITIONS, read_simulated_uploads, read_straight_strokes
from ...engine import RandomStream, create_generator

MAX_IMAGES_PER_CORRUPTION = 150
MAX_UPLOAD_COUNT, SMOKE_TEST_UPLOAD_COUNT = 500, 4
REGION_COVERAGE, LAYOUT_COVERAGE = 0.98, 0.995
MIN_LAYOUT_COUNT = 200  # fewer cannot determine a quantile of LAYOUT_COVERAGE
MIN_STROKE_COUNT = 40  # fewer cannot determine a covariance of 8 features


def _shuffle_tiles(x: Tensor) -> Tensor:
    """Permute the tiles of a 4 x 4 grid."""
    tile_size = x.shape[2] // 4
    tiles = F.unfold(x, tile_size, stride=tile_size)
    order = torch.randperm(tiles.shape[2], generator=create_generator(0, RandomStream.DATA))
    return F.fold(tiles[:, :, order], x.shape[2:], tile_size, stride=tile_size)


def _add_impulse_noise(x: Tensor) -> Tensor:
    """Replace 2 % of the pixels with uniformly random intensities."""
    generator = create_generator(0, RandomStream.DATA)
    uniform_noise, replacements = torch.rand(2, *x.shape, generator=generator)
    return torch.where(uniform_noise < 0.02, 255 * replacements, x)


# Each maps float intensities (N, 1, H, W) in [0, 255] to the same shape and range.
CORRUPTIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "blur": lambda x: F.avg_pool2d(x, 3, 1, 1),
    "dimming": lambda x: x / 2,
    "binarization": lambda x: 255.0 * (x > 100),
    "inversion": lambda x: 255 - x,
    "downscaling": lambda x: F.pad(F.avg_pool2d(x, 2), [x.shape[2] // 4] * 4),
    "erosion": lambda x: -F.max_pool2d(-x, 3, 1, 1),
    "tile shuffling": _shuffle_tiles,
    "impulse noise": _add_impulse_noise,
}


def corrupt_images(images: Pixels, corruption: str) -> Pixels:
    """Apply `CORRUPTIONS[corruption]` to uint8 `images` (N, H, W)."""
    corrupted = CORRUPTIONS[corruption](torch.from_numpy(images).float().unsqueeze(1))
    return corrupted[:, 0].round().to(torch.uint8).numpy()


def _get_preprocessing_mode(model: PixelCNN) -> str:
    return str(model.card.get_input("weigh", "images").preprocessing)


def simulate_calibration_uploads(model: PixelCNN, validation_images: Pixels) -> Pixels:
    """Return the first of `validation_images` as `zoo.read_image` reads users' copies of them."""
    mode = _get_preprocessing_mode(model)
    upload_count = SMOKE_TEST_UPLOAD_COUNT if model.card.training.smoke_test else MAX_UPLOAD_COUNT
    return read_simulated_uploads(
        validation_images[:upload_count], CONDITIONS[mode], mode, np.random.default_rng(0)
    )


def fit_typical_regions(
    model: PixelCNN, validation_images: Pixels, features: OODFeatures, uploads: Pixels
) -> dict[str, TypicalRegion]:
    """Fit one region to `validation_images`, which have `features`, and one to `uploads` of them.

    An image that `zoo.read_image` has resampled has other gray levels than the data set's, so
    the first region alone would reject most users' images.
    """
    mode = _get_preprocessing_mode(model)
    feature_sets = {
        "validation": compute_verdict_features(validation_images, features),
        "uploads": compute_verdict_features(uploads, model.compute_ood_features(uploads)),
    }
    # A straight stroke, such as a 1 drawn with a mouse, is far simpler than any scanned digit.
    strokes = read_straight_strokes(validation_images, mode, np.random.default_rng(0))
    if mode == "digit" and len(strokes) >= MIN_STROKE_COUNT:
        stroke_features = model.compute_ood_features(strokes)
        feature_sets["straight strokes"] = compute_verdict_features(strokes, stroke_features)
    return {name: TypicalRegion.fit(rows, REGION_COVERAGE) for name, rows in feature_sets.items()}


def calibrate_ood_detector(model: PixelCNN, validation_images: Pixels) -> OODDetector:
    """Select the OOD score that best separates `validation_images` from corrupted copies.

    The criterion is the mean AUROC over `CORRUPTIONS`.
    """
    clean_features = model.compute_ood_features(validation_images)
    reference = ReferenceStatistics.fit(clean_features)
    subset = validation_images[:MAX_IMAGES_PER_CORRUPTION]
    corrupted_features = [
        model.compute_ood_features(corrupt_images(subset, corruption)) for corruption in CORRUPTIONS
    ]
    validation_auroc = {}
    for name, scorer in OOD_SCORERS.items():
        clean_scores = scorer(clean_features, reference)
        aurocs = [
            compute_auroc(clean_scores, scorer(features, reference))
            for features in corrupted_features
        ]
        validation_auroc[name] = float(np.mean(aurocs))
    best_name = max(validation_auroc, key=validation_auroc.__getitem__)
    uploads = simulate_calibration_uploads(model, validation_images)
    regions = fit_typical_regions(model, validation_images, clean_features, uploads)
    layout_neighbors = None
    # A digit's layout depends on its writer, and MNIST's validation rows come from few writers.
    if _get_preprocessing_mode(model) == "object" and len(uploads) >= MIN_LAYOUT_COUNT:
        originals = validation_images[: len(uploads)]
        layout_neighbors = LayoutNeighbors.fit(originals, uploads, LAYOUT_COVERAGE)
    return OODDetector(best_name, reference, validation_auroc, regions, layout_neighbors)


def create_ood_artifact(model: PixelCNN, validation_images: Pixels) -> dict[str, bytes]:
    """Return the name and content of the file that stores `calibrate_ood_detector`'s result."""
    detector = calibrate_ood_detector(model, validation_images)
    return {NOVELTY_FILE: msgspec.json.format(msgspec.json.encode(detector))}
