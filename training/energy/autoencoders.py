"""Architectural collapse prevention.

An autoencoder's energy is its reconstruction error, and its loss has no contrastive term. Only the
limited capacity of the latent code keeps the energy high away from the data.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from zoo import Model
from zoo.analysis.landscape import X_RANGE, Y_RANGE
from zoo.artifacts.card import Entry, Metric, TensorSpec
from zoo.networks.energy.autoencoder import (
    Autoencoder,
    Bottleneck,
    CapacitySweep,
    LatentConstraint,
    TopKSparsity,
    VectorQuantizer,
    center_points,
)

from ..data.store import DatasetStore
from ..engine import (
    Export,
    PositiveFloat,
    PositiveInt,
    Step,
    SyntheticSplit,
    TensorColumns,
    validate_choice,
)
from .curves import CurveRecipe, CurveSettings, create_point_specs
from .entries import ReconstructionEntry

LOW_ENERGY_DISTANCE = 0.1  # the reconstruction distance at which the exported energy is 1
EVALUATION_RESOLUTION = 200


class ConstraintConfig(NamedTuple):
    build_constraint: Callable[[int], LatentConstraint]
    capacities: tuple[int, ...]
    description: str


# The keys are the values of the `door` setting, and part of the model names.
LATENT_CONSTRAINTS = {
    "bottleneck": ConstraintConfig(Bottleneck, (1, 2, 3, 4), "low-dimensional"),
    "sparse": ConstraintConfig(TopKSparsity, (1, 2, 3, 4, 8), "top-k sparse"),
    "vq": ConstraintConfig(VectorQuantizer, (2, 4, 8, 16, 32, 128, 512), "vector-quantized"),
}


def compute_autoencoder_loss(autoencoder: Autoencoder, points: Tensor) -> Tensor:
    """Return the loss (N,) of `points` (N, 2): the squared reconstruction error.

    A quantized code adds the codebook and commitment terms of VQ-VAE, with equal weights.
    """
    if not isinstance(autoencoder.constraint, VectorQuantizer):
        return autoencoder(points)
    latent = autoencoder.encoder(points)
    quantized = autoencoder.constraint(latent)
    straight_through = latent + (quantized - latent).detach()
    reconstruction = autoencoder.decoder(straight_through)
    return ((reconstruction - points) ** 2 + (quantized - latent) ** 2).sum(1)


class AutoencoderSettings(CurveSettings, frozen=True, kw_only=True):
    door: str  # the latent constraint
    curve: str = "wave"
    width: PositiveInt = 24
    epochs: PositiveInt = 200
    learning_rate: PositiveFloat = 0.01
    reports: PositiveInt = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        validate_choice("door", self.door, LATENT_CONSTRAINTS)


class AutoencoderRecipe(CurveRecipe[AutoencoderSettings, CapacitySweep, Model]):
    """Trains one autoencoder per latent capacity, and exports them as one model."""

    task = "autoencoder-energy"

    @property
    def constraint_config(self) -> ConstraintConfig:
        return LATENT_CONSTRAINTS[self.settings.door]

    def get_summary(self) -> str:
        _, capacities, description = self.constraint_config
        return f"Autoencoders with a {description} latent code, at {len(capacities)} capacities."

    def build_network(self) -> CapacitySweep:
        build_constraint, capacities, _ = self.constraint_config
        hidden_size = self.settings.width
        return CapacitySweep(
            [Autoencoder(build_constraint(capacity), hidden_size) for capacity in capacities]
        )

    def compute_loss(
        self, network: CapacitySweep, batch: TensorColumns, step: Step
    ) -> dict[str, Tensor]:
        x, y = batch
        points = center_points(x[:, 0], y[:, 0])
        losses = [
            compute_autoencoder_loss(autoencoder, points) for autoencoder in network.autoencoders
        ]
        return {"loss": torch.stack(losses).mean()}

    def build_export(self, network: CapacitySweep) -> Export:
        capacities = self.constraint_config.capacities
        description = f"one per latent capacity in the labels; 1 at distance {LOW_ENERGY_DISTANCE}"
        entry = Entry(
            "energy",
            "Squared reconstruction error.",
            create_point_specs(),
            (TensorSpec("energies", "float32", ("N", len(capacities)), description),),
            tolerance=1e-3,
            min_match_fraction=0.9,
        )
        module = ReconstructionEntry(network, LOW_ENERGY_DISTANCE)
        return Export(((entry, module),), storage="float32", labels=tuple(map(str, capacities)))

    def evaluate_export(self, model: Model, store: DatasetStore) -> list[Metric]:
        resolution = EVALUATION_RESOLUTION
        grid = np.meshgrid(np.linspace(*X_RANGE, resolution), np.linspace(*Y_RANGE, resolution))
        test_points = self.sample_points(SyntheticSplit.TEST).numpy().T
        protocol = f"The fraction of points reconstructed to within {LOW_ENERGY_DISTANCE}."
        metrics = []
        for name, split, (x, y) in (
            ("Low volume", f"A {resolution} x {resolution} grid", np.reshape(grid, (2, -1))),
            ("Data kept low", self.describe_test_split(), test_points),
        ):
            percentages = 100 * (model.run("energy", x=x, y=y)["energies"] < 1).mean(0)
            metrics += [
                Metric(f"{name}, width {capacity}", float(percentage), "%", split, protocol)
                for capacity, percentage in zip(
                    self.constraint_config.capacities, percentages, strict=True
                )
            ]
        return metrics
