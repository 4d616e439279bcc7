"""Midpoint solvers of dx/dt = v(x, t), between the data at t = 0 and a Gaussian at t = 1."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from zoo.networks.likelihood.gaussian import compute_gaussian_log_prob
from zoo.networks.likelihood.velocity import VelocityField

from .sampling import SampleOutput


class ScoreOutput(NamedTuple):
    log_prob: Tensor
    passes: Tensor


def get_timestep(step_index: Tensor, step_count: Tensor) -> Tensor:
    """Return the time (1, 1) after `step_index` of `step_count` steps.

    Steps are shortest near the data, where the field changes fastest.
    """
    fraction = (step_index / step_count).view(1, 1)
    return fraction * (0.3 + 0.7 * fraction)


class ODELogProb(nn.Module):
    """`score`: log p(x) is the Gaussian log-density at t = 1 plus the integrated divergence."""

    def __init__(self, velocity_field: VelocityField) -> None:
        super().__init__()
        self.velocity_field = velocity_field

    def forward(self, points: Tensor, steps: Tensor) -> ScoreOutput:
        """Return the log-density (N,) of `points` (N, 2), and the network passes (N,) it took."""
        log_det, pass_count = torch.zeros_like(points[:, 0]), torch.zeros_like(points[:, 0])
        x, step_index = points, torch.zeros([1], device=points.device)
        for _ in range(int(steps)):
            x, step_log_det = self.run_step(x, step_index, steps)
            log_det = log_det + step_log_det
            # Two evaluations of the field, and one derivative for each coordinate.
            step_index, pass_count = step_index + 1, pass_count + (2 + x.size(1))
        return ScoreOutput(compute_gaussian_log_prob(x) + log_det, pass_count.long())

    def run_step(self, x: Tensor, step_index: Tensor, steps: Tensor) -> tuple[Tensor, Tensor]:
        """Return `x` after the step from `step_index`, and that step's log-determinant (N,)."""
        start, end = get_timestep(step_index, steps), get_timestep(step_index + 1, steps)
        dt = end - start
        midpoint = x + dt / 2 * self.velocity_field(x, start)
        velocity, divergence = self.velocity_field.forward_with_divergence(
            midpoint, (start + end) / 2
        )
        return x + dt * velocity, dt[0] * divergence


class ODESampler(nn.Module):
    """`sample`: integrates from t = 1 back to t = 0."""

    def __init__(self, velocity_field: VelocityField) -> None:
        super().__init__()
        self.velocity_field = velocity_field

    def forward(self, noise: Tensor, steps: Tensor) -> SampleOutput:
        """Map standard normal `noise` (N, 2) to points (N, 2), in `steps` solver steps."""
        x, step_index = noise, torch.zeros([1], device=noise.device) + steps
        for _ in range(int(steps)):
            x = self.run_step(x, step_index, steps)
            step_index = step_index - 1
        return SampleOutput(x)

    def run_step(self, x: Tensor, step_index: Tensor, steps: Tensor) -> Tensor:
        """Return `x` after the step back from `step_index`."""
        start, end = get_timestep(step_index, steps), get_timestep(step_index - 1, steps)
        dt = end - start
        midpoint = x + dt / 2 * self.velocity_field(x, start)
        return x + dt * self.velocity_field(midpoint, (start + end) / 2)
