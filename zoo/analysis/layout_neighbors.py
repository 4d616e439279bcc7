"""A nearest-neighbor outlier test on the coarse layout of grayscale images.

Code lengths mostly measure local texture, so they miss an image that has only an unusual shape.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..array_types import Pixels
from ..artifacts.card import Record

THUMBNAIL_SIZE = 7
NORM_EXPONENT = 0.5  # 0 would compare absolute intensities, and 1 only their pattern


class LayoutNeighbors(Record, frozen=True):
    """Thumbnails of in-distribution images, and the distance from them that marks an outlier."""

    thumbnails: bytes  # uint8 (N, THUMBNAIL_SIZE**2), which JSON stores as base64
    radius: float

    def __post_init__(self) -> None:
        if not self.thumbnails or len(self.thumbnails) % THUMBNAIL_SIZE**2:
            raise ValueError(f"thumbnails must hold images of {THUMBNAIL_SIZE**2} bytes each")

    @classmethod
    def fit(cls, images: Pixels, uploads: Pixels, coverage: float) -> LayoutNeighbors:
        """Store `images` (N, H, W), with a radius that covers `coverage` of them and of `uploads`.

        `uploads[i]` is an altered copy of `images[i]`. Neither has `images[i]` as a neighbor.
        """
        thumbnails = _create_thumbnails(images)
        distances = np.stack(
            [_compute_distances(_create_thumbnails(rows), thumbnails) for rows in (images, uploads)]
        )
        held_out = np.where(np.eye(len(images), dtype=bool), np.inf, distances).min(2)
        return cls(thumbnails.tobytes(), max(float(np.quantile(held_out, coverage)), 1e-3))

    def compute_relative_distance(self, images: Pixels) -> NDArray[np.float64]:
        """Return the distance (N,) of `images` from the nearest thumbnail, divided by `radius`."""
        thumbnails = np.frombuffer(self.thumbnails, np.uint8).reshape(-1, THUMBNAIL_SIZE**2)
        return _compute_distances(_create_thumbnails(images), thumbnails).min(1) / self.radius


def _create_thumbnails(images: Pixels) -> Pixels:
    """Return (N, THUMBNAIL_SIZE**2). The square root keeps the outline of a dark object."""
    size = THUMBNAIL_SIZE, THUMBNAIL_SIZE
    brightened = np.sqrt(255.0 * images).round().astype(np.uint8)
    rows = [Image.fromarray(image).resize(size, Image.Resampling.BOX) for image in brightened]
    return np.array(rows, np.uint8).reshape(len(images), THUMBNAIL_SIZE**2)


def _compute_distances(queries: Pixels, references: Pixels) -> NDArray[np.float64]:
    """Return the Euclidean distances (len(queries), len(references)) of normalized thumbnails."""
    first, second = (
        rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-6) ** NORM_EXPONENT
        for rows in (queries / 255, references / 255)
    )
    squared = (first**2).sum(1, keepdims=True) + (second**2).sum(1) - 2 * first @ second.T
    return np.sqrt(squared.clip(0))
