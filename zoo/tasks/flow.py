"""Normalizing flows on images."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..array_types import Arrays, Floats, Pixels, Seed
from ..errors import InputError
from ..io.batches import Images
from ..runtime.rng import create_image_noise, create_rng
from ..runtime.validation import MAX_SAMPLES, TEMPERATURE_SPEC, validate_array, validate_integer
from .density import ImageDensity

MAX_INTERPOLATION_STEPS = 1000


class ImageFlow(ImageDensity):
    """An invertible map between dequantized images and a standard normal latent space."""

    def log_prob(self, images: Images) -> Floats:
        """Return a single-sample estimate (N,) of a lower bound on log p(`images`), in nats.

        Each image seeds its own dequantization noise, so the result is deterministic.
        """
        return self._run_encoder(images)["log_prob"]

    def encode(self, images: Images) -> Floats:
        """Return the latent vectors (N, H * W) of `images` (N, H, W). `decode` is the inverse."""
        return self._run_encoder(images)["latent"]

    def decode(self, latent: ArrayLike) -> Pixels:
        """Return the images (N, H, W) of the `latent` vectors (N, H * W)."""
        return self.run("decode", latent=latent)["images"]

    def sample(self, n: int, *, seed: Seed = None, temperature: float = 1.0) -> Pixels:
        """Return `n` samples (n, H, W). `temperature`, 0 to 2, is the latent standard deviation."""
        shape = validate_integer("n", n, 0, MAX_SAMPLES), math.prod(self.image_shape)
        std = validate_array(TEMPERATURE_SPEC, temperature)
        return self.decode(std * create_rng(seed).standard_normal(shape, np.float32))

    def interpolate(self, starts: Images, ends: Images, steps: int) -> Pixels:
        """Interpolate linearly in latent space from `starts` to `ends`, both (N, H, W).

        Returns (N, steps, H, W), including both endpoints.
        """
        start_latents, end_latents = self.encode(starts), self.encode(ends)
        if len(start_latents) != len(end_latents):
            raise InputError(
                "starts and ends must have the same length, "
                f"but have {len(start_latents)} and {len(end_latents)}."
            )
        steps = validate_integer("steps", steps, 2, MAX_INTERPOLATION_STEPS)
        latents = np.linspace(start_latents, end_latents, steps, axis=1)
        images = self.decode(latents.reshape(-1, latents.shape[2]))
        return images.reshape(len(latents), steps, *self.image_shape)

    def _run_encoder(self, images: Images) -> Arrays:
        images = validate_array(self.card.get_input("encode", "images"), images)
        return self.run("encode", images=images, noise=create_image_noise(images))
