"""Random number generators. Exported graphs are deterministic: their noise is an input."""

import zlib

import numpy as np

from ..array_types import Floats, Pixels, Seed
from .validation import validate_integer


def create_rng(seed: Seed) -> np.random.Generator:
    """Return a generator for `seed`. A generator is returned as it is, and None uses OS entropy."""
    if seed is not None and not isinstance(seed, np.random.Generator):
        seed = validate_integer("seed", seed, 0, 2**64)
    return np.random.default_rng(seed)


def create_image_noise(images: Pixels) -> Floats:
    """Return standard normal noise in the shape of `images`. Each image's pixels seed its noise."""
    noise = np.empty(images.shape, np.float32)
    for image, image_noise in zip(images, noise, strict=True):
        create_rng(zlib.crc32(image.data)).standard_normal(dtype=np.float32, out=image_noise)
    return noise
