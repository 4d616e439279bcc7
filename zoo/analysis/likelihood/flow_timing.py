"""The run time of coupling, autoregressive and dense-Jacobian layers as the dimension grows."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

DENSE_JACOBIAN = "any Jacobian"  # a value of the study's `kind` column


@dataclass(frozen=True)
class TimingSummary:
    """The timings at the largest dimension measured.

    Attributes:
        dimension: That dimension, D.
        seconds: By layer type and direction ("score" or "sample").
        dense_growth: A dense determinant's time at D divided by its time at D / 2.
    """

    dimension: int
    seconds: Mapping[tuple[str, str], float]
    dense_growth: float


def summarize_timings(times: pd.DataFrame) -> TimingSummary:
    """Summarize the `times` table of the `flow-directions` study."""

    def get_seconds(dimension: int) -> dict[tuple[str, str], float]:
        rows = times[times["size"] == dimension]
        keys = zip(rows["kind"], rows["direction"], strict=True)
        return dict(zip(keys, rows["seconds"], strict=True))

    dimension = int(times["size"].max())
    seconds, previous_seconds = get_seconds(dimension), get_seconds(dimension // 2)
    key = DENSE_JACOBIAN, "score"
    return TimingSummary(dimension, seconds, seconds[key] / previous_seconds[key])
