"""The time that each kind of flow takes to score and to sample, as the dimension grows."""

import timeit
from collections.abc import Callable
from functools import partial

import torch

from zoo.networks.likelihood.flows.vector import FLOW_KINDS, VectorFlow

from ...engine import seed_global_rng
from ...reporting.study import Study, StudyContext, Table

DIMENSIONS = [2**exponent for exponent in range(1, 11)]
BATCH_SIZE = 16
WIDTH = 64
MAX_REPEATS = 30
TIME_BUDGET_SECONDS = 0.3  # for the repeats of one measurement


def measure_min_seconds(function: Callable[[], object]) -> float:
    """Return the shortest duration of repeated calls of `function`."""
    first_seconds = timeit.timeit(function, number=1)
    repeat_count = min(MAX_REPEATS, int(TIME_BUDGET_SECONDS / first_seconds))
    return min([first_seconds, *timeit.repeat(function, number=1, repeat=repeat_count)])


@torch.inference_mode()
def compute_timing_tables(context: StudyContext) -> dict[str, Table]:
    """Time both directions of one layer of each kind, and a dense log-determinant as baseline."""
    rows = []
    for dim in DIMENSIONS[:3] if context.is_smoke_test else DIMENSIONS:
        with seed_global_rng(0):
            x, jacobians = torch.randn(BATCH_SIZE, dim), torch.randn(BATCH_SIZE, dim, dim)
            flows = {kind: VectorFlow(kind, dim, WIDTH, layer_count=1) for kind in FLOW_KINDS}
        cases = [("any Jacobian", "score", partial(torch.linalg.slogdet, jacobians))]
        for kind, flow in flows.items():
            cases += [(kind, "score", partial(flow, x)), (kind, "sample", partial(flow.inverse, x))]
        rows += [
            {
                "kind": kind,
                "direction": direction,
                "size": dim,
                "seconds": measure_min_seconds(function),
            }
            for kind, direction, function in cases
        ]
    return {"times": rows}


STUDY = Study(
    "flow-directions",
    f"One untrained layer on {BATCH_SIZE} points, in eager PyTorch: the minimum time of up to "
    f"{MAX_REPEATS} calls. The dense determinant is timed on precomputed matrices: computing a "
    "Jacobian costs D more passes.",
    compute_timing_tables,
)
