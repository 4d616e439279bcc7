"""2-D toy distributions with known densities, and the square domain that contains them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .array_types import Points

DOMAIN_LIMIT = 4.0  # both coordinates run from -DOMAIN_LIMIT to DOMAIN_LIMIT


def make_grid_points(resolution: int) -> Points:
    """Return (resolution**2, 2): the cell centers of a grid over the domain, in raster order."""
    axis = (np.arange(resolution) + 0.5) * 2 * DOMAIN_LIMIT / resolution - DOMAIN_LIMIT
    return np.stack(np.meshgrid(axis, axis[::-1]), 2).reshape(-1, 2)


def integrate_density(log_density: NDArray[Any]) -> float:
    """Integrate over the domain a density whose `log_density` is given at `make_grid_points`."""
    return float(np.exp(log_density.astype(np.float64)).mean()) * (2 * DOMAIN_LIMIT) ** 2


@dataclass(frozen=True, eq=False)
class GaussianMixture:
    """An equally weighted mixture of isotropic Gaussians with `means` (K, 2) and a shared `std`."""

    means: Points
    std: float

    def sample(self, count: int, rng: np.random.Generator) -> Points:
        """Return (count, 2) samples."""
        return rng.choice(self.means, count) + self.std * rng.normal(size=(count, 2))

    def log_prob(self, points: Points) -> NDArray[np.float64]:
        """Return the log-density (N,) of `points` (N, 2), in nats."""
        squared_distances = (
            (points**2).sum(1)[:, None] - 2 * points @ self.means.T + (self.means**2).sum(1)
        )
        exponents = -squared_distances / (2 * self.std**2)
        normalizer = 2 * np.pi * self.std**2 * len(self.means)
        return np.logaddexp.reduce(exponents, 1) - np.log(normalizer)


class Checkerboard:
    """The uniform distribution on the dark squares of a 4 x 4 board."""

    SQUARE_SIZE = 1.5

    def sample(self, count: int, rng: np.random.Generator) -> Points:
        """Return (count, 2) samples."""
        column, row_pair = rng.integers(4, size=count), rng.integers(2, size=count)
        corners = np.stack([column, 2 * row_pair + column % 2], 1)
        return self.SQUARE_SIZE * (corners + rng.random((count, 2)) - 2)

    def log_prob(self, points: Points) -> NDArray[np.float64]:
        """Return the log-density (N,) of `points` (N, 2), in nats: -inf outside the support."""
        indices = np.floor(points / self.SQUARE_SIZE) + 2
        is_dark = ((indices >= 0) & (indices < 4)).all(1) & (indices.sum(1) % 2 == 0)
        return np.where(is_dark, -np.log(8 * self.SQUARE_SIZE**2), -np.inf)


def _convert_from_polar(radius: float | NDArray[Any], angle: NDArray[Any]) -> Points:
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], 1)


def _make_circle(radius: float, point_count: int) -> Points:
    return _convert_from_polar(radius, np.linspace(0, 2 * np.pi, point_count, endpoint=False))


# The means are closer together than `std`, so each mixture is a smooth curve.
_MOON = _convert_from_polar(1.9, np.linspace(0, np.pi, 60)) - (0.95, 0.45)
_SPIRAL_POSITIONS = np.sqrt(np.linspace(0.02, 1, 240))  # evenly spaced in arc length
_SPIRAL = _convert_from_polar(3.1 * _SPIRAL_POSITIONS, 4.2 * np.pi * _SPIRAL_POSITIONS)

STANDARD_NORMAL = GaussianMixture(np.zeros((1, 2)), 1.0)
ToyDistribution = GaussianMixture | Checkerboard
SHAPES: dict[str, ToyDistribution] = {
    "moons": GaussianMixture(np.concatenate([_MOON, -_MOON]), 0.2),
    "rings": GaussianMixture(np.concatenate([_make_circle(1.2, 60), _make_circle(2.7, 135)]), 0.16),
    "spiral": GaussianMixture(_SPIRAL, 0.15),
    "checkerboard": Checkerboard(),
}
