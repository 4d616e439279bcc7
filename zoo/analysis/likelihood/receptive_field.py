"""The input pixels that a PixelCNN's prediction of one target pixel depends on."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from ...tasks.pixelcnn import NO_DEPENDENCY


class PixelRole(IntEnum):
    TARGET = 0
    IN_FIELD = 1  # in the receptive field at the given depth
    IN_DEEPER_FIELD = 2  # in the receptive field of a later layer only
    UNREACHED = 3  # precedes the target in raster order, but no layer depends on it
    FUTURE = 4  # follows the target, so the causal mask excludes it


@dataclass(frozen=True)
class ReceptiveField:
    """`roles` (H, W) of `PixelRole` values, and the raster-order index of the target."""

    roles: NDArray[np.int64]
    target_index: int

    @property
    def unreached_count(self) -> int:
        return int((self.roles == PixelRole.UNREACHED).sum())


def compute_receptive_field(
    first_depths: NDArray[np.uint8], row: int, column: int, depth: int
) -> ReceptiveField:
    """Classify every pixel relative to the target at (`row`, `column`), after `depth` layers.

    `first_depths` is the (H, W, H, W) array that `PixelCNN.reach()` returns.
    """
    first_depth = first_depths[row, column]
    indices = np.arange(first_depth.size).reshape(first_depth.shape)
    target_index = int(indices[row, column])
    conditions = {
        PixelRole.IN_FIELD: first_depth <= depth,
        PixelRole.IN_DEEPER_FIELD: first_depth < NO_DEPENDENCY,
        PixelRole.TARGET: indices == target_index,
        PixelRole.UNREACHED: indices < target_index,
    }
    roles = np.select(list(conditions.values()), list(conditions), PixelRole.FUTURE)
    return ReceptiveField(roles, target_index)
