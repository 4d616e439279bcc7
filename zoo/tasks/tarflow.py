"""TarFlow: a class-conditional Transformer flow on noised images."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..array_types import Arrays, Floats, Pixels, Seed
from ..io.batches import Images
from ..runtime.rng import create_image_noise, create_rng
from ..runtime.validation import MAX_SAMPLES, TEMPERATURE_SPEC, validate_array, validate_integer
from .density import ImageGenerator
from .pixelcnn import NO_LABEL

MAX_GUIDANCE = 4.0


def convert_to_pixels(values: Floats) -> Pixels:
    """Round and clip `values`, in which -1 is black and 1 is white, to uint8."""
    return np.clip(np.round(127.5 * values + 127.5), 0, 255).astype(np.uint8)


class TarFlow(ImageGenerator):
    """An invertible map between noised images and a standard normal latent space.

    Images are uint8, (N, *image_shape). `label` is one class index for the whole batch, an array
    (N,) of class indices, or None for the unconditional distribution.
    """

    max_batch_size = 32  # denoising holds the activations of every layer

    @property
    def default_guidance(self) -> float:
        """The guidance that `sample` uses by default, at which the card's samples were drawn."""
        return float(self.card.training.settings["guidance"] or 0)

    def log_prob(self, images: Images, label: ArrayLike | None = None) -> Floats:
        """Return the log-density (N,), in nats, of `images` scaled to [-1, 1] plus training noise.

        It is not the probability of an 8-bit image, so it is not comparable with bits/dim. Each
        image seeds its own noise, so the result is deterministic.
        """
        return self._run_encoder(images, label, add_noise=True)["log_prob"]

    def encode(self, images: Images, label: ArrayLike | None = None) -> Floats:
        """Return the latent vectors (N, values of an image) of `images`, without adding noise."""
        return self._run_encoder(images, label, add_noise=False)["latent"]

    def decode(self, latent: ArrayLike, label: ArrayLike | None = None) -> Pixels:
        """Invert `encode`, given the same `label`. It neither guides nor denoises."""
        return convert_to_pixels(self.run_decoder("decode", latent, label, 0)["pixels"])

    def sample(
        self,
        n: int,
        *,
        seed: Seed = None,
        temperature: float = 1.0,
        label: ArrayLike | None = None,
        guidance: float | None = None,
    ) -> Pixels:
        """Return `n` denoised samples, (n, *image_shape).

        `temperature`, 0 to 2, is the latent standard deviation. `guidance`, 0 to 4, trades variety
        for more typical images: 0 samples the model's distribution, and None is `default_guidance`.
        """
        latent = validate_array(TEMPERATURE_SPEC, temperature) * self.sample_latent(n, seed)
        return convert_to_pixels(self.run_decoder("sample", latent, label, guidance)["pixels"])

    def sample_latent(self, n: int, seed: Seed = None) -> Floats:
        """Return the `n` standard normal latent vectors that `sample` uses for `seed`."""
        shape = validate_integer("n", n, 0, MAX_SAMPLES), math.prod(self.image_shape)
        return create_rng(seed).standard_normal(shape, np.float32)

    def run_decoder(
        self, entry: str, latent: ArrayLike, label: ArrayLike | None, guidance: float | None
    ) -> Arrays:
        """Return the unrounded outputs of the entry point `entry`, "decode" or "sample"."""
        latent = validate_array(self.card.get_input(entry, "latent"), latent)
        return self.run(
            entry,
            latent=latent,
            label=_broadcast_label(label, len(latent)),
            guidance=self.default_guidance if guidance is None else guidance,
        )

    def _run_encoder(self, images: Images, label: ArrayLike | None, add_noise: bool) -> Arrays:
        images = validate_array(self.card.get_input("encode", "images"), images)
        noise = create_image_noise(images) if add_noise else np.zeros(images.shape, np.float32)
        labels = _broadcast_label(label, len(images))
        return self.run("encode", images=images, noise=noise, label=labels)


def _broadcast_label(label: ArrayLike | None, batch_size: int) -> ArrayLike:
    label = NO_LABEL if label is None else label
    return np.full(batch_size, label) if np.asarray(label, object).ndim == 0 else label
