"""The recipe of an energy-based model, which gives a log-density up to an additive constant."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from zoo.artifacts.card import Entry, Metric, TensorSpec
from zoo.networks.likelihood.energy import EnergyMLP
from zoo.shapes import DOMAIN_LIMIT
from zoo.tasks import Energy2D

from ...data.store import DatasetStore
from ...engine import Export, Step, SyntheticSplit, TensorColumns
from ..recipe_2d import POINTS_SPEC, Recipe2D, Settings2D

NEGATIVE_SAMPLE_COUNT = 1024


class EnergyOutput(NamedTuple):
    energy: Tensor


class EnergyEntry(nn.Module):
    """`energy`: points (N, 2) to energies (N,)."""

    def __init__(self, network: EnergyMLP) -> None:
        super().__init__()
        self.network = network

    def forward(self, points: Tensor) -> EnergyOutput:
        return EnergyOutput(self.network(points))


class Energy2DRecipe(Recipe2D[Settings2D, EnergyMLP, Energy2D]):
    """Trains an energy by maximum likelihood, with a Monte Carlo partition function."""

    task = "plane-energy"

    def get_summary(self) -> str:
        return (
            f"An energy-based model of the {self.settings.shape}. It gives the log-density up to "
            "a constant."
        )

    def build_network(self) -> EnergyMLP:
        return EnergyMLP(self.settings.width)

    def compute_loss(
        self, network: EnergyMLP, batch: TensorColumns, step: Step
    ) -> dict[str, Tensor]:
        """Return E(x) + log Z up to a constant, with Z estimated from uniform negative samples.

        Adding a constant to the energy does not change the loss.
        """
        (points,) = batch
        uniform_noise = torch.rand(NEGATIVE_SAMPLE_COUNT, 2, generator=step.generator)
        negatives = DOMAIN_LIMIT * (2 * uniform_noise - 1)
        return {"loss": network(points).mean() + (-network(negatives)).logsumexp(0)}

    def build_export(self, network: EnergyMLP) -> Export:
        entry = Entry(
            "energy",
            "The energy of each point. Lower is more likely.",
            (POINTS_SPEC,),
            (TensorSpec("energy", "float32", ("N",), "minus the log-density, plus a constant"),),
            tolerance=1e-3,
            min_match_fraction=1.0,
        )
        return Export(((entry, EnergyEntry(network)),))

    def evaluate_export(self, model: Energy2D, store: DatasetStore) -> list[Metric]:
        negative_energy = -model.energy(self.sample_split(SyntheticSplit.TEST))
        validation = self.sample_split(SyntheticSplit.VALIDATION)
        offset = np.median(self.distribution.log_prob(validation) + model.energy(validation))
        return [
            self.compute_error_metric("Error", negative_energy, "Uses minus the energy."),
            self.compute_error_metric(
                "Refined error",
                negative_energy + offset,
                "Adds a constant fitted to the true density.",
            ),
        ]
