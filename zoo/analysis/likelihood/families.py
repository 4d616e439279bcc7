"""The log-density that each family of 2-D generative models can report for a point."""

from dataclasses import dataclass

from ...array_types import Floats, Points
from ...shapes import make_grid_points
from ...tasks import ODE2D, VAE2D, Energy2D, Flow2D
from ...tasks.generative_2d import DEFAULT_ODE_STEPS

type DensityModel = VAE2D | Energy2D | ODE2D | Flow2D

GRID_IMPORTANCE_SAMPLES = 16


@dataclass(frozen=True)
class DensityEstimate:
    """One model's log-density at one point.

    Attributes:
        log_density: In nats. Exact for a flow, numerically integrated for an ODE model, the ELBO
            for a VAE, and unnormalized (the negative energy) for an energy-based model.
        pass_count: Network evaluations per point. For a VAE, decoder evaluations.
        importance_estimate: A VAE's importance-sampled log-density. None for other families.
    """

    log_density: float
    pass_count: int = 1
    importance_estimate: float | None = None


def estimate_log_density(
    model: DensityModel, point: Points, importance_samples: int, ode_steps: int
) -> DensityEstimate:
    """Evaluate `model` at `point`, of shape (1, 2).

    Only a VAE uses `importance_samples`, and only an ODE model uses `ode_steps`.
    """
    match model:
        case VAE2D():
            elbo, estimate = model.bounds(point, importance_samples)
            return DensityEstimate(float(elbo[0]), importance_samples, float(estimate[0]))
        case ODE2D():
            outputs = model.run("score", points=point, steps=ode_steps)
            return DensityEstimate(float(outputs["log_prob"][0]), int(outputs["passes"][0]))
        case Energy2D():
            return DensityEstimate(-float(model.energy(point)[0]))
        case Flow2D():
            return DensityEstimate(float(model.log_prob(point)[0]))


def compute_log_density_grid(
    model: DensityModel, resolution: int, unnormalized_peak: float = 0.0
) -> Floats:
    """Return log-densities in nats, of shape (resolution ** 2,), on `make_grid_points(resolution)`.

    An energy-based model has no normalizing constant, so its values are shifted to make their
    maximum equal `unnormalized_peak`.
    """
    points = make_grid_points(resolution)
    match model:
        case VAE2D():
            return model.bounds(points, GRID_IMPORTANCE_SAMPLES)[0]
        case ODE2D():
            return model.log_prob(points, DEFAULT_ODE_STEPS)
        case Energy2D():
            energies = model.energy(points)
            return energies.min() - energies + unnormalized_peak
        case Flow2D():
            return model.log_prob(points)
