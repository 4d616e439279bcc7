"""Energy-based models of a scalar output y given a scalar input x."""

import numpy as np
from numpy.typing import ArrayLike

from ..analysis.landscape import Y_RANGE
from ..array_types import Floats
from ..model import Model

FINITE_DIFFERENCE_STEP = 0.005


class EnergyModel(Model):
    """An energy function E(x, y), which is low where y is compatible with x."""

    max_batch_size = 2048

    def energy(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Return the non-negative energy (N,) of each pair from `x` (N,) and `y` (N,)."""
        return self.run("energy", x=x, y=y)["energy"]

    def infer(self, x: ArrayLike) -> Floats:
        """Return the y (N,) that minimizes the energy for each `x` (N,), on a uniform grid."""
        return self.run("infer", x=x)["y"]

    def surface(self, xs: ArrayLike, ys: ArrayLike) -> Floats:
        """Return the energy of every pair from `xs` and `ys`, (len(xs), len(ys))."""
        x, y = np.meshgrid(xs, ys, indexing="ij")
        return self.energy(x.ravel(), y.ravel()).reshape(x.shape)

    def roll(self, x: float, start: float, steps: int = 60) -> Floats:
        """Run gradient descent on E(`x`, y) from y = `start`, and return the iterates (steps + 1,).

        It converges to a local minimum, which may not be the global one. The gradient is a central
        finite difference, bounded by tanh, and each iterate is clipped to `Y_RANGE`.
        """
        iterates = [start]
        for step_size in np.geomspace(0.05, 0.005, steps):
            y = iterates[-1]
            below, above = self.energy(
                [x, x], [y - FINITE_DIFFERENCE_STEP, y + FINITE_DIFFERENCE_STEP]
            )
            gradient = (above - below) / (2 * FINITE_DIFFERENCE_STEP)
            iterates.append(float(np.clip(y - step_size * np.tanh(gradient), *Y_RANGE)))
        return np.array(iterates, np.float32)
