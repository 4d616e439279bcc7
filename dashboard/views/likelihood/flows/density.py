"""The change-of-variables formula, term by term, at a selected point."""

import math

import altair as alt
import pandas as pd

from zoo.analysis.likelihood.change_of_variables import (
    LogDensityTerms,
    compute_density_grids,
    decompose_log_density,
)
from zoo.shapes import DOMAIN_LIMIT, STANDARD_NORMAL, make_grid_points

from .... import charts, controls, palette, provenance
from ....caching import call_cached
from ....view import View, ViewResult
from .. import charts_2d, point_input
from .common import CHANGE_OF_VARIABLES, NETWORK_DIRECTORY, render_flow_2d_selectbox

RESOLUTION, LATENT_RESOLUTION = 160, 48
DENSITY_SIZE, SIDEBAR_WIDTH = 400, 190


def render_density() -> ViewResult:
    model, distribution = render_flow_2d_selectbox("flow-spiral")
    point = point_input.render_point_sliders(-1.2, 1.6)
    include_log_det = controls.render_toggle("Include the log-determinant", "determinant", True)

    (terms, (full_grid, base_grid)), computed_by = provenance.run_timed(
        lambda: (
            decompose_log_density(model, distribution, point),
            call_cached(compute_density_grids, model, RESOLUTION),
        ),
        model,
    )

    grid = full_grid if include_log_det else base_grid
    subject = "The density" if include_log_det else "The base density alone"
    data_space = alt.layer(
        charts_2d.plot_density(grid.log_density, DENSITY_SIZE),
        charts_2d.plot_marker(point),
        point_input.create_click_layer(DENSITY_SIZE),
        charts_2d.create_density_colorbar(180),
        charts.create_dynamic_title(f"{subject} integrates to {grid.integral:.3f}"),
    )
    base_log_density = STANDARD_NORMAL.log_prob(make_grid_points(LATENT_RESOLUTION))
    latent_space = alt.layer(
        charts_2d.plot_density(base_log_density, SIDEBAR_WIDTH),
        charts_2d.plot_marker(terms.latent, show_axes=False),
        title=charts.create_title("Latent space"),
    )
    chart = alt.hconcat(data_space, alt.vconcat(latent_space, _plot_terms(terms, include_log_det)))
    return ViewResult(
        chart.resolve_scale(color="independent", fill="independent"),
        "Click anywhere. The flow maps the point to latent space, evaluates the Gaussian base "
        "density there, and multiplies it by the Jacobian determinant, the local change of area: "
        f"**{terms.area_scale:.3g}**. With the determinant, the density integrates to "
        f"{full_grid.integral:.3f} over the square. Without it, the integral is "
        f"{base_grid.integral:.3f}, so the result is not a density.",
        f"{computed_by} The integral is a sum over {RESOLUTION} × {RESOLUTION} cells within "
        f"±{DOMAIN_LIMIT:g}.",
        on_click=point_input.move_point,
    )


def _plot_terms(terms: LogDensityTerms, include_log_det: bool) -> alt.LayerChart:
    log_det = terms.log_det if include_log_det else 0.0
    rows = [
        ("Base log-density", terms.base_log_prob, palette.METHODS[0]),
        ("Log-determinant", log_det, palette.WARNING),
        ("Sum", terms.base_log_prob + log_det, palette.MODEL),
    ]
    if math.isfinite(terms.true_log_prob):
        rows.append(("True log-density", terms.true_log_prob, palette.REFERENCE))
    bars = charts.create_labeled_bars(
        pd.DataFrame(rows, columns=["term", "nats", "color"]),
        "term",
        alt.X("nats:Q", title="Nats").axis(tickCount=4),
        label_format="+.2f",
        color=charts.encode_row_color(),
        label_x=SIDEBAR_WIDTH + 8,
    )
    return bars.properties(width=SIDEBAR_WIDTH, height=130)


VIEW = View(
    id="Exact density",
    label="Change of variables",
    title="The density is the base density times the Jacobian determinant",
    render=render_density,
    mathematics=CHANGE_OF_VARIABLES,
    code=(f"{NETWORK_DIRECTORY}/vector.py::VectorFlow.forward",),
)
