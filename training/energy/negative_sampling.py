"""A study of how many negative samples it takes to raise the energy all around the data."""

import math
from bisect import bisect_left
from itertools import product

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..data.store import DatasetStore
from ..engine import (
    Data,
    PositiveFloat,
    PositiveInt,
    RandomStream,
    Run,
    Settings,
    Step,
    SyntheticSplit,
    TensorColumns,
    Trainable,
    create_generator,
)
from ..reporting.study import Study, StudyContext, Table

HARD_NEGATIVE_DISTANCE = 0.4  # from the data; the energy must be high there
MARGIN = 1.0
MIN_ACCURACY = 0.9
POSITIVES_PER_BATCH = 64
VALIDATION_SIZE = 1000
DIMENSIONS: tuple[int, ...] = (2, 3, 4, 5, 6, 8, 16, 32)
POOL_SIZES = tuple(2**exponent for exponent in range(1, 15))
SEEDS = range(5)


def sample_positives(sample_count: int, dimension: int, generator: torch.Generator) -> Tensor:
    """Sample data points (sample_count, dimension) on the first axis of the cube [-1, 1]^D."""
    return F.pad(2 * torch.rand(sample_count, 1, generator=generator) - 1, (0, dimension - 1))


def sample_hard_negatives(sample_count: int, dimension: int, generator: torch.Generator) -> Tensor:
    """Sample points (sample_count, dimension) at `HARD_NEGATIVE_DISTANCE` from the data."""
    directions = F.normalize(torch.randn(sample_count, dimension - 1, generator=generator))
    offsets = HARD_NEGATIVE_DISTANCE * F.pad(directions, (1, 0))
    return sample_positives(sample_count, dimension, generator) + offsets


def sample_uniform_negatives(
    sample_count: int, dimension: int, generator: torch.Generator
) -> Tensor:
    """Sample points (sample_count, dimension) uniformly in the cube."""
    return 2 * torch.rand(sample_count, dimension, generator=generator) - 1


# The keys are the values of the study's `source` column.
NEGATIVE_SAMPLERS = {"anywhere": sample_uniform_negatives, "near the data": sample_hard_negatives}


class NegativePoolSettings(Settings, frozen=True, kw_only=True):
    dimension: PositiveInt
    pool_size: PositiveInt
    sampler: str
    epochs: PositiveInt = 1
    batch_size: PositiveInt = 256
    learning_rate: PositiveFloat = 0.02
    steps: PositiveInt = 300
    reports: PositiveInt = 1


class NegativePoolTrial(Trainable[NegativePoolSettings, nn.Module]):
    """The square-square loss, with unlimited positives and a fixed pool of negatives."""

    force_cpu = True

    def load_data(self, store: DatasetStore) -> Data:
        settings = self.settings
        train_generator, validation_generator = (
            create_generator(settings.seed, RandomStream.DATA, split)
            for split in (SyntheticSplit.TRAIN, SyntheticSplit.VALIDATION)
        )
        sample_negatives = NEGATIVE_SAMPLERS[settings.sampler]
        return Data(
            (sample_negatives(settings.pool_size, settings.dimension, train_generator),),
            (sample_hard_negatives(VALIDATION_SIZE, settings.dimension, validation_generator),),
        )

    def build_network(self) -> nn.Module:
        return nn.Sequential(
            nn.Linear(self.settings.dimension, 64),
            nn.ReLU(),
            nn.Linear(64, 32),
            nn.ReLU(),
            nn.Linear(32, 1),
            nn.Softplus(),
        )

    def create_batches(self, columns: TensorColumns, generator: torch.Generator) -> list[Tensor]:
        """Sample with replacement, so that the step count is independent of `pool_size`."""
        shape = self.settings.steps, self.settings.batch_size
        return list(torch.randint(self.settings.pool_size, shape, generator=generator))

    def compute_loss(
        self, network: nn.Module, batch: TensorColumns, step: Step
    ) -> dict[str, Tensor]:
        [negatives] = batch
        positives = sample_positives(POSITIVES_PER_BATCH, self.settings.dimension, step.generator)
        energies = network(torch.cat([positives, negatives]))
        positive_energy, negative_energy = energies.split([len(positives), len(negatives)])
        loss = (positive_energy**2).mean() + ((MARGIN - negative_energy).relu() ** 2).mean()
        return {"loss": loss}

    def run_validation(self, network: nn.Module, data: Data, step: Step) -> dict[str, Tensor]:
        """Classify by a threshold of half the margin, and report the worse class's accuracy."""
        positives = sample_positives(VALIDATION_SIZE, self.settings.dimension, step.generator)
        negative_accuracy = (network(data.validation[0]) > MARGIN / 2).float().mean()
        positive_accuracy = (network(positives) < MARGIN / 2).float().mean()
        return {"accuracy": torch.minimum(negative_accuracy, positive_accuracy)}


def find_min_pool_size(sampler: str, dimension: int, seed: int) -> float:
    """Bisect `POOL_SIZES` for the smallest that reaches `MIN_ACCURACY`; infinity if none does."""

    def is_sufficient(pool_size: int) -> bool:
        settings = NegativePoolSettings(
            dimension=dimension, pool_size=pool_size, sampler=sampler, seed=seed
        )
        trial = NegativePoolTrial("counter-examples", settings)
        run = Run(trial, trial.load_data(DatasetStore())).train_to_end()
        return bool(run.records[-1]["accuracy"] >= MIN_ACCURACY)

    return (*POOL_SIZES, math.inf)[bisect_left(POOL_SIZES, True, key=is_sufficient)]


def measure_min_pool_sizes(context: StudyContext) -> dict[str, Table]:
    subset = slice(1 if context.is_smoke_test else None)
    rows = [
        {
            "source": sampler,
            "dimension": dimension,
            "seed": seed,
            "needed": find_min_pool_size(sampler, dimension, seed),
        }
        for sampler, dimension, seed in product(
            NEGATIVE_SAMPLERS, DIMENSIONS[subset], SEEDS[subset]
        )
    ]
    return {"needed": rows}


STUDY = Study(
    "counter-examples",
    "The data is a line through a cube. Bisection over powers of two, up to "
    f"{POOL_SIZES[-1]:,}, finds the smallest pool of negative samples after which "
    f"{MIN_ACCURACY:.0%} of test points at distance {HARD_NEGATIVE_DISTANCE} from the line have "
    f"energy above half the margin, and {MIN_ACCURACY:.0%} of those on it are below. "
    f"{len(SEEDS)} seeds, with the same network and step count throughout.",
    measure_min_pool_sizes,
)
