"""The interfaces that the generative models of images share."""

import math
from typing import Any

from ..array_types import Floats, Pixels, Seed
from ..io.batches import Images
from ..model import Model

TEST_BITS_METRIC = "Test bits/dim"


class ImageGenerator(Model):
    """A generative model of images.

    It has no `abstractmethod`, because mypy would reject `zoo.load(name, task=ImageGenerator)`.
    """

    max_batch_size = 64
    min_chunk_size = 2

    @property
    def image_shape(self) -> tuple[int, ...]:
        """(H, W) for grayscale images, or (H, W, 3) for color images."""
        return tuple(map(int, self.card.entries[0].inputs[0].shape[1:]))

    def sample(self, n: int, *, seed: Seed = None, temperature: float = 1.0) -> Pixels:
        """Return `n` samples, (n, *image_shape)."""
        raise NotImplementedError


class ImageDensity(ImageGenerator):
    """An image generator with a tractable likelihood of 8-bit images."""

    def log_prob(self, images: Images) -> Floats:
        """Return the log-probability (N,) of `images` (N, *image_shape), in nats."""
        raise NotImplementedError

    def bits_per_dim(self, images: Images, **condition: Any) -> Floats:
        """Return the negative log-likelihood (N,) of `images`, in bits per 8-bit value.

        `condition` is passed to `log_prob`: `label=` for a class-conditional PixelCNN.
        """
        return self.convert_to_bits_per_dim(self.log_prob(images, **condition))

    def convert_to_bits_per_dim(self, log_prob: Floats) -> Floats:
        """Convert the `log_prob` of whole images, in nats, to bits per dimension."""
        return -log_prob / (math.log(2) * math.prod(self.image_shape))
