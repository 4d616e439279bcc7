"""Two common layers that a normalizing flow cannot use, because they have no inverse."""

from collections.abc import Callable

import numpy as np

from ..array_types import Points

NON_INVERTIBLE_MAPS: dict[str, Callable[[Points], Points]] = {
    "a ReLU": lambda points: np.maximum(points, 0),
    "a dropped coordinate": lambda points: points * (1, 0),
}


def estimate_preimage(points: Points, outputs: Points) -> Points:
    """Return the least-squares reconstruction (N, 2) of `points` from the layer's `outputs`.

    Each coordinate that the layer discarded is replaced by the mean of those along its axis.
    """
    is_preserved = outputs == points
    discarded = np.ma.masked_array(points, is_preserved)
    return np.where(is_preserved, points, discarded.mean(0).filled(0))
