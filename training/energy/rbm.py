"""A restricted Boltzmann machine, trained by contrastive divergence (Hinton 2002)."""

import numpy as np
import torch
from torch import Tensor

from zoo.artifacts.card import DatasetInfo, Entry, Metric, TensorSpec
from zoo.networks.energy.rbm import RBM, binarize_images
from zoo.tasks import BoltzmannMachine

from ..data.images import MNIST
from ..data.store import DatasetStore
from ..engine import (
    Data,
    Export,
    ImageSettings,
    PositiveFloat,
    PositiveInt,
    Recipe,
    Step,
    TensorColumns,
)
from .entries import GibbsEntry

PIXEL_COUNT = 28 * 28


class RBMSettings(ImageSettings, frozen=True, kw_only=True):
    hidden: PositiveInt = 192  # number of hidden units
    chain_steps: PositiveInt = 10  # the k of CD-k
    epochs: PositiveInt = 8
    batch_size: PositiveInt = 100
    learning_rate: PositiveFloat = 0.003


class RBMRecipe(Recipe[RBMSettings, RBM, BoltzmannMachine]):
    task = "boltzmann"
    force_cpu = True

    def get_summary(self) -> str:
        return "A restricted Boltzmann machine of binarized digits, with its Gibbs sampler."

    def get_limitations(self) -> str:
        return "Its chain mixes slowly, and one that starts far from any digit may never reach one."

    def get_dataset_credits(self) -> tuple[DatasetInfo, ...]:
        return (MNIST.credit,)

    def load_data(self, store: DatasetStore) -> Data:
        return MNIST.load_train_data(store, self.settings.held_out)

    def build_network(self) -> RBM:
        return RBM(PIXEL_COUNT, self.settings.hidden)

    def compute_loss(self, network: RBM, batch: TensorColumns, step: Step) -> dict[str, Tensor]:
        """CD-k: the free energy of the data minus that of a k-step Gibbs chain from the data."""
        positive = negative = binarize_images(batch[0])
        noise_shape = len(positive), network.hidden_size + PIXEL_COUNT
        with torch.no_grad():
            for _ in range(self.settings.chain_steps):
                uniform_noise = torch.rand(noise_shape, generator=step.generator)
                negative, _ = network.run_gibbs_step(negative, uniform_noise)
        return {"loss": (network(positive) - network(negative)).mean()}

    def build_export(self, network: RBM) -> Export:
        noise_shape = ("N", "T", network.hidden_size + PIXEL_COUNT)
        entry = Entry(
            "gibbs",
            "T steps of Gibbs sampling from each image.",
            (
                MNIST.input_spec,
                TensorSpec("noise", "float32", noise_shape, "uniform, one for each unit", (0, 1)),
            ),
            (
                TensorSpec(
                    "chances",
                    "float32",
                    ("N", "F", 28, 28),
                    "pixel probabilities: the initial state, then after each step",
                ),
                TensorSpec("free_energy", "float32", ("N", "F"), "of each state of the chain"),
            ),
            tolerance=1e-3,
            min_match_fraction=0.75,
        )
        return Export(((entry, GibbsEntry(network)),))

    def evaluate_export(self, model: BoltzmannMachine, store: DatasetStore) -> list[Metric]:
        images, _ = MNIST.load_test_split(store)
        shuffled = np.random.default_rng(0).permuted(images.reshape(-1, PIXEL_COUNT), axis=1)
        probabilities, digit_energies = model.chain(images, 1, seed=0)
        _, shuffled_energies = model.chain(shuffled.reshape(images.shape), 1, seed=0)
        gap = float((shuffled_energies - digit_energies)[:, 0].mean())
        flip_percentage = 100 * float(np.abs(probabilities[:, 1] - probabilities[:, 0]).mean())
        split = MNIST.describe_split("test", len(images))
        gap_protocol = "Free energy of pixel-shuffled images minus that of the originals."
        flip_protocol = "Expected fraction of pixels that one Gibbs step flips."
        return [
            Metric("Energy gap", gap, "", split, gap_protocol),
            Metric("Pixels changed", flip_percentage, "%", split, flip_protocol),
        ]
