"""Measures time and memory. Imports no third-party package, so it adds nothing to either."""

import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path

MIN_CALL_COUNT = 3
MIN_TOTAL_SECONDS = 0.7
MAX_WARMUP_SECONDS = 1.0


def measure_median_seconds(
    function: Callable[..., object], *args: object, min_total_seconds: float = MIN_TOTAL_SECONDS
) -> float:
    """Return the median duration of `function(*args)`.

    It is timed at least `MIN_CALL_COUNT` times, and for at least `min_total_seconds`. The first
    call is discarded as warm-up, unless it takes longer than `MAX_WARMUP_SECONDS`: then the median
    is enough to reject its overhead.
    """

    def time_call() -> float:
        start_time = time.perf_counter()
        function(*args)
        return time.perf_counter() - start_time

    first_duration = time_call()
    durations = [first_duration] if first_duration > MAX_WARMUP_SECONDS else []
    total_seconds = sum(durations)
    while len(durations) < MIN_CALL_COUNT or total_seconds < min_total_seconds:
        durations.append(time_call())
        total_seconds += durations[-1]
    return statistics.median(durations)


def read_memory_mb(pid: int | str = "self", field: str = "VmHWM") -> float:
    """Read a process's peak resident memory, or with `field="VmRSS"` its current one. Linux."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1024


def format_number(value: float) -> str:
    """Format with three significant digits, or as a whole number from 100 up."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def format_milliseconds(seconds: float) -> str:
    return format_number(1000 * seconds)
