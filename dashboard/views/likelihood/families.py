"""The page that asks each family of generative models for the log-density of one point."""

import math
from collections.abc import Sequence
from functools import cache

import altair as alt
import numpy as np
from numpy.typing import NDArray

from zoo import Model
from zoo.analysis.likelihood.families import (
    DensityEstimate,
    DensityModel,
    compute_log_density_grid,
    estimate_log_density,
)
from zoo.array_types import Points
from zoo.shapes import SHAPES, make_grid_points
from zoo.tasks import GAN2D, ODE2D, VAE2D, Energy2D, Flow2D
from zoo.tasks.generative_2d import DEFAULT_IMPORTANCE_SAMPLES, DEFAULT_ODE_STEPS

from ... import charts, controls, model_cache, palette, provenance
from ...caching import call_cached
from ...view import Page, View, ViewResult
from . import charts_2d, point_input

DISTRIBUTION = SHAPES["moons"]
RESOLUTION = 64
PANEL_SIZE, TRUE_DENSITY_SIZE = 170, 320
GAN_SAMPLE_COUNT = 600

MATHEMATICS = r"""
- **Generative adversarial network (GAN)**: $x = g(z)$, and $p(x)$ appears nowhere.
- **Variational autoencoder (VAE)**: with $w = p(x \mid z) \, p(z) / q(z \mid x)$ and $z \sim q$,
  the evidence lower bound (ELBO) is the mean of $\log w$. The log of the mean of $w$ is the
  importance sampling (IS) estimate, which converges to $\log p(x)$. Both use the same samples.
- **Energy-based model (EBM)**: $\log p(x) = -E(x) - \log Z$. In two dimensions, a sum over a grid
  gives the partition function $Z$. For images it is intractable.
- **Diffusion and flow matching**: integrate $\dot x = v(x, t)$ to the Gaussian, and
  $\log p(x) = \log \mathcal{N}(x_1) + \int_0^1 \nabla \cdot v \, dt$. Diffusion learns $v$ on the
  path $x \cos\frac{\pi t}{2} + \epsilon \sin\frac{\pi t}{2}$, and flow matching on the linear
  path $(1 - t) \, x + t \epsilon$.
- **Normalizing flow**: $\log p(x) = \log \mathcal{N}(f(x)) + \log |\det \partial f / \partial x|$.
"""


def render_families() -> ViewResult:
    point = point_input.render_point_sliders(-1.0, 1.4)
    importance_samples = controls.render_select_slider(
        "VAE importance samples", "draws", [1, 4, 16, 64, 256, 1024], DEFAULT_IMPORTANCE_SAMPLES
    )
    ode_steps = controls.render_select_slider(
        "ODE steps", "steps", [1, 2, 4, 8, 16, 32, 64], DEFAULT_ODE_STEPS
    )

    gan = model_cache.load_model("family-gan", GAN2D)
    models: dict[str, DensityModel] = {
        "VAE": model_cache.load_model("family-vae", VAE2D),
        "EBM": model_cache.load_model("family-energy", Energy2D),
        "Diffusion": model_cache.load_model("family-diffusion", ODE2D),
        "Flow matching": model_cache.load_model("family-flow-matching", ODE2D),
        "Flow": model_cache.load_model("flow-moons", Flow2D),
    }
    estimates, computed_by = provenance.run_timed(
        lambda: {
            family: estimate_log_density(model, point, importance_samples, ode_steps)
            for family, model in models.items()
        },
        gan,
        *models.values(),
    )

    panels = [_plot_gan(gan, point)] + [
        _plot_model_density(family, model, estimates[family], point)
        for family, model in models.items()
    ]
    errors = {family: _format_metric(model, "Error") for family, model in models.items()}
    return ViewResult(
        alt.hconcat(
            _plot_true_density(point), alt.concat(*panels, columns=3, spacing=18), spacing=26
        ),
        "Every value is a log-density in nats, and dark is likely. The GAN has no density, so its "
        "panel shows samples. The VAE's ELBO bounds its own log-density, which importance sampling "
        "(IS) approaches with more samples. Diffusion and flow matching train one architecture on "
        "two probability paths, and both are continuous normalizing flows: with few ODE steps, "
        "they are inaccurate. An exact density need not be the true one: the mean error is "
        f"{errors['Flow']} for the flow, {errors['Diffusion']} for diffusion and "
        f"{errors['Flow matching']} for flow matching.",
        f"{computed_by} The mean errors were recorded on test data, with "
        f"{DEFAULT_IMPORTANCE_SAMPLES} importance samples and {DEFAULT_ODE_STEPS} ODE steps.",
        on_click=point_input.move_point,
    )


