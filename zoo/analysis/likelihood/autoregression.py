"""A PixelCNN's per-pixel conditionals: sampling, image completion and code lengths."""

from dataclasses import dataclass

import numpy as np

from ...array_types import Floats, Pixels
from ...tasks import PixelCNN

CONFIDENCE_THRESHOLD = 0.9


@dataclass(frozen=True)
class SamplingTrace:
    """One sample, with the conditional distribution of each of its values.

    Attributes:
        image: (H, W) or (H, W, 3).
        probabilities: (*image.shape, 256).
        confident_fraction: The fraction of pixels where, in every channel, one intensity has a
            probability above `CONFIDENCE_THRESHOLD`.
        uncertain_pixel_index: The least confident pixel in the third quarter of the raster order,
            where half of the image is already generated.
    """

    image: Pixels
    probabilities: Floats
    confident_fraction: float
    uncertain_pixel_index: int


@dataclass(frozen=True)
class CodeLengths:
    """The negative log-likelihood of one image.

    Attributes:
        pixel_bits: (H, W), averaged over channels.
        total_bytes: The ideal code length of the whole image.
        bits_per_dim: The mean over all values.
        top_decile_fraction: The fraction of the total in the 10% of pixels with most bits.
    """

    pixel_bits: Floats
    total_bytes: float
    bits_per_dim: float
    top_decile_fraction: float


def trace_sampling(model: PixelCNN, seed: int, label: int | None = None) -> SamplingTrace:
    """Sample one image of class `label` (None: unconditional), and evaluate its conditionals."""
    images = model.sample(1, seed=seed, label=label)
    probabilities = model.conditionals(images, label)[0]
    pixel_count = images.shape[1] * images.shape[2]
    confidence = probabilities.max(-1).reshape(pixel_count, -1).min(1)
    start, stop = pixel_count // 2, 3 * pixel_count // 4
    return SamplingTrace(
        images[0],
        probabilities,
        float((confidence > CONFIDENCE_THRESHOLD).mean()),
        start + int(confidence[start:stop].argmin()),
    )


def sample_completions(
    model: PixelCNN,
    images: Pixels,
    known_rows: int,
    completion_count: int,
    seed: int,
    temperature: float,
) -> Pixels:
    """Resample all but the top `known_rows` of `images`.

    Returns an array of shape (completion_count, *images.shape).
    """
    prompts = np.concatenate([images] * completion_count)
    completions = model.complete(prompts, known_rows, seed=seed, temperature=temperature)
    return completions.reshape(completion_count, *images.shape)


def compute_code_lengths(model: PixelCNN, image: Pixels) -> CodeLengths:
    """Score each value of `image`, of shape (H, W) or (H, W, 3), given the values before it."""
    bits = model.pixel_bits(image[None])[0]
    pixel_bits = bits.reshape(*bits.shape[:2], -1).mean(2)
    top_decile = np.sort(pixel_bits, axis=None)[-(pixel_bits.size // 10) :]
    return CodeLengths(
        pixel_bits,
        float(bits.sum() / 8),
        float(bits.mean()),
        float(top_decile.sum() / pixel_bits.sum()),
    )
