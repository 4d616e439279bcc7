"""The time that a PixelCNN takes to score an image and to sample one."""

import timeit
from collections.abc import Callable
from dataclasses import dataclass

from ...array_types import Pixels
from ...tasks import PixelCNN

REPEAT_COUNT = 3


@dataclass(frozen=True)
class SamplingCost:
    """Seconds per image.

    Attributes:
        dimension: The number of values in the image, H * W * channels.
        scoring_seconds: One forward pass.
        cached_seconds: Sampling with cached activations.
        naive_seconds: Sampling with one full forward pass per pixel. Derived, not measured.
    """

    dimension: int
    scoring_seconds: float
    cached_seconds: float
    naive_seconds: float

    @property
    def cache_speedup(self) -> float:
        return self.naive_seconds / self.cached_seconds


def measure_sampling_cost(model: PixelCNN, image: Pixels) -> SamplingCost:
    """Time scoring `image`, of shape (H, W) or (H, W, 3), and sampling one image."""
    scoring_seconds = _measure_min_seconds(lambda: model.log_prob(image[None]))
    cached_seconds = _measure_min_seconds(lambda: model.sample(1))
    pixel_count = image.shape[0] * image.shape[1]
    return SamplingCost(image.size, scoring_seconds, cached_seconds, pixel_count * scoring_seconds)


def extrapolate_sampling_cost(cost: SamplingCost, dimension: int) -> SamplingCost:
    """Scale `cost` to an image of `dimension` values.

    Naive sampling is quadratic: both the time per pass and the number of passes grow linearly.
    """
    ratio = dimension / cost.dimension
    return SamplingCost(
        dimension,
        cost.scoring_seconds * ratio,
        cost.cached_seconds * ratio,
        cost.naive_seconds * ratio**2,
    )


def _measure_min_seconds(function: Callable[[], object]) -> float:
    return min(timeit.repeat(function, number=1, repeat=REPEAT_COUNT))
