"""The two terms of a 2-D flow's log-density: log p(x) = log N(f(x)) + log |det df/dx|."""

from dataclasses import dataclass

import numpy as np

from ...array_types import Floats, Points
from ...shapes import ToyDistribution, integrate_density, make_grid_points
from ...tasks import Flow2D


@dataclass(frozen=True)
class LogDensityTerms:
    """The change-of-variables formula at one point, in nats.

    Attributes:
        latent: f(x), of shape (1, 2).
        base_log_prob: log N(f(x); 0, I).
        log_det: log |det df/dx|.
        true_log_prob: The data distribution's log-density. -inf outside its support.
    """

    latent: Points
    base_log_prob: float
    log_det: float
    true_log_prob: float

    @property
    def area_scale(self) -> float:
        """|det df/dx|: the factor by which the flow scales a small area around the point."""
        return float(np.exp(self.log_det))


@dataclass(frozen=True)
class DensityGrid:
    """`log_density` (resolution ** 2,) on `make_grid_points`, and the density's `integral`."""

    log_density: Floats
    integral: float


def decompose_log_density(
    model: Flow2D, distribution: ToyDistribution, point: Points
) -> LogDensityTerms:
    """Evaluate `model` and the `distribution` that it was fitted to at `point`, of shape (1, 2)."""
    outputs = model.run("encode", points=point)
    return LogDensityTerms(
        outputs["latent"],
        float(outputs["base_log_prob"][0]),
        float(outputs["log_det"][0]),
        float(distribution.log_prob(point)[0]),
    )


def compute_density_grids(model: Flow2D, resolution: int) -> tuple[DensityGrid, DensityGrid]:
    """Return the density with, then without, the log-determinant, at `resolution` cells a side."""
    outputs = model.run("encode", points=make_grid_points(resolution))
    full, base_only = outputs["log_prob"], outputs["base_log_prob"]
    return (
        DensityGrid(full, integrate_density(full)),
        DensityGrid(base_only, integrate_density(base_only)),
    )
