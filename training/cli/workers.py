"""Runs one job on each core: two one-thread runs finish sooner than two two-thread runs in turn."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from multiprocessing.queues import SimpleQueue

import torch

from zoo.errors import ZooError
from zoo.runtime.threads import count_usable_cores

from ..engine.distributed import init_distributed
from ..engine.hardware import select_hardware
from .jobs import Job, run_job

_bar_position = 0  # the terminal line of this process's progress bar


@dataclass(frozen=True)
class JobResult:
    succeeded: bool
    message: str


def get_default_worker_count() -> int:
    return count_usable_cores() if select_hardware().device.type == "cpu" else 1


def run_jobs(jobs: list[Job], max_workers: int) -> Iterator[JobResult]:
    """Run the recipes, then the studies, which may load them. A failed job does not stop others."""
    stages = [[job for job in jobs if job.is_study == is_study] for is_study in (False, True)]
    with init_distributed() as distributed:
        for job in jobs:  # the last job's destination is checked before the first one trains
            with job.claim_directory(distributed):
                pass
        for stage in stages:
            worker_count = min(len(stage), max_workers)
            if distributed.world_size > 1:  # an error must propagate, or the other ranks would hang
                for job in stage:
                    message = run_job(job, distributed=distributed)
                    if distributed.is_main_process:
                        yield JobResult(True, message)
            elif worker_count > 1:
                yield from _run_in_process_pool(stage, worker_count)
            else:
                yield from map(_try_job, stage)


def _run_in_process_pool(jobs: list[Job], worker_count: int) -> Iterator[JobResult]:
    context = multiprocessing.get_context("spawn")
    bar_positions = context.SimpleQueue()
    for position in range(worker_count):
        bar_positions.put(position)
    with ProcessPoolExecutor(worker_count, context, _init_worker, (bar_positions,)) as pool:
        names = {pool.submit(_try_job, job): job.name for job in jobs}
        try:
            for future in as_completed(names):
                try:
                    yield future.result()
                except BrokenProcessPool:
                    advice = "If memory ran out, pass a lower --jobs. The runs will resume."
                    yield JobResult(False, f"{names[future]}: a worker was killed. {advice}")
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.terminate()  # otherwise an interrupted pool starts its next job
            raise


def _init_worker(bar_positions: SimpleQueue[int]) -> None:
    global _bar_position
    _bar_position = bar_positions.get()
    torch.set_num_threads(1)
    os.environ["OMP_NUM_THREADS"] = "1"  # limits ONNX Runtime, which evaluates the export
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """An orphaned worker would keep its checkpoint locked, and block the resuming command."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _try_job(job: Job) -> JobResult:
    try:
        return JobResult(True, run_job(job, _bar_position))
    except (ZooError, OSError) as error:
        return JobResult(False, f"{job.name}: {error}")
