"""Placing a light foreground on a black square of a model's input size."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from ..array_types import Pixels


def get_border[T: np.generic](image: NDArray[T]) -> NDArray[T]:
    """Return the values on the four edges of `image` (H, W)."""
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def center_foreground(
    foreground: Pixels, image_size: int, foreground_size: int, *, by_mass: bool
) -> Pixels:
    """Crop `foreground` to its nonzero pixels, scale it to `foreground_size` and center it.

    `by_mass` centers the center of mass, as in MNIST, instead of the bounding box.
    """
    image = Image.fromarray(foreground)
    resized = _resize_longer_side(image.crop(image.getbbox()), foreground_size)
    resized = ImageOps.autocontrast(resized) if not by_mass else resized
    mass = np.asarray(resized) + 1e-6 if by_mass else np.ones(resized.size[::-1])
    center_y, center_x = (np.average(axis, weights=mass) for axis in np.indices(mass.shape))
    left, top = (round(image_size / 2 - center - 0.25) for center in (center_x, center_y))
    return _paste_on_black(resized, image_size, left, top)


def fit_to_top(foreground: Pixels, image_size: int) -> Pixels:
    """Scale all of `foreground` to fit `image_size`, and align it with the top edge."""
    resized = _resize_longer_side(Image.fromarray(foreground), image_size)
    return _paste_on_black(resized, image_size, (image_size - resized.width) // 2, 0)


def _resize_longer_side(image: Image.Image, length: int) -> Image.Image:
    width, height = (max(1, round(side * length / max(image.size))) for side in image.size)
    return image.resize((width, height), Image.Resampling.HAMMING)


def _paste_on_black(image: Image.Image, image_size: int, left: int, top: int) -> Pixels:
    square = Image.new("L", (image_size, image_size))
    square.paste(image, (left, top))
    return np.array(square)
