"""Replaying a whole training step as one CUDA graph.

A step of these small networks is thousands of kernels of a few microseconds each, so launching
them from Python takes several times longer than running them.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

WARMUP_STEPS = 3  # they compile kernels and allocate optimizer state, which a capture cannot

type Update = Callable[[Tensor], dict[str, Tensor]]
"""Trains on the rows at the given indices, and returns the metrics."""


@dataclass(frozen=True)
class _CapturedUpdate:
    graph: torch.cuda.CUDAGraph
    indices: Tensor  # the graph reads this buffer
    metrics: dict[str, Tensor]  # and overwrites these


class CudaGraphCache:
    """Captures an update once for each key and batch size, and replays it after that.

    Args:
        generator: The CUDA generator that updates draw from. A replay reads its current seed.
    """

    def __init__(self, generator: torch.Generator) -> None:
        self._generator = generator
        self._stream = torch.cuda.Stream()
        self._warmup_counts: Counter[Hashable] = Counter()
        self._captures: dict[Hashable, _CapturedUpdate] = {}
        self._learning_rates = torch.empty(0)

    def run_update(
        self, update: Update, indices: Tensor, key: Hashable, param_groups: list[dict[str, Any]]
    ) -> dict[str, Tensor]:
        """Apply `update` to `indices`, at the current learning rates of `param_groups`.

        Updates with equal `key` must launch the same kernels. The next call may overwrite the
        returned tensors.
        """
        key = key, len(indices)
        if self._warmup_counts[key] < WARMUP_STEPS:
            self._warmup_counts[key] += 1
            torch.cuda.synchronize()
            with torch.cuda.stream(self._stream):
                metrics = update(indices)
            torch.cuda.synchronize()
            return metrics
        if key not in self._captures:
            with self._use_tensor_learning_rates(param_groups):
                self._captures[key] = self._capture_update(update, indices)
        capture = self._captures[key]
        learning_rates = torch.tensor([group["lr"] for group in param_groups])
        self._learning_rates.copy_(learning_rates, non_blocking=True)
        capture.indices.copy_(indices, non_blocking=True)
        capture.graph.replay()
        return capture.metrics

    def _capture_update(self, update: Update, indices: Tensor) -> _CapturedUpdate:
        graph, index_buffer = torch.cuda.CUDAGraph(), indices.cuda()
        graph.register_generator_state(self._generator)
        with torch.cuda.graph(graph, stream=self._stream):
            metrics = update(index_buffer)
        return _CapturedUpdate(graph, index_buffer, metrics)

    @contextmanager
    def _use_tensor_learning_rates(self, param_groups: list[dict[str, Any]]) -> Iterator[None]:
        """A graph would keep a float as a constant. Restoring it keeps checkpoints portable."""
        if not self._captures:
            self._learning_rates = torch.zeros(len(param_groups), device="cuda")
        originals = [dict(group) for group in param_groups]
        for group, learning_rate in zip(param_groups, self._learning_rates, strict=True):
            group.update(lr=learning_rate, capturable=True)
        try:
            yield
        finally:
            for group, original in zip(param_groups, originals, strict=True):
                group.clear()
                group.update(original)
