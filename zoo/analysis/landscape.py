"""Energy surfaces E(x, y) over scalar x and y: their domain, collapse and Gibbs distribution."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..array_types import Floats

X_RANGE = (-1.0, 1.0)
Y_RANGE = (-0.5, 1.5)

# The criteria of the collapse status. Tune a recipe to meet them; do not tune them to a recipe.
EPSILON = 0.2  # a candidate y is negative if it is further than this from every positive y
FLAT_GAP = 0.05  # a surface with a smaller energy gap has collapsed
HEALTHY_ERROR_RATE = 0.05
EVALUATION_SEEDS = range(5)  # hyperparameter tuning uses seeds from 100 up

MAX_FLOAT32_OFFSET = 100  # in units of an axis's scale. Rounding is then below 1e-5 of that scale.


class AffineScaler(NamedTuple):
    """Maps data coordinates to model coordinates: (value - offset) / scale along each axis."""

    x_offset: float
    x_scale: float
    y_offset: float
    y_scale: float

    @classmethod
    def fit(cls, points: NDArray[np.float64]) -> AffineScaler:
        """Return the scaler that maps the bounding box of `points` (N, 2) to [-1, 1] x [0, 1]."""
        (left, bottom), (width, height) = points.min(0).tolist(), np.ptp(points, axis=0).tolist()
        return cls(left + width / 2, width / 2 or 1.0, bottom, height or 1.0)

    def transform(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Convert `x` and `y` (scalars, arrays or tensors) from data to model coordinates."""
        return (x - self.x_offset) / self.x_scale, (y - self.y_offset) / self.y_scale

    def inverse_transform(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Convert `x` and `y` (scalars, arrays or tensors) from model to data coordinates."""
        return self.x_offset + self.x_scale * x, self.y_offset + self.y_scale * y

    @property
    def needs_float64(self) -> bool:
        """Whether an axis is too far from 0 for float32 to resolve it, as timestamps are."""
        ratios = self.x_offset / self.x_scale, self.y_offset / self.y_scale
        return max(map(abs, ratios)) > MAX_FLOAT32_OFFSET

    @property
    def extent(self) -> tuple[list[float], list[float]]:
        """`X_RANGE` and `Y_RANGE` in data coordinates."""
        x_range, y_range = self.inverse_transform(np.array(X_RANGE), np.array(Y_RANGE))
        return x_range.tolist(), y_range.tolist()


IDENTITY_SCALER = AffineScaler(0.0, 1.0, 0.0, 1.0)


@dataclass(frozen=True)
class CollapseMetrics:
    gap: float  # mean energy of the negative candidates minus that of the positives
    error_rate: float  # fraction of the inputs whose minimum energy is at a negative candidate

    @property
    def status(self) -> str:
        """One of "collapsed", "healthy" and "stalled"."""
        if abs(self.gap) < FLAT_GAP:
            return "collapsed"
        return "healthy" if self.gap > 0 and self.error_rate <= HEALTHY_ERROR_RATE else "stalled"


def compute_collapse_metrics(
    positive_energies: Floats, candidate_energies: Floats, negative_mask: NDArray[np.bool_]
) -> CollapseMetrics:
    """Compare `positive_energies` (N,) with `candidate_energies` (N, K) on a grid of y.

    `negative_mask` (N, K) marks the negative candidates. A tie for the minimum is an error.
    """
    gaps = (candidate_energies - positive_energies[:, None])[negative_mask]
    is_minimum = candidate_energies == candidate_energies.min(1, keepdims=True)
    errors = (is_minimum & negative_mask).any(1)
    return CollapseMetrics(float(gaps.mean()) if gaps.size else 0.0, float(errors.mean()))


def compute_free_energy(energies: Floats, beta: float, bin_width: float = 1.0) -> float:
    """Return -log(Z) / beta, where Z = bin_width * sum(exp(-beta * energies)) over (K,) bins."""
    log_partition = np.logaddexp.reduce(-beta * energies.astype(np.float64)) + np.log(bin_width)
    return -float(log_partition) / beta


def compute_gibbs_distribution(
    energies: Floats, beta: float, bin_width: float = 1.0
) -> NDArray[np.float64]:
    """Return the density exp(-beta * energies) / Z, (K,), at the inverse temperature `beta`."""
    free_energy = compute_free_energy(energies, beta, bin_width)
    return np.exp(-beta * (energies.astype(np.float64) - free_energy))


def subtract_minimum_energy(surface: Floats) -> Floats:
    """Shift `surface` (..., X, Y) so that its minimum over y is 0 at each x.

    Most losses compare energies at the same x only, which leaves this offset arbitrary.
    """
    return surface - surface.min(-1, keepdims=True)


def format_status_counts(statuses: Iterable[str]) -> str:
    """Summarize `statuses`, the most frequent first, as in "3 healthy, 2 stalled"."""
    return ", ".join(f"{count} {status}" for status, count in Counter(statuses).most_common())
