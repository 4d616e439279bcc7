"""The magnitude of each block's branch F(x), relative to its input x, throughout training."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...model import Model


@dataclass(frozen=True)
class BlockMagnitudes:
    """The root mean square (RMS) of x and of F(x), both of shape (frames, blocks)."""

    shortcut_rms: NDArray[np.float64]
    branch_rms: NDArray[np.float64]

    @property
    def block_count(self) -> int:
        return int(self.branch_rms.shape[1])

    @property
    def median_ratio(self) -> float:
        """The median over blocks of RMS(F(x)) / RMS(x), in the last frame."""
        return float(np.median(self.branch_rms[-1] / self.shortcut_rms[-1]))

    @property
    def small_branch_count(self) -> int:
        """The number of blocks with RMS(F(x)) < RMS(x), in the last frame."""
        return int((self.branch_rms[-1] < self.shortcut_rms[-1]).sum())


def read_block_magnitudes(model: Model, frame_count: int) -> BlockMagnitudes:
    """Read `frame_count` evenly spaced frames, first and last included, of `model`'s recording."""
    recording = model.recording()
    log_shortcut_rms, log_branch_rms = recording["carried"], recording["added"]
    frames = np.linspace(0, len(log_branch_rms) - 1, frame_count).round().astype(int)
    return BlockMagnitudes(
        10 ** log_shortcut_rms[frames].astype(np.float64),
        10 ** log_branch_rms[frames].astype(np.float64),
    )
