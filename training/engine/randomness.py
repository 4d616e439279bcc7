"""Random generators that depend only on a run's seed, a stream and a position in that stream."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

import numpy as np
import torch

_GLOBAL_RNG_LOCK = threading.Lock()


class RandomStream(IntEnum):
    ORDER = 1  # shuffling; the position is the epoch
    STEP = 2  # the loss; the position counts steps over all ranks
    VALIDATION = 3
    DATA = 4  # synthetic datasets; the position is a `SyntheticSplit`


class SyntheticSplit(IntEnum):
    """The position in `RandomStream.DATA` of each split of a synthetic dataset."""

    TRAIN = 0
    VALIDATION = 1
    TEST = 2


def derive_seed(seed: int, stream: RandomStream, position: int = 0) -> int:
    """Return an independent seed. A resumed run derives it again, so no RNG state is saved."""
    return int(np.random.SeedSequence([seed, stream, position]).generate_state(1)[0])


def create_generator(seed: int, stream: RandomStream, position: int = 0) -> torch.Generator:
    """Return a new CPU generator, seeded by `derive_seed`."""
    return torch.Generator().manual_seed(derive_seed(seed, stream, position))


@contextmanager
def seed_global_rng(seed: int) -> Iterator[None]:
    """Seed the global generator, which initializes `torch.nn` layers, and restore it on exit."""
    with _GLOBAL_RNG_LOCK, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
