"""The stages of TarFlow sampling: the output of each inverse block, and the denoising step."""

import math
from dataclasses import dataclass

import numpy as np

from ...array_types import Floats, Pixels
from ...tasks import TarFlow
from ...tasks.tarflow import convert_to_pixels

DISPLAYED_STD_COUNT = (
    2.5  # standard deviations from mid-gray to white, for values that are no image
)


@dataclass(frozen=True)
class Formation:
    """One sample, as the inverse blocks generate it.

    Attributes:
        latent: (*image_shape), the input of the first inverse block.
        block_frames: (blocks, patches + 1, *image_shape). Frame t of a block shows the first t
            patches that it generates. The others are mid-gray.
        image: (*image_shape), the denoised sample.
    """

    latent: Pixels
    block_frames: Pixels
    image: Pixels


@dataclass(frozen=True)
class Denoising:
    """Samples before and after the denoising step, each (N, *image_shape).

    Attributes:
        noisy_images: The flow's outputs.
        corrections: What the step adds, amplified. Mid-gray is zero.
        denoised_images: The results.
        correction_rms: The root mean square of what the step adds, on pixels in [-1, 1].
    """

    noisy_images: Pixels
    corrections: Pixels
    denoised_images: Pixels
    correction_rms: float


def trace_formation(model: TarFlow, seed: int, label: int | None) -> Formation:
    """Record how `model.sample(1, seed=seed, label=label)` is generated."""
    latent = model.sample_latent(1, seed)
    [block_outputs] = model.run_decoder("decode", latent, label, None)["block_outputs"]
    block_count, patch_count, _ = block_outputs.shape
    is_generated = np.tri(patch_count + 1, patch_count, -1, bool)[..., None]  # by frame and patch
    block_frames = []
    for blocks_left, patches in zip(reversed(range(block_count)), block_outputs, strict=True):
        frames = is_generated * (_normalize_contrast(patches) if blocks_left else patches)
        block_frames.append(_arrange_patches(frames, blocks_left, model.image_shape))
    latent_patches = _normalize_contrast(latent).reshape(1, patch_count, -1)
    return Formation(
        _arrange_patches(latent_patches, block_count, model.image_shape)[0],
        np.stack(block_frames),
        model.sample(1, seed=seed, label=label)[0],
    )


def compare_denoising(model: TarFlow, sample_count: int, seed: int) -> Denoising:
    """Sample `sample_count` images, of each class in turn, without and with denoising."""
    latent = model.sample_latent(sample_count, seed)
    labels = np.arange(sample_count) % len(model.card.labels)
    noisy, denoised = (
        model.run_decoder(entry, latent, labels, None)["pixels"] for entry in ("decode", "sample")
    )
    corrections = denoised - noisy
    return Denoising(
        convert_to_pixels(noisy),
        convert_to_pixels(_normalize_contrast(corrections)),
        convert_to_pixels(denoised),
        float(np.sqrt(np.square(corrections).mean())),
    )


def _normalize_contrast(values: Floats) -> Floats:
    return values / (DISPLAYED_STD_COUNT * float(values.std()))


def _arrange_patches(patches: Floats, reversal_count: int, image_shape: tuple[int, ...]) -> Pixels:
    """Tile `patches` (N, T, D), whose raster order was reversed `reversal_count` times."""
    grid_size = math.isqrt(patches.shape[1])
    patches = patches[:, ::-1] if reversal_count % 2 else patches
    grid = patches.reshape(len(patches), grid_size, grid_size, image_shape[0] // grid_size, -1)
    return convert_to_pixels(grid.swapaxes(2, 3).reshape(-1, *image_shape))
