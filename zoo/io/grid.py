"""Tiling a batch of images into one image."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..array_types import Pixels


def make_grid(images: NDArray[Any], column_count: int, pad_value: int = 90) -> Pixels:
    """Tile `images`, (N, H, W) or (N, H, W, 3), in rows of `column_count`.

    The gray level `pad_value` fills the one-pixel borders between images and any unused cells.
    """
    padding = [(0, -len(images) % column_count), (0, 1), (0, 1), (0, 0)][: images.ndim]
    padded = np.pad(images, padding, constant_values=pad_value)
    rows = [np.hstack(list(row)) for row in np.split(padded, len(padded) // column_count)]
    return np.vstack(rows)[:-1, :-1].astype(np.uint8)
