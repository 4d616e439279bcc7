"""Data-parallel training across the processes that `torchrun` starts."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel


@dataclass(frozen=True)
class DistributedContext:
    """This process's rank in the process group. With a `world_size` of 1, it never communicates."""

    rank: int = 0
    world_size: int = 1

    @property
    def is_main_process(self) -> bool:
        return self.rank == 0

    def shard_batch(self, indices: Tensor) -> tuple[Tensor, float]:
        """Return this rank's part of `indices`, and the weight of its loss.

        The mean of the weighted losses over all ranks is the mean over the batch. A rank with an
        empty shard still has to run a backward pass, so it gets one row with weight 0.
        """
        shard = indices[self.rank :: self.world_size]
        return shard if len(shard) else indices[:1], len(shard) * self.world_size / len(indices)

    def wrap_module(self, module: nn.Module) -> nn.Module:
        """Return a module whose backward pass averages the gradients over all ranks."""
        return module if self.world_size == 1 else DistributedDataParallel(module)

    def reduce_mean(self, value: Tensor) -> Tensor:
        """Return the mean of `value` over all ranks. Overwrites `value` with the sum."""
        if self.world_size > 1:
            dist.all_reduce(value)
        return value / self.world_size

    def broadcast_object[T](self, value: T) -> T:
        """Return the main process's `value` on every rank, so machines need no shared disk."""
        objects = [value]
        if self.world_size > 1:
            dist.broadcast_object_list(objects)
        return objects[0]


SINGLE_PROCESS = DistributedContext()


@contextmanager
def init_distributed() -> Iterator[DistributedContext]:
    """Join the process group that `torchrun` describes in the environment, if there is one."""
    if "LOCAL_RANK" not in os.environ or int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield SINGLE_PROCESS
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    has_nccl = torch.cuda.is_available() and dist.is_nccl_available()  # Windows has no NCCL
    dist.init_process_group("cpu:gloo,cuda:nccl" if has_nccl else "gloo")
    try:
        yield DistributedContext(dist.get_rank(), dist.get_world_size())
    finally:
        dist.destroy_process_group()
