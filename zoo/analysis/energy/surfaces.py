"""The grids on which the 2-D energies are evaluated."""

import numpy as np
from numpy.typing import NDArray

from ...array_types import Floats
from ...model import Model
from ...tasks.energy import EnergyModel
from ..landscape import X_RANGE, Y_RANGE, subtract_minimum_energy

GRID_X, GRID_Y = np.linspace(*X_RANGE, 121), np.linspace(*Y_RANGE, 121)
CANDIDATES = np.linspace(*Y_RANGE, 401)  # the values of y in a slice at one x
CANDIDATE_SPACING = float(CANDIDATES[1] - CANDIDATES[0])


def evaluate_on_grid(model: Model, output_name: str, **other_inputs: float) -> Floats:
    """Run the `energy` entry on the grid, and return one output as (len(GRID_X), len(GRID_Y), ...).

    `other_inputs` are the entry's inputs besides `x` and `y`.
    """
    x, y = np.meshgrid(GRID_X, GRID_Y, indexing="ij")
    inputs = {"x": x.ravel(), "y": y.ravel(), **other_inputs}
    output = model.run("energy", **inputs)[output_name]
    return output.reshape(*x.shape, *output.shape[1:])


def compute_relative_surface(model: EnergyModel, x_stride: int = 1, y_stride: int = 1) -> Floats:
    """Return the energy above its minimum at each x, on the grid subsampled by the strides."""
    return subtract_minimum_energy(model.surface(GRID_X[::x_stride], GRID_Y[::y_stride]))


def load_data_points(model: Model) -> NDArray[np.float64]:
    """Return the validation points (N, 2) that `model` recorded in training."""
    return model.recording()["points"][-1].astype(np.float64)


def count_local_minima(values: Floats) -> int:
    """Count the interior local minima of `values` (K,). A plateau counts once."""
    slopes = np.sign(np.diff(values))
    return int((np.diff(slopes[slopes != 0]) > 0).sum())
