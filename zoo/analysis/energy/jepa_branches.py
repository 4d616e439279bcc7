"""The embeddings in a JEPA's two branches, and those of a batch of other images."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ...array_types import Pixels
from ...tasks.embedder import Embedder
from ..embeddings import normalize_embeddings


@dataclass(frozen=True)
class BranchTrace:
    """L2-normalized embeddings: `views` is (2, D), and `batch` is (N, D)."""

    views: NDArray[np.float64]
    batch: NDArray[np.float64]

    @property
    def view_distance(self) -> float:
        return float(np.linalg.norm(self.views[0] - self.views[1]))

    @property
    def batch_distance(self) -> float:
        """The mean distance from the first view to the images of the batch."""
        return float(np.linalg.norm(self.batch - self.views[0], axis=1).mean())


def create_views(image: Pixels) -> Pixels:
    """Return two fixed augmentations (2, H, W) of `image`: a crop, and a flip with a cutout."""
    size = len(image)
    crop_box = (0.1 * size, 0.02 * size, size, 0.92 * size)
    cropped = Image.fromarray(image).resize((size, size), Image.Resampling.BILINEAR, crop_box)
    flipped = image[:, ::-1].copy()
    flipped[size // 2 : 7 * size // 10, size // 2 : 7 * size // 10] = 0
    return np.stack([np.asarray(cropped), flipped])


def trace_branches(model: Embedder, views: Pixels, batch: Pixels) -> BranchTrace:
    """Embed the two `views` of one image, and the other images `batch` (N, H, W)."""
    embeddings = normalize_embeddings(model.embed(np.concatenate([views, batch])))
    return BranchTrace(embeddings[:2], embeddings[2:])
