"""The energies of a latent-variable model, with z minimized or marginalized."""

from dataclasses import dataclass

import numpy as np

from ...array_types import Floats
from ...model import Model
from .surfaces import CANDIDATES, count_local_minima, evaluate_on_grid


@dataclass(frozen=True)
class LatentSlice:
    free_energy_surface: Floats  # (len(GRID_X), len(GRID_Y))
    energies: Floats  # (len(CANDIDATES), values of z)
    minimum: Floats  # (len(CANDIDATES),): over z
    free_energy: Floats  # (len(CANDIDATES),)
    local_minimum_count: int  # of `free_energy`


def compute_latent_slice(model: Model, x: float, beta: float) -> LatentSlice:
    """Evaluate a `latent-energy` model along y at `x`, at inverse temperature `beta`."""
    outputs = model.run("energy", x=np.full_like(CANDIDATES, x), y=CANDIDATES, beta=beta)
    return LatentSlice(
        free_energy_surface=evaluate_on_grid(model, "free_energy", beta=beta),
        energies=outputs["energies"],
        minimum=outputs["minimum"],
        free_energy=outputs["free_energy"],
        local_minimum_count=count_local_minima(outputs["free_energy"]),
    )
