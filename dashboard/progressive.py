"""Slow evaluations in two runs: a preview on the first rows, and then the result on all of them."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import view_state

PREVIEW_ROW_COUNT, BATCH_SIZE = 20, 60
PROGRESS_KEY = "progress"

type Outputs = Mapping[str, NDArray[Any]]


class PartialResult(NamedTuple):
    """The outputs for the first `row_count` rows, and the seconds that they took to compute.

    `complete` computes the other rows, for `ViewResult.complete`. It is None if there are none.
    """

    outputs: Outputs
    row_count: int
    seconds: float
    complete: Callable[[], None] | None


@dataclass
class _Progress:
    """`batches` maps a first row index to that batch's outputs and duration in seconds."""

    inputs: object
    batches: dict[int, tuple[Outputs, float]] = field(default_factory=dict)


def compute_progressively(
    compute: Callable[[slice], Outputs], row_count: int, inputs: object
) -> PartialResult:
    """Return the outputs for all rows if the view has them, or else for `PREVIEW_ROW_COUNT` rows.

    Args:
        compute: Returns arrays with one element for each row of a slice.
        row_count: The number of rows of the complete result.
        inputs: What `compute` depends on. An unequal value discards the rows computed so far.
    """
    objects = view_state.get_objects()
    progress = objects.get(PROGRESS_KEY)
    if progress is None or progress.inputs != inputs:
        progress = objects[PROGRESS_KEY] = _Progress(inputs)
    bounds = [0, *range(PREVIEW_ROW_COUNT, row_count, BATCH_SIZE), row_count]
    slices = [slice(start, stop) for start, stop in pairwise(bounds)]

    _compute_batches(progress, compute, slices[:1])
    is_complete = len(progress.batches) == len(slices)
    available = slices if is_complete else slices[:1]
    batches, durations = zip(*(progress.batches[rows.start] for rows in available), strict=True)
    return PartialResult(
        {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]},
        available[-1].stop,
        sum(durations),
        None if is_complete else partial(_compute_batches, progress, compute, slices),
    )


def _compute_batches(
    progress: _Progress, compute: Callable[[slice], Outputs], slices: list[slice]
) -> None:
    for rows in slices:
        view_state.get_session()  # Streamlit stops a superseded run when it reads session state
        if rows.start not in progress.batches:
            start_time = time.perf_counter()
            outputs = compute(rows)
            progress.batches[rows.start] = outputs, time.perf_counter() - start_time
