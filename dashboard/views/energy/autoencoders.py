"""Architectural collapse prevention: limit the volume that can have low energy."""

from typing import NamedTuple

import altair as alt
import pandas as pd

from zoo import Model
from zoo.analysis.energy.autoencoders import CapacityResult, evaluate_latent_capacity
from zoo.analysis.energy.surfaces import load_data_points

from ... import charts, controls, model_cache, palette, provenance
from ...view import View, ViewResult
from . import heatmaps


class ConstraintOption(NamedTuple):
    label: str
    model_name: str
    capacity_title: str


CONSTRAINTS = {
    "bottleneck": ConstraintOption("bottleneck", "door-bottleneck", "Latent dimension"),
    "sparse code": ConstraintOption("top-k sparsity", "door-sparse", "Active latent units"),
    "quantised code": ConstraintOption("vector quantization", "door-vq", "Codebook size"),
}
AREA, DATA = "Area of the plane", "Test points"
CHART_HEIGHT = 380


def render_latent_capacity() -> ViewResult:
    labels = {option_id: option.label for option_id, option in CONSTRAINTS.items()}
    option = CONSTRAINTS[controls.render_selectbox("Latent constraint", "door", labels)]
    model = model_cache.load_model(option.model_name, Model)
    return render_model_capacity(model, option.capacity_title)


def render_model_capacity(model: Model, capacity_title: str) -> ViewResult:
    capacities = model.card.labels
    capacity = controls.render_select_slider(capacity_title, "width", capacities, capacities[0])
    result, source = provenance.run_timed(lambda: evaluate_latent_capacity(model, capacity), model)
    return ViewResult(
        alt.hconcat(
            heatmaps.create_energy_heatmap(result.surface, load_data_points(model), CHART_HEIGHT),
            _create_capacity_chart(result, capacity, capacity_title),
        ).resolve_scale(fill="independent", color="independent"),
        "The energy is an autoencoder's reconstruction error, and the loss has no term that "
        f"raises it. At capacity {capacity}, **{result.low_energy_area[capacity]:.0f} % of the "
        f"plane** has low energy, and {result.low_energy_data[capacity]:.0f} % of the data. At "
        f"capacity {capacities[-1]} it is {result.low_energy_area[capacities[-1]]:.0f} % of the "
        "plane: an autoencoder that learns the identity has collapsed too.",
        f"{source} The percentages are recorded in its card.",
    )


def _create_capacity_chart(
    result: CapacityResult, selected_capacity: str, capacity_title: str
) -> alt.LayerChart:
    table = pd.DataFrame(
        {"kind": kind, "capacity": capacity, "percentage": percentage}
        for kind, percentages in ((AREA, result.low_energy_area), (DATA, result.low_energy_data))
        for capacity, percentage in percentages.items()
    )
    table["is_selected"] = table["capacity"] == selected_capacity
    base = alt.Chart(table, width=340, height=CHART_HEIGHT).encode(
        alt.X("capacity:O", sort=list(result.low_energy_area), title=capacity_title).axis(
            labelAngle=0
        ),
        alt.Y("percentage", title="Fraction with energy below 1 (%)").scale(domain=(0, 100)),
        charts.encode_color("kind", {AREA: palette.NEGATIVE, DATA: palette.POSITIVE}),
    )
    selection = base.transform_filter("datum.is_selected").mark_circle(size=200, opacity=1)
    return base.mark_line(point=True) + selection


VIEW = View(
    "A narrow door",
    "Latent capacity",
    "A low-capacity latent code reconstructs the data, and little else",
    render_latent_capacity,
    r"$$E(p) = \| p - \text{decode}(\text{constrain}(\text{encode}(p))) \|^2 / 0.1^2$$"
    "\n\nOnly points that the decoder can produce have low energy. The latent constraint limits "
    "their volume.",
    tuple(
        f"zoo/networks/energy/autoencoder.py::{class_name}"
        for class_name in ("Autoencoder", "TopKSparsity", "VectorQuantizer")
    ),
)
