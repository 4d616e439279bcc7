"""The live lab: a 2-D flow trains on a toy distribution or on a drawing."""

from collections.abc import Hashable
from functools import cache

import altair as alt
import pandas as pd
import streamlit as st

from zoo import subpackages
from zoo.analysis.likelihood.drawn_distribution import create_drawn_distribution
from zoo.shapes import SHAPES, ToyDistribution

from .... import charts, controls, live_training, palette, view_state
from ....components.canvas import render_canvas, resample_strokes
from ....view import View, ViewResult
from .. import charts_2d
from ..image_input import DRAWING
from .common import CHANGE_OF_VARIABLES

type FlowLab = subpackages.flow_lab.FlowLab  # evaluated lazily, so this does not import torch

FALLBACK_DISTRIBUTION = "rings"
PEN_WIDTH = 0.05
PLOTTED_POINT_COUNT = 300
LAB_KEY, CONFIG_KEY = "flow lab", "flow lab config"  # of the view's retained objects
FLOW, TRUE_DENSITY = "flow", "true density"


def render_lab() -> ViewResult:
    distribution, distribution_key = _render_distribution_controls()
    layer_count = controls.render_slider("Coupling layers", "couplings", 1, 8, 4)
    seed = controls.render_seed_slider()

    state, config = view_state.get_objects(), (distribution_key, layer_count, seed)
    if state.get(CONFIG_KEY) != config:
        state[LAB_KEY] = subpackages.flow_lab.FlowLab(distribution, layer_count, seed)
        state[CONFIG_KEY] = config
    lab: FlowLab = state[LAB_KEY]

    def render_chart() -> None:
        live_training.render_live_chart(
            lab, not lab.is_finished, _build_spec(), lambda: _create_tables(lab)
        )
        with live_training.create_button_row():
            st.button("Restart", on_click=state.pop, args=(CONFIG_KEY, None))
            live_training.render_download_button(lab.export_zip, "flow-lab.zip")

    explanation = (
        "Draw on the dark square, and a flow fits points sampled around your strokes by maximum "
        "likelihood. It starts as a Gaussian and is continuous, so it cannot separate modes "
        "completely: look for thin bridges between strokes. A single coupling layer transforms "
        "only one coordinate."
    )
    if lab.is_finished:
        excess_loss = lab.history[-1]["validation_loss"] - lab.optimal_loss
        explanation += f" This run ended **{excess_loss:.2f} nats** above the true density's loss."
    return ViewResult(
        render_chart,
        explanation,
        "Trained now in PyTorch, by the same code as the zoo's 2-D flows.",
        get_live_tables=lambda: _create_tables(lab),
    )


def _render_distribution_controls() -> tuple[ToyDistribution, Hashable]:
    """Return the selected distribution, and a key that changes whenever it does."""
    name = controls.render_selectbox("Data", "data", [DRAWING, *SHAPES])
    if name != DRAWING:
        return SHAPES[name], name
    strokes = render_canvas("flow points", PEN_WIDTH)
    if not strokes:
        st.caption(f"Using the {FALLBACK_DISTRIBUTION} until you draw.")
        return SHAPES[FALLBACK_DISTRIBUTION], FALLBACK_DISTRIBUTION
    distribution = create_drawn_distribution(resample_strokes(strokes, spacing=0.01))
    return distribution, distribution.means.tobytes()


@cache
def _build_spec() -> charts.Spec:
    density = alt.layer(
        charts.create_background_image(alt.NamedData("density"), 370),
        charts_2d.plot_points(alt.NamedData("points"), palette.DATA, size=9),
        charts_2d.create_density_colorbar(180),
        title=charts.create_title("Learned density, with validation samples"),
    )
    losses = (
        alt.Chart(alt.NamedData("losses"), width=300, height=330)
        .mark_line(strokeWidth=2.5)
        .encode(
            alt.X("step:Q", title="Training step").axis(tickCount=5),
            alt.Y("loss:Q", title="Validation negative log-likelihood (nats)").scale(zero=False),
            charts.encode_color("model", {FLOW: palette.MODEL, TRUE_DENSITY: palette.REFERENCE}),
        )
    )
    chart = alt.hconcat(density, losses).resolve_scale(color="independent", fill="independent")
    return charts.build_spec(chart)


def _create_tables(lab: FlowLab) -> dict[str, pd.DataFrame]:
    history = pd.DataFrame(lab.history)
    losses = pd.DataFrame({"step": history["step"], "loss": history["validation_loss"]})
    optimum = pd.DataFrame({"step": [0, lab.total_steps], "loss": lab.optimal_loss})
    return {
        "density": charts_2d.create_density_table(lab.log_density),
        "points": charts_2d.create_point_table(lab.validation_points[:PLOTTED_POINT_COUNT]),
        "losses": pd.concat([losses.assign(model=FLOW), optimum.assign(model=TRUE_DENSITY)]),
    }


VIEW = View(
    id="Live lab",
    label="Live lab",
    title="Draw any distribution, and watch a flow fit it",
    render=render_lab,
    mathematics=CHANGE_OF_VARIABLES,
    code=("training/likelihood/flows/recipes_2d.py::Flow2DRecipe.compute_loss",),
    is_live=True,
)
