"""Measures activations on calibration data."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack

import torch
from torch import Tensor, nn


def select_calibration_rows(rows: Tensor, count: int) -> Tensor:
    """Return about `count` evenly spaced rows of `rows`, on the CPU."""
    return rows[:: max(1, len(rows) // count)].cpu()


@torch.no_grad()
def collect_activation_statistics(
    modules: Iterable[nn.Module],
    compute_statistic: Callable[[Tensor, Tensor], Tensor],
    run_calibration: Callable[[], object],
) -> dict[nn.Module, Tensor]:
    """Observe every call to `modules` that `run_calibration` makes.

    Args:
        modules: The modules to observe. One that is never called is missing from the result.
        compute_statistic: Maps the first input and the output of a call to a 1-D tensor.
        run_calibration: Runs the network on the calibration data.

    Returns:
        Each module's statistics, concatenated over its calls.
    """
    statistics: dict[nn.Module, list[Tensor]] = defaultdict(list)

    def record_call(module: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        statistics[module].append(compute_statistic(inputs[0], output))

    with ExitStack() as hooks:
        for module in modules:
            hooks.enter_context(module.register_forward_hook(record_call))
        run_calibration()
    return {module: torch.cat(values) for module, values in statistics.items()}
