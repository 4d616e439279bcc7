"""Round trips through non-invertible layers, and through a flow."""

import altair as alt
import numpy as np

from zoo.analysis.likelihood.invertibility import RoundTrip, invert_flow, invert_lossy_map
from zoo.analysis.non_invertible import NON_INVERTIBLE_MAPS
from zoo.shapes import SHAPES
from zoo.tasks import Flow2D

from .... import charts, controls, model_cache, palette, provenance
from ....view import View, ViewResult
from .. import charts_2d
from .common import CHANGE_OF_VARIABLES

FLOW = "a flow"
SAMPLE_COUNT = 400
RECOVERED, NOT_RECOVERED = "recovered", "not recovered"
OUTCOME_COLORS = {RECOVERED: palette.POSITIVE, NOT_RECOVERED: palette.NEGATIVE}


def render_invertibility() -> ViewResult:
    layer = controls.render_selectbox("Layer", "layer", [*NON_INVERTIBLE_MAPS, FLOW])
    seed = controls.render_seed_slider()
    points = SHAPES["moons"].sample(SAMPLE_COUNT, np.random.default_rng(seed))

    if layer == FLOW:
        model = model_cache.load_model("flow-moons", Flow2D)
        round_trip, computed_by = provenance.run_timed(lambda: invert_flow(model, points), model)
    else:
        round_trip, computed_by = invert_lossy_map(layer, points), "Computed just now."

    return ViewResult(
        _plot_round_trip(round_trip, layer),
        f"After {layer}, **{round_trip.recovered_fraction:.0%} of the points** can be recovered, "
        f"and the mean reconstruction error is {round_trip.mean_error:.2g}. A ReLU maps a whole "
        "half-line to zero, and dropping a coordinate maps a whole line to one point, so neither "
        "has an inverse. There the Jacobian determinant is 0, and the change-of-variables formula "
        "does not apply. Every layer of a flow is a bijection.",
        computed_by,
    )


def _plot_round_trip(round_trip: RoundTrip, layer: str) -> alt.HConcatChart:
    outcomes = np.where(round_trip.is_recovered, RECOVERED, NOT_RECOVERED)
    stages = {
        "Input": round_trip.inputs,
        f"After {layer}": round_trip.outputs,
        "Reconstruction": round_trip.reconstructed,
    }
    panels = []
    for title, points in stages.items():
        table = charts_2d.create_point_table(points).assign(outcome=outcomes)
        scatter = charts_2d.plot_points(table, palette.POSITIVE, size=16).encode(
            charts.encode_color("outcome", OUTCOME_COLORS)
        )
        panels.append(
            scatter.properties(width=260, height=260) + charts.create_dynamic_title(title)
        )
    return alt.hconcat(*panels)


VIEW = View(
    id="No way back",
    label="Invertibility",
    title="A layer that maps two inputs to one output has no inverse",
    render=render_invertibility,
    mathematics=CHANGE_OF_VARIABLES,
    code=("zoo/analysis/non_invertible.py::estimate_preimage",),
)
