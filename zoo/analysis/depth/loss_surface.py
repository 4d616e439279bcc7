"""Two-dimensional slices of the training loss around trained weights (Li et al. 2018)."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

CHANCE_LOSS = math.log(10)  # cross-entropy in nats of a uniform prediction over 10 classes


@dataclass(frozen=True)
class LossSurface:
    """One model's slice.

    Attributes:
        losses: (rows, columns) in nats, in image order: x increases rightward and y upward.
        extent: The lowest and highest coordinate, which both axes share.
        center_loss: The loss of the trained weights, at x = y = 0.
        below_chance_fraction: The fraction of the grid with a loss below `CHANCE_LOSS`.
    """

    losses: NDArray[np.float64]
    extent: tuple[float, float]
    center_loss: float
    below_chance_fraction: float


def select_loss_surface(surfaces: pd.DataFrame, model_name: str) -> LossSurface:
    """Select `model_name` from the `surfaces` table of the `loss-surfaces` study."""
    rows = surfaces[surfaces["model"] == model_name]
    losses = rows.pivot(index="y", columns="x", values="loss").to_numpy()[::-1]
    return LossSurface(
        losses,
        (float(rows["x"].min()), float(rows["x"].max())),
        float(rows["loss"][(rows["x"] == 0) & (rows["y"] == 0)].iloc[0]),
        float((losses < CHANCE_LOSS).mean()),
    )
