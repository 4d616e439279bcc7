"""The energy live lab: the grid's recipe on any points, with a loss that can change mid-run."""

import math
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from zoo.analysis.landscape import IDENTITY_SCALER, AffineScaler
from zoo.artifacts.card import DatasetInfo

from ..engine import SyntheticSplit
from ..lab import Lab
from .grid import EnergyGridRecipe, EnergyGridSettings

MODEL_NAME = "ebm-lab"
STEPS_PER_PHASE = 500
FRAMES_PER_PHASE = 50
MAX_EVALUATION_POINTS = 300


@dataclass(frozen=True)
class CustomPointsRecipe(EnergyGridRecipe):
    """The grid's recipe on `custom_points` (N, 2), in normalized coordinates."""

    custom_points: Tensor = field(kw_only=True)

    def get_summary(self) -> str:
        return f"A {self.settings.architecture} energy, trained in the live lab on custom points."

    def get_dataset_credits(self) -> tuple[DatasetInfo, ...]:
        return (DatasetInfo("Custom points", "The user of the live lab", "Those of the points."),)

    def sample_points(self, split: SyntheticSplit) -> Tensor:
        """Evaluate on a subset of the training points: a drawing may have too few to split."""
        if split == SyntheticSplit.TRAIN:
            return self.custom_points
        order = torch.randperm(len(self.custom_points), generator=torch.Generator())
        return self.custom_points[order[:MAX_EVALUATION_POINTS]]

    def describe_test_split(self) -> str:
        return "Training points"


class EnergyLab(Lab[EnergyGridRecipe]):
    """A training session in phases. Each phase has its own loss, and continues from the weights.

    Args:
        architecture: A key of `ARCHITECTURES`.
        data: A key of `CURVES`, or points (N, 2) in the data's units.
        seed: Seed of the initial weights and of the batches.
        loss: A key of `LOSSES`, for the first phase.
        margin: Margin of that loss.
        scaler: Maps the points of `data` to normalized coordinates.
    """

    def __init__(
        self,
        architecture: str,
        data: str | NDArray[np.float64],
        seed: int,
        loss: str,
        margin: float,
        scaler: AffineScaler = IDENTITY_SCALER,
    ) -> None:
        settings = EnergyGridSettings(
            architecture=architecture, loss=loss, seed=seed, reports=FRAMES_PER_PHASE
        )
        if isinstance(data, str):
            recipe = EnergyGridRecipe(MODEL_NAME, settings).with_settings(curve=data)
        else:
            points = torch.from_numpy(np.stack(scaler.transform(*data.T), 1)).float()
            epochs = math.ceil(STEPS_PER_PHASE / max(1, len(points) // settings.batch_size))
            recipe = CustomPointsRecipe(MODEL_NAME, settings, scaler, custom_points=points)
            recipe = recipe.with_settings(epochs=epochs, points=len(points))
        super().__init__(recipe.with_settings(margin=margin))

    @property
    def loss_config(self) -> tuple[str, float]:
        """The loss and margin of the current phase."""
        return self.recipe.settings.loss, self.recipe.settings.margin

    def resume_with_loss(self, loss: str, margin: float) -> None:
        """Start a phase from the current weights, with a new optimizer and schedule."""
        self.start_phase(self.recipe.with_settings(loss=loss, margin=margin))

    def describe_run(self) -> str:
        phases = [*self.completed_phases, (self.recipe, self.run.step)]
        descriptions = (
            f"{step_count} steps of {recipe.settings.loss}" for recipe, step_count in phases
        )
        return f"# The live lab: {', then '.join(descriptions)}"
