"""Round trips of 2-D points through a flow, and through layers that have no inverse."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...array_types import Points
from ...tasks import Flow2D
from ..non_invertible import NON_INVERTIBLE_MAPS, estimate_preimage

RECOVERY_TOLERANCE = 0.01  # Euclidean distance


@dataclass(frozen=True)
class RoundTrip:
    """A layer's `inputs`, its `outputs`, and the inputs `reconstructed` from them. All (N, 2)."""

    inputs: Points
    outputs: Points
    reconstructed: Points

    @property
    def errors(self) -> NDArray[np.float64]:
        """(N,): the Euclidean distance from each input to its reconstruction."""
        return np.linalg.norm(self.reconstructed - self.inputs, axis=1)

    @property
    def is_recovered(self) -> NDArray[np.bool_]:
        """(N,): whether the error is below `RECOVERY_TOLERANCE`."""
        return self.errors < RECOVERY_TOLERANCE

    @property
    def recovered_fraction(self) -> float:
        return float(self.is_recovered.mean())

    @property
    def mean_error(self) -> float:
        return float(self.errors.mean())


def invert_flow(model: Flow2D, points: Points) -> RoundTrip:
    """Encode `points` (N, 2), and decode the result."""
    latent = model.encode(points)
    return RoundTrip(points, latent, model.decode(latent))


def invert_lossy_map(map_name: str, points: Points) -> RoundTrip:
    """Apply `NON_INVERTIBLE_MAPS[map_name]` to `points` (N, 2), and estimate the preimage."""
    outputs = NON_INVERTIBLE_MAPS[map_name](points)
    return RoundTrip(points, outputs, estimate_preimage(points, outputs))
