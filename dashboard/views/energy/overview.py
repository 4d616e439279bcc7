"""The energy topic's tile on the home page."""

import altair as alt

from zoo.analysis.energy import collapse
from zoo.analysis.energy.surfaces import compute_relative_surface
from zoo.tasks import EnergyModel

from ... import charts, model_cache, study_cache
from ...caching import call_cached
from ...view import Comparison, Tile
from . import heatmaps

MODEL_NAMES = {"Collapsed": "ebm-two-tower-energy", "Healthy": "ebm-two-tower-hinge"}


def create_tile() -> Tile:
    panels = []
    for title, model_name in MODEL_NAMES.items():
        model = model_cache.load_model(model_name, EnergyModel)
        surface = call_cached(compute_relative_surface, model, y_stride=3)
        pixels = charts.apply_colormap(heatmaps.compute_color_levels(surface))
        panels.append(charts.create_image(pixels, 2, title))
    runs = study_cache.load_study_table(collapse.STUDY_NAME, "runs")
    measured, predicted = (
        f"{loss_count} of {len(collapse.LOSS_MARGINS)}"
        for loss_count in collapse.count_reliable_losses(runs)
    )
    return Tile(
        alt.vconcat(*panels, spacing=12),
        "Lower only the energy of the data, and the whole surface collapses.",
        Comparison("Losses healthy in every run", measured, predicted, "LeCun et al. 2006"),
    )
