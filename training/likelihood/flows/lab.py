"""The live lab of flows: the 2-D flow recipe, on any toy distribution."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from zoo.array_types import Floats, Points
from zoo.artifacts.card import DatasetInfo, Metric
from zoo.networks.likelihood.flows.vector import VectorFlow
from zoo.shapes import ToyDistribution, make_grid_points
from zoo.tasks import Flow2D

from ...data.store import DatasetStore
from ...engine import Data, Step
from ...lab import Lab
from .recipes_2d import Flow2DRecipe, Flow2DSettings, compute_integral_metric

MODEL_NAME = "flow-lab"
STEP_COUNT = 400
BATCH_SIZE = 256
FRAME_COUNT = 40
GRID_RESOLUTION = 64


@dataclass(frozen=True)
class CustomFlow2DRecipe(Flow2DRecipe):
    """Fits `custom_distribution`, and records the flow's density at each validation."""

    custom_distribution: ToyDistribution = field(kw_only=True)

    @property
    def distribution(self) -> ToyDistribution:
        return self.custom_distribution

    def get_summary(self) -> str:
        return f"A flow of {self.settings.layers} coupling layers, fitted in the live lab."

    def get_dataset_credits(self) -> tuple[DatasetInfo, ...]:
        return (
            DatasetInfo("Custom distribution", "The user of the live lab", "Those of the drawing."),
        )

    def run_validation(self, network: VectorFlow, data: Data, step: Step) -> dict[str, Tensor]:
        grid_points = torch.from_numpy(make_grid_points(GRID_RESOLUTION)).float()
        _, base_log_prob, log_det = network(grid_points)
        metrics = super().run_validation(network, data, step)
        return metrics | {"log_density": base_log_prob + log_det}

    def evaluate_export(self, model: Flow2D, store: DatasetStore) -> list[Metric]:
        return [compute_integral_metric(model)]


class FlowLab(Lab[CustomFlow2DRecipe]):
    """Fits a flow of `layer_count` couplings to `distribution`, one frame at a time.

    Attributes:
        validation_points: (N, 2) samples of the distribution that are not trained on.
        optimal_loss: Their mean negative log-likelihood under the true density, in nats.
    """

    def __init__(self, distribution: ToyDistribution, layer_count: int, seed: int) -> None:
        settings = Flow2DSettings(
            layers=layer_count,
            seed=seed,
            epochs=1,
            batch_size=BATCH_SIZE,
            points=BATCH_SIZE * STEP_COUNT,
            learning_rate=0.01,
            reports=FRAME_COUNT,
        )
        super().__init__(CustomFlow2DRecipe(MODEL_NAME, settings, custom_distribution=distribution))
        self.validation_points: Points = self.data.validation[0].numpy()
        self.optimal_loss = -float(distribution.log_prob(self.validation_points).mean())

    @property
    def log_density(self) -> Floats:
        """The flow's latest log-density, in nats, at `make_grid_points(GRID_RESOLUTION)`."""
        return np.asarray(self.run.records[-1]["log_density"])