def _format_metric(model: Model, metric_name: str) -> str:
    return f"{model.card.get_metric(metric_name).value:.2f}"


def _describe_estimate(model: DensityModel, estimate: DensityEstimate) -> tuple[str, str, str]:
    """Return the value, its computational cost and the model's mean error, as title lines."""
    value, error = f"{estimate.log_density:.2f}", f"mean error {_format_metric(model, 'Error')}"
    match model:
        case VAE2D():
            return (
                f"at least {value}",
                f"IS {estimate.importance_estimate:.2f}, {estimate.pass_count} samples",
                f"{error}; IS {_format_metric(model, 'Refined error')}",
            )
        case Energy2D():
            return (
                f"{value} − log Z",
                "1 pass; Z is unknown",
                f"{error}; given Z, {_format_metric(model, 'Refined error')}",
            )
        case ODE2D():
            return f"about {value}", f"{estimate.pass_count} passes of an ODE solver", error
        case Flow2D():
            return f"exactly {value}", "1 pass", error


def _create_panel(
    background: alt.Chart, point: Points, title: str, notes: Sequence[str]
) -> alt.LayerChart:
    marker = charts_2d.plot_marker(point, show_axes=False)
    layers = background, marker, charts.create_dynamic_title(title, notes)
    return alt.LayerChart(layer=layers, width=PANEL_SIZE, height=PANEL_SIZE)


def _plot_gan(gan: GAN2D, point: Points) -> alt.LayerChart:
    samples = charts_2d.create_point_table(gan.sample(GAN_SAMPLE_COUNT, seed=0))
    outlier_percent = gan.card.get_metric("Stray samples").value
    return _create_panel(
        charts_2d.plot_points(samples, palette.MODEL, size=6, show_axes=False),
        point,
        "GAN: no density",
        ["it can only sample", f"{outlier_percent:.1f} % outliers (5 is ideal)"],
    )


def _plot_model_density(
    family: str, model: DensityModel, estimate: DensityEstimate, point: Points
) -> alt.LayerChart:
    log_density = call_cached(
        compute_log_density_grid, model, RESOLUTION, math.log(charts_2d.MAX_DENSITY)
    )
    value, *notes = _describe_estimate(model, estimate)
    background = charts_2d.plot_density(log_density, PANEL_SIZE)
    return _create_panel(background, point, f"{family}: {value}", notes)


@cache
def _get_true_log_density() -> NDArray[np.float64]:
    return DISTRIBUTION.log_prob(make_grid_points(RESOLUTION))


def _plot_true_density(point: Points) -> alt.LayerChart:
    title = f"True log-density: {DISTRIBUTION.log_prob(point)[0]:.2f}"
    return alt.LayerChart(
        layer=[
            charts_2d.plot_density(_get_true_log_density(), TRUE_DENSITY_SIZE),
            charts_2d.plot_marker(point),
            point_input.create_click_layer(TRUE_DENSITY_SIZE),
            charts.create_dynamic_title(title, ["Click to evaluate another point"]),
        ]
    )


VIEW = View(
    id="One question",
    label="Density estimation",
    title="How likely is this point? Each family has its own kind of answer",
    render=render_families,
    mathematics=MATHEMATICS,
    code=(
        "zoo/networks/likelihood/vae.py::VAE.forward",
        "training/likelihood/families/energy.py::Energy2DRecipe.compute_loss",
        "training/likelihood/families/ode.py::ODERecipe.compute_loss",
        "training/likelihood/families/ode_solvers.py::ODELogProb.forward",
    ),
)
PAGE = Page("families", "Generative model families", (VIEW,))
