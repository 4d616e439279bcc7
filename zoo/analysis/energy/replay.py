"""The frames of a 2-D energy model's training, from a recording or from a live lab."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ...array_types import Arrays, Floats
from ..landscape import (
    IDENTITY_SCALER,
    Y_RANGE,
    AffineScaler,
    CollapseMetrics,
    subtract_minimum_energy,
)

MIN_GRADIENT = 0.01  # smaller gradients are omitted


class MarkerKind(StrEnum):
    LOWERED = "lowered"  # a positive, where dLoss/dE > 0
    RAISED = "raised"  # a candidate, where dLoss/dE < 0
    MOST_OFFENDING = "most offending"


@dataclass(frozen=True)
class TrainingReplay:
    """All coordinates are in the data's units."""

    surfaces: Floats  # (frames, X, Y): the energy above its minimum at each x
    points: NDArray[np.float64]  # (N, 2)
    gradients: pd.DataFrame  # x, y, frame, kind (a `MarkerKind`), magnitude (clipped to 1)
    metrics: pd.DataFrame  # step, gap, error_rate, frame, status


def build_replay(
    recording: Arrays,
    history: Sequence[Mapping[str, float]],
    scaler: AffineScaler = IDENTITY_SCALER,
) -> TrainingReplay:
    """Align the frames of `recording` with the last records of `history`.

    Earlier records get negative frame indices. `scaler` converts to the data's units.
    """
    frame_count = len(recording["surface"])
    metrics = pd.DataFrame(history)[["step", "gap", "error_rate"]]
    metrics["frame"] = range(frame_count - len(history), frame_count)
    metrics["status"] = [
        CollapseMetrics(record["gap"], record["error_rate"]).status for record in history
    ]
    points = recording["points"][-1].astype(np.float64)
    return TrainingReplay(
        surfaces=subtract_minimum_energy(recording["surface"]),
        points=np.stack(scaler.inverse_transform(*points.T), 1),
        gradients=_tabulate_gradients(recording, scaler),
        metrics=metrics,
    )


def _tabulate_gradients(recording: Arrays, scaler: AffineScaler) -> pd.DataFrame:
    x, positive_y = np.moveaxis(recording["probes"].astype(float), 2, 0)  # (frames, examples)
    raising_gradients = recording["push_up"]  # (frames, examples, candidates)
    candidates = np.linspace(*Y_RANGE, raising_gradients.shape[2])
    frame = np.arange(len(x))[:, None]
    # The columns frame, x, y and magnitude of each kind, which broadcast against each other.
    columns_by_kind: dict[MarkerKind, tuple[ArrayLike, ...]] = {
        MarkerKind.LOWERED: (frame, x, positive_y, recording["push_down"]),
        MarkerKind.RAISED: (frame[..., None], x[..., None], candidates, raising_gradients),
        MarkerKind.MOST_OFFENDING: (frame, x, recording["offending"].astype(float), 1.0),
    }
    rows = np.concatenate(
        [
            np.stack(np.broadcast_arrays(kind_index, *columns), -1).reshape(-1, 5)
            for kind_index, columns in enumerate(columns_by_kind.values())
        ]
    )
    kind_indices, frames, xs, ys, magnitudes = rows[rows[:, -1] > MIN_GRADIENT].T
    xs, ys = scaler.inverse_transform(xs, ys)
    kinds = np.array([kind.value for kind in columns_by_kind])
    return pd.DataFrame(
        {
            "x": xs,
            "y": ys,
            "frame": frames.astype(int),
            "kind": kinds[kind_indices.astype(int)],
            "magnitude": magnitudes.clip(max=1),
        }
    )
