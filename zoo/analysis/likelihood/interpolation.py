"""Linear interpolation between images in a flow's latent space."""

from dataclasses import dataclass

import numpy as np

from ...array_types import Pixels
from ...tasks import ImageFlow


@dataclass(frozen=True)
class Interpolation:
    """Decoded latent paths.

    Attributes:
        images: (pairs, steps, H, W). The first and last steps reconstruct the endpoints.
        endpoint_pixel_count: The number of pixels in all endpoints.
        changed_pixel_count: How many of those differ from their reconstruction.
    """

    images: Pixels
    endpoint_pixel_count: int
    changed_pixel_count: int


def sample_image_pairs(images: Pixels, pair_count: int, seed: int) -> tuple[Pixels, Pixels]:
    """Shuffle `images` into starts and ends, each (pair_count, H, W), repeating them if too few."""
    shuffled = np.random.default_rng(seed).permutation(images)
    starts, ends = np.resize(shuffled, (2, pair_count, *images.shape[1:]))
    return starts, ends


def interpolate_images(
    model: ImageFlow, starts: Pixels, ends: Pixels, step_count: int
) -> Interpolation:
    """Decode `step_count` latent points from each of `starts` to each of `ends`, both (N, H, W)."""
    images = model.interpolate(starts, ends, step_count)
    changed_count = (images[:, 0] != starts).sum() + (images[:, -1] != ends).sum()
    return Interpolation(images, starts.size + ends.size, int(changed_count))
