"""The table columns that compare eager PyTorch with both exported formats."""

from collections.abc import Callable

from .measurement import format_milliseconds, measure_median_seconds

COMPARISON_HEADERS = ("Eager (ms)", "ONNX (ms)", "Speedup", "TorchScript (ms)", "Speedup")


def compare_backends(
    run_eager: Callable[[], object], create_call: Callable[[str], Callable[[], object]]
) -> list[str]:
    """Time `run_eager` and `create_call(backend)`, and return cells for `COMPARISON_HEADERS`."""
    eager_seconds = measure_median_seconds(run_eager)
    cells = [format_milliseconds(eager_seconds)]
    for backend in ("onnx", "torchscript"):
        seconds = measure_median_seconds(create_call(backend))
        cells += [format_milliseconds(seconds), f"{eager_seconds / seconds:.1f}"]
    return cells
