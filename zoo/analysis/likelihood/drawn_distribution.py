"""A 2-D distribution with a known density, built from the points of a drawing."""

from ...array_types import Points
from ...shapes import DOMAIN_LIMIT, GaussianMixture

MAX_COMPONENTS = 1000
COMPONENT_STD = 0.15
MEAN_LIMIT = 0.85 * DOMAIN_LIMIT  # the margin keeps the components' tails inside the domain


def create_drawn_distribution(canvas_points: Points) -> GaussianMixture:
    """Center a Gaussian on each of `canvas_points` (N, 2), which lie in [0, 1] with y down.

    The points are subsampled at a fixed stride, to at most `MAX_COMPONENTS`.
    """
    means = MEAN_LIMIT * (2 * canvas_points - 1) * (1, -1)
    return GaussianMixture(means[:: 1 + len(means) // MAX_COMPONENTS], COMPONENT_STD)
