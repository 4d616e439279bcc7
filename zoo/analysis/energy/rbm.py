"""Gibbs chains of the restricted Boltzmann machine."""

from dataclasses import dataclass

import numpy as np

from ...array_types import Floats, Pixels
from ...tasks.boltzmann import BoltzmannMachine


@dataclass(frozen=True)
class GibbsChains:
    probabilities: Floats  # (steps + 1, N, H, W): that each pixel is 1
    mean_free_energies: Floats  # (steps + 1,): over the N chains


def run_gibbs_chains(
    model: BoltzmannMachine, images: Pixels, step_count: int, seed: int, *, from_noise: bool = False
) -> GibbsChains:
    """Run one chain from each of `images` (N, H, W), or from uniform noise of the same shape."""
    if from_noise:
        images = np.random.default_rng(seed).integers(0, 256, images.shape, np.uint8)
    probabilities, free_energies = model.chain(images, step_count, seed=seed)
    return GibbsChains(probabilities.swapaxes(0, 1), free_energies.mean(0))
