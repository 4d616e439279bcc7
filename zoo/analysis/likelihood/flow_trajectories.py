"""Points and a coordinate grid, traced through each layer of a 2-D flow."""

from dataclasses import dataclass

import numpy as np

from ...array_types import Points
from ...shapes import ToyDistribution
from ...tasks import Flow2D

GRID_EXTENT = 3.0
LINES_PER_AXIS = 11
POINTS_PER_LINE = 60


@dataclass(frozen=True)
class FlowTrajectories:
    """Positions before the first layer and after every layer.

    Attributes:
        samples: (samples, layers + 1, 2).
        grid_lines: (lines, POINTS_PER_LINE, layers + 1, 2). The lines start straight.
        max_round_trip_error: The largest coordinate error after inverting the samples' end points.
    """

    samples: Points
    grid_lines: Points
    max_round_trip_error: float

    @property
    def layer_count(self) -> int:
        return int(self.samples.shape[1]) - 1


def make_grid_lines() -> Points:
    """Return horizontal, then vertical lines, of shape (2 * LINES_PER_AXIS, POINTS_PER_LINE, 2)."""
    x, y = np.meshgrid(
        np.linspace(-GRID_EXTENT, GRID_EXTENT, POINTS_PER_LINE),
        np.linspace(-GRID_EXTENT, GRID_EXTENT, LINES_PER_AXIS),
    )
    horizontal = np.stack([x, y], 2)
    return np.concatenate([horizontal, horizontal[..., ::-1]])


def trace_flow(
    model: Flow2D, distribution: ToyDistribution, sample_count: int, seed: int, *, inverse: bool
) -> FlowTrajectories:
    """Encode samples of `distribution` or, if `inverse`, decode samples of the standard normal."""
    rng = np.random.default_rng(seed)
    samples = (
        rng.normal(size=(sample_count, 2)) if inverse else distribution.sample(sample_count, rng)
    )
    grid_lines = make_grid_lines()
    inputs = np.concatenate([samples, grid_lines.reshape(-1, 2)])
    outputs = model.run("decode", latent=inputs) if inverse else model.run("encode", points=inputs)
    sample_paths, grid_paths = np.split(outputs["path"], [sample_count])
    reconstructed = (model.encode if inverse else model.decode)(sample_paths[:, -1])
    return FlowTrajectories(
        sample_paths,
        grid_paths.reshape(*grid_lines.shape[:2], -1, 2),
        float(np.abs(reconstructed - samples).max()),
    )
