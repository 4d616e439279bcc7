"""The demo on a model's card: a few controls, and the model's output for them.

Most tasks reuse a view of their own page, which runs the model that the card has selected.
"""

import math
from collections.abc import Callable

import altair as alt

from zoo import Card, Model, tasks
from zoo.io.grid import make_grid
from zoo.shapes import integrate_density, make_grid_points

from ... import charts, controls, model_cache, palette, provenance
from ...formatting import escape_markdown
from ...view import ViewResult
from ..energy import autoencoders, hopfield, inference, jepa, latent, rbm
from ..likelihood import charts_2d, compression, point_input
from ..likelihood.flows import density
from ..translation import translate

TOP_CLASS_COUNT = 5
IMAGE_COUNT, IMAGE_COLUMN_COUNT, GRID_WIDTH = 8, 4, 800
POINT_COUNT, PLOT_SIZE, GRID_RESOLUTION = 1000, 400, 100
TASK_VIEWS: dict[str, Callable[[], ViewResult]] = {
    "boltzmann": rbm.render_gibbs_chains,
    "codec": compression.render_round_trip,
    "energy": inference.render_inference,
    "latent-energy": latent.render_latent_energy,
    "plane-flow": density.render_density,
    "translation": translate.render_model_comparison,
}


def render_demo(card: Card) -> ViewResult | None:
    """Render the controls of the demo of `card`. Return None if its task has no demo."""
    if card.task in TASK_VIEWS:
        return TASK_VIEWS[card.task]()
    match model := model_cache.load_model(card.name, Model):
        case tasks.Classifier():
            return _render_classification(model)
        case tasks.ImageGenerator():
            return _render_image_samples(model)
        case tasks.GAN2D() | tasks.ODE2D():
            return _render_point_samples(model)
        case tasks.Energy2D():
            return _render_point_energy(model)
        case tasks.Embedder():
            return jepa.render_model_neighbors(model)
        case tasks.Hopfield():
            return hopfield.render_recall(card.name)
        case _ if card.task == "autoencoder-energy":
            return autoencoders.render_model_capacity(model, "Latent capacity")
    return None


def _render_classification(model: tasks.Classifier) -> ViewResult:
    images = controls.render_photo_input(model, "horse")
    probabilities, source = provenance.run_timed(lambda: model.predict(images)[0], model)
    top_indices = probabilities.argsort()[::-1][:TOP_CLASS_COUNT]
    names = [model.card.labels[index] for index in top_indices]
    bars = charts.create_probability_bars(names, probabilities[top_indices], palette.MODEL)
    return ViewResult(
        alt.hconcat(
            charts.create_image(images[0], 320 / images.shape[1], "Model input"),
            bars.properties(width=420, height=320),
        ),
        f"The most probable class is **{escape_markdown(names[0])}**. {model.class_notice}",
        source,
    )


def _render_image_samples(model: tasks.ImageGenerator) -> ViewResult:
    seed = controls.render_seed_slider()
    samples, source = provenance.run_timed(lambda: model.sample(IMAGE_COUNT, seed=seed), model)
    grid = make_grid(samples, IMAGE_COLUMN_COUNT)
    chart = charts.create_image(grid, GRID_WIDTH / grid.shape[1])
    return ViewResult(chart, f"These are {IMAGE_COUNT} samples, with the default settings.", source)


def _render_point_samples(model: tasks.GAN2D | tasks.ODE2D) -> ViewResult:
    seed = controls.render_seed_slider()
    points, source = provenance.run_timed(lambda: model.sample(POINT_COUNT, seed=seed), model)
    chart = charts_2d.plot_points(charts_2d.create_point_table(points), palette.MODEL, size=16)
    return ViewResult(
        chart.properties(width=PLOT_SIZE, height=PLOT_SIZE),
        f"These are {POINT_COUNT:,} samples.",
        source,
    )


def _render_point_energy(model: tasks.Energy2D) -> ViewResult:
    point = point_input.render_point_sliders(-1.0, 1.4)
    energies, source = provenance.run_timed(
        lambda: model.energy(make_grid_points(GRID_RESOLUTION)), model
    )
    log_density = -energies - math.log(integrate_density(-energies))
    return ViewResult(
        charts_2d.plot_density(log_density, PLOT_SIZE)
        + charts_2d.create_density_colorbar(PLOT_SIZE // 2)
        + charts_2d.plot_marker(point)
        + point_input.create_click_layer(PLOT_SIZE),
        f"Click a point. The energy there is **{model.energy(point)[0]:.2f}**. The colors are the "
        "density, normalized numerically on this square.",
        source,
        on_click=point_input.move_point,
    )
