"""The loss landscapes of a plain and a residual network, on one color scale."""

import altair as alt
import numpy as np
import pandas as pd
from PIL import Image

from zoo.analysis.depth.architectures import get_architecture
from zoo.analysis.depth.loss_surface import LossSurface, select_loss_surface

from ... import charts, model_cache, palette, provenance, study_cache
from ...formatting import escape_markdown
from ...view import View, ViewResult
from .common import ARCHITECTURE_COLORS

STUDY = "loss-surfaces"
PANEL_SIZE = 270
LOSS_RANGE = (0.02, 100.0)  # nats
LOSS_TICKS = [0.03, 0.1, 0.3, 1, 3, 10, 30, 100]
CONTOUR_COUNT = 14
MATHEMATICS = r"""
$$f(a, b) = L(\theta + a \delta + b \eta)$$

The directions $\delta$ and $\eta$ are random, and each of their filters is scaled to the norm of
the same filter in $\theta$ (filter normalization, Li et al. 2018). Otherwise a network could look
flatter just by having larger weights.
"""


def render_loss_surface() -> ViewResult:
    table = study_cache.load_study_table(STUDY, "surfaces")
    cards = [model_cache.load_recorded_model(name).card for name in table["model"].unique()]

    surfaces = {card.name: select_loss_surface(table, card.name) for card in cards}

    panels = [_plot_surface(name, surface) for name, surface in surfaces.items()]
    panels[-1] += charts.create_colorbar(
        "Loss",
        alt.Scale(type="log", domain=LOSS_RANGE, range=palette.ENERGY_RAMP, interpolate="rgb"),
        alt.Legend(gradientLength=PANEL_SIZE - 30, values=LOSS_TICKS, format="~g"),
    )
    architectures = {card.name: get_architecture(card.training.settings) for card in cards}
    cross_section = _plot_cross_section(
        table.assign(architecture=table["model"].map(architectures))
    )
    summaries = " ".join(
        f"{escape_markdown(name)} has a loss of {surface.center_loss:.2f}, and beats chance on "
        f"**{surface.below_chance_fraction:.0%}** of the square."
        for name, surface in surfaces.items()
    )
    return ViewResult(
        alt.hconcat(*panels, cross_section).resolve_scale(color="independent", fill="independent"),
        f"The cross marks the trained weights, after {cards[0].training.epochs} epochs. "
        f"{summaries} A step of 0.1 moves every filter by a tenth of its norm. Each plot is only a "
        f"two-dimensional slice of {cards[0].parameters:,} dimensions.",
        provenance.describe_study(study_cache.load_study(STUDY)),
    )


def _plot_surface(model_name: str, surface: LossSurface) -> alt.LayerChart:
    levels = np.interp(np.log(surface.losses.clip(*LOSS_RANGE)), np.log(LOSS_RANGE), (0, 1))
    # Crop half a cell from each edge, so that the outermost samples lie on the axes.
    box = (0.5, 0.5, len(levels) - 0.5, len(levels) - 0.5)
    upsampled = Image.fromarray(levels.astype(np.float32)).resize(
        (2 * PANEL_SIZE, 2 * PANEL_SIZE), Image.Resampling.BICUBIC, box
    )
    contours = (np.asarray(upsampled) * CONTOUR_COUNT).round() / CONTOUR_COUNT
    image_table = pd.DataFrame({"url": [charts.encode_colormap_url(contours)]})
    scale = alt.Scale(domain=surface.extent, nice=False)
    center = (
        alt.Chart(pd.DataFrame({"x": [0], "y": [0]}), title=charts.create_title(model_name))
        .mark_point(shape="cross", filled=True, size=90, color=palette.DATA, opacity=1)
        .encode(
            alt.X("x", title="First direction", scale=scale).axis(grid=False),
            alt.Y("y", title="Second direction", scale=scale).axis(grid=False),
        )
    )
    return charts.create_background_image(image_table, PANEL_SIZE) + center


def _plot_cross_section(table: pd.DataFrame) -> alt.Chart:
    title = charts.create_title("Cross-section")
    return (
        alt.Chart(table[table["y"] == 0], width=170, height=PANEL_SIZE, title=title)
        .mark_line(strokeWidth=2.5, clip=True)
        .encode(
            alt.X("x", title="First direction"),
            alt.Y("loss", title="Loss (nats)")
            .scale(type="log", domain=LOSS_RANGE, nice=False)
            .axis(values=LOSS_TICKS, format="~g"),
            charts.encode_color("architecture", ARCHITECTURE_COLORS),
        )
    )


VIEW = View(
    id="The surface",
    label="Loss landscape",
    title="The training loss around each trained network, on one scale",
    render=render_loss_surface,
    mathematics=MATHEMATICS,
    code=(
        "training/depth/loss_surface.py::sample_normalized_direction",
        "training/depth/loss_surface.py::compute_loss_surface",
    ),
    has_controls=False,
)
