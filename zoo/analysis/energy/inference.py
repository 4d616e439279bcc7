"""Inference in an energy-based model: exhaustive search against gradient descent."""

from dataclasses import dataclass

from ...array_types import Floats
from ...tasks.energy import EnergyModel
from ..landscape import EPSILON
from .surfaces import CANDIDATES, GRID_X, GRID_Y


@dataclass(frozen=True)
class InferenceComparison:
    surface: Floats  # (len(GRID_X), len(GRID_Y))
    slice_energies: Floats  # at `CANDIDATES`, for the chosen x
    iterates: Floats  # (steps + 1,): the values of y that gradient descent visits
    iterate_energies: Floats

    @property
    def best_y(self) -> float:
        return float(CANDIDATES[self.slice_energies.argmin()])

    @property
    def best_energy(self) -> float:
        return float(self.slice_energies.min())

    @property
    def reaches_global_minimum(self) -> bool:
        return bool(abs(self.iterates[-1] - self.best_y) <= EPSILON)


def compare_inference_methods(
    model: EnergyModel, x: float, initial_y: float
) -> InferenceComparison:
    """Minimize E(`x`, y) over `CANDIDATES`, and by gradient descent from `initial_y`."""
    iterates = model.roll(x, initial_y)
    return InferenceComparison(
        surface=model.surface(GRID_X, GRID_Y),
        slice_energies=model.surface([x], CANDIDATES)[0],
        iterates=iterates,
        iterate_energies=model.surface([x], iterates)[0],
    )
