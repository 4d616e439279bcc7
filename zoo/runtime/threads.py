"""The thread pool and the concurrency limit that all loaded models share.

Both are cached by process ID, because a forked child does not inherit its parent's threads.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Semaphore


class InferenceSemaphore(Semaphore):
    def __init__(self, permit_count: int) -> None:
        super().__init__(permit_count)
        self.permit_count = permit_count


def count_usable_cores() -> int:
    """Return the number of CPU cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def get_thread_count() -> int:
    """Return `OMP_NUM_THREADS`, which PyTorch also obeys, or else the number of usable cores."""
    requested = os.environ.get("OMP_NUM_THREADS", "")
    return (int(requested) if requested.isdecimal() else 0) or count_usable_cores()


def get_thread_pool(worker_count: int) -> ThreadPoolExecutor:
    """Return this process's pool of `worker_count` threads."""
    return _create_thread_pool(os.getpid(), worker_count)


def get_inference_semaphore() -> InferenceSemaphore:
    """Return the semaphore that admits one inference call for each core.

    More concurrent calls would use more memory and finish no sooner.
    """
    return _create_inference_semaphore(os.getpid())


@cache
def _create_thread_pool(process_id: int, worker_count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(worker_count, thread_name_prefix="zoo")


@cache
def _create_inference_semaphore(process_id: int) -> InferenceSemaphore:
    return InferenceSemaphore(count_usable_cores())
