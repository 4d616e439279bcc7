"""The `counter-examples` study: the negative pool size that each dimension requires."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

STUDY_NAME = "counter-examples"


@dataclass(frozen=True)
class PoolSizeGrowth:
    """The median pool size of one sampler at the lowest and highest dimension where it succeeds."""

    sampler: str
    min_dimension: int
    size_at_min_dimension: float
    max_dimension: int
    size_at_max_dimension: float
    fails_in_some_dimension: bool


@dataclass(frozen=True)
class PoolSizeSummary:
    medians: pd.DataFrame  # source, dimension, needed; only where the median is finite
    growth: tuple[PoolSizeGrowth, ...]
    max_finite_size: float  # over all seeds


def summarize_pool_sizes(trials: pd.DataFrame) -> PoolSizeSummary:
    """Summarize the study's `needed` table, in which a failed trial has an infinite size."""
    medians = trials.groupby(["source", "dimension"], as_index=False)[["needed"]].median()
    medians = medians[np.isfinite(medians["needed"])]
    growth = tuple(
        PoolSizeGrowth(
            sampler=str(sampler),
            min_dimension=int(rows["dimension"].iloc[0]),
            size_at_min_dimension=float(rows["needed"].iloc[0]),
            max_dimension=int(rows["dimension"].iloc[-1]),
            size_at_max_dimension=float(rows["needed"].iloc[-1]),
            fails_in_some_dimension=len(rows) < trials["dimension"].nunique(),
        )
        for sampler, rows in medians.groupby("source")
    )
    max_finite_size = float(trials["needed"][np.isfinite(trials["needed"])].max())
    return PoolSizeSummary(medians, growth, max_finite_size)
