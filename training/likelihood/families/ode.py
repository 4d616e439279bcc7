"""Diffusion and flow matching: one network, one loss and one ODE, with two probability paths.

Song et al., "Score-Based Generative Modeling through Stochastic Differential Equations" (2020), and
Lipman et al., "Flow Matching for Generative Modeling" (2022).
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from zoo.artifacts.card import Entry, Metric, TensorSpec
from zoo.networks.likelihood.velocity import VelocityField
from zoo.tasks.generative_2d import DEFAULT_ODE_STEPS, MAX_ODE_STEPS, ODE2D

from ...data.store import DatasetStore
from ...engine import Export, Step, SyntheticSplit, TensorColumns, validate_choice
from ..recipe_2d import (
    LOG_DENSITY_SPEC,
    POINTS_SPEC,
    Recipe2D,
    Settings2D,
    create_gaussian_spec,
    sample_noise_like,
)
from .ode_solvers import ODELogProb, ODESampler

type ProbabilityPath = Callable[[Tensor, Tensor, Tensor], tuple[Tensor, Tensor]]
"""Maps data, noise and a time t in [0, 1] to the point x_t and its velocity dx_t/dt."""


def interpolate_cosine_path(data: Tensor, noise: Tensor, t: Tensor) -> tuple[Tensor, Tensor]:
    """Variance-preserving diffusion on a cosine schedule. Its field is the probability flow's."""
    cos, sin = (math.pi / 2 * t).cos(), (math.pi / 2 * t).sin()
    return cos * data + sin * noise, math.pi / 2 * (cos * noise - sin * data)


def interpolate_linear_path(data: Tensor, noise: Tensor, t: Tensor) -> tuple[Tensor, Tensor]:
    """The straight line from data to noise, whose velocity is constant."""
    return torch.lerp(data, noise, t), noise - data


PROBABILITY_PATHS: dict[str, ProbabilityPath] = {
    "diffusion": interpolate_cosine_path,
    "flow-matching": interpolate_linear_path,
}


class ODESettings(Settings2D, frozen=True, kw_only=True):
    path: str  # a key of PROBABILITY_PATHS

    def __post_init__(self) -> None:
        super().__post_init__()
        validate_choice("path", self.path, PROBABILITY_PATHS)


class ODERecipe(Recipe2D[ODESettings, VelocityField, ODE2D]):
    """Trains a velocity field by regression on the velocities of a probability path."""

    task = "plane-ode"

    def get_summary(self) -> str:
        return (
            f"A {self.settings.path} model of the {self.settings.shape}. Its density comes from "
            "solving an ODE."
        )

    def build_network(self) -> VelocityField:
        return VelocityField(self.settings.width)

    def compute_loss(
        self, network: VelocityField, batch: TensorColumns, step: Step
    ) -> dict[str, Tensor]:
        """Return the mean squared error of the velocity, at times that are denser near the data."""
        (points,) = batch
        t = torch.rand(len(points), 1, generator=step.generator) ** 1.5
        noise = sample_noise_like(points, step.generator)
        x_t, target_velocity = PROBABILITY_PATHS[self.settings.path](points, noise, t)
        return {"loss": (network(x_t, t) - target_velocity).square().mean()}

    def build_export(self, network: VelocityField) -> Export:
        steps = TensorSpec("steps", "int64", (), "of the ODE solver", (1, MAX_ODE_STEPS))
        passes = TensorSpec("passes", "int64", ("N",), "through the network, derivatives included")
        score = Entry(
            "score",
            "Each point's log-density, by integrating the ODE to the Gaussian.",
            (POINTS_SPEC, steps),
            (LOG_DENSITY_SPEC, passes),
            tolerance=1e-2,
            min_match_fraction=1.0,
        )
        sample = Entry(
            "sample",
            "Integrates the ODE from Gaussian noise to data.",
            (create_gaussian_spec("noise"), steps),
            (POINTS_SPEC,),
            tolerance=1e-2,
            min_match_fraction=1.0,
        )
        return Export(((score, ODELogProb(network)), (sample, ODESampler(network))))

    def evaluate_export(self, model: ODE2D, store: DatasetStore) -> list[Metric]:
        log_density = model.log_prob(self.sample_split(SyntheticSplit.TEST))
        protocol_note = f"Uses {DEFAULT_ODE_STEPS} solver steps."
        return [self.compute_error_metric("Error", log_density, protocol_note)]
