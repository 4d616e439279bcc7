"""The energy live lab: train one configuration of the grid, and change its loss mid-run."""

from functools import lru_cache
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
import streamlit as st
from numpy.typing import NDArray

from zoo import subpackages
from zoo.analysis.energy.replay import build_replay
from zoo.analysis.landscape import IDENTITY_SCALER, X_RANGE, Y_RANGE, AffineScaler
from zoo.io.points import MAX_POINTS

from ... import charts, controls, live_training, view_state
from ...components.canvas import render_canvas, resample_strokes
from ...view import MissingInputError, View, ViewResult
from . import replay, widgets
from .formulas import LOSS_DEFINITIONS, format_loss_reference
from .points_input import render_points_input

CURVES = ("parabola", "wave", "step", "fork", "ring")
DRAWING, CSV_FILE = "draw your own", "CSV file"
# Keys of the view's retained objects.
LAB_KEY, CONFIG_KEY, RUNNING_KEY = "lab", "lab config", "lab running"


def render_live_lab() -> ViewResult:
    loss = widgets.render_loss_selectbox(LOSS_DEFINITIONS, "energy")
    margin = controls.render_slider("Margin m", "margin", 0.1, 4.0, 1.0, 0.1)
    architecture = widgets.render_architecture_selectbox("free-form")
    data, scaler = _render_data_input()
    seed = controls.render_seed_slider()

    state = view_state.get_objects()
    config = architecture, seed, data if isinstance(data, str) else hash(data.tobytes())
    if state.get(CONFIG_KEY) != config:
        lab_class = subpackages.energy_lab.EnergyLab
        state[LAB_KEY] = lab_class(architecture, data, seed, loss, margin, scaler)
        state[CONFIG_KEY] = config
        state.setdefault(RUNNING_KEY, True)
    lab: subpackages.energy_lab.EnergyLab = state[LAB_KEY]
    if lab.loss_config != (loss, margin):
        lab.resume_with_loss(loss, margin)
    is_running = state[RUNNING_KEY] and not lab.is_finished

    def get_tables() -> dict[str, pd.DataFrame]:
        return replay.tabulate_replay(build_replay(lab.get_recording_frame(), lab.history, scaler))

    def render_chart() -> None:
        live_training.render_live_chart(lab, is_running, _build_chart_spec(scaler), get_tables)
        with live_training.create_button_row():
            if is_running:
                st.button("Pause", on_click=state.update, args=({RUNNING_KEY: False},))
            else:
                st.button("Run", on_click=_advance_training, args=(state, True))
            st.button("Step", on_click=_advance_training, args=(state, False))
            st.button("Reset", on_click=state.pop, args=(CONFIG_KEY, None))
            live_training.render_download_button(lab.export_zip, "ebm-lab.zip")

    return ViewResult(
        render_chart,
        "Let the **energy** loss collapse the surface, then select **hinge** and watch it restore "
        "the minimum along the data. A new loss or margin continues from the current weights, so "
        "it can also collapse a healthy model. A new architecture, seed or data set restarts "
        "training. The margin affects only the losses whose formula has an m.",
        "Trained now in PyTorch by the same recipe as the grid, and slowed down for display.",
        get_live_tables=get_tables,
    )


def _render_data_input() -> tuple[str | NDArray[np.float64], AffineScaler]:
    """Return the name of a curve or points (N, 2), and the scaler that normalizes them."""
    source = controls.render_selectbox("Data", "data", [*CURVES, DRAWING, CSV_FILE])
    if source == DRAWING:
        if not (strokes := render_canvas("points", pen_width=0.02)):
            raise MissingInputError("Draw a line or some dots on the dark square to start.")
        canvas_x, canvas_y = resample_strokes(strokes, spacing=0.005)[:MAX_POINTS].T
        x, y = np.interp(canvas_x, (0, 1), X_RANGE), np.interp(1 - canvas_y, (0, 1), Y_RANGE)
        return np.stack([x, y], 1), IDENTITY_SCALER
    if source == CSV_FILE:
        if not (upload := controls.render_file_uploader("A table of x and y", "csv")):
            raise MissingInputError("Upload a CSV file with two numeric columns to start training.")
        points = render_points_input(upload.getvalue())
        return points, AffineScaler.fit(points)
    return source, IDENTITY_SCALER


@lru_cache(maxsize=16)
def _build_chart_spec(scaler: AffineScaler) -> charts.Spec:
    placeholders = {name: alt.NamedData(name) for name in replay.TABLE_NAMES}
    chart = replay.create_training_chart(placeholders, scaler)
    return charts.build_spec(chart.add_params(alt.param(name="frame", value=0)))


def _advance_training(state: dict[str, Any], keep_running: bool) -> None:
    state[RUNNING_KEY] = keep_running
    lab: subpackages.energy_lab.EnergyLab = state[LAB_KEY]
    if lab.is_finished:
        lab.resume_with_loss(*lab.loss_config)
    else:
        lab.advance_frame()


VIEW = View(
    "Live lab",
    "Live lab",
    "Make a model collapse, then recover it with a contrastive loss",
    render_live_lab,
    format_loss_reference(),
    (
        "training/energy/grid.py::EnergyGridRecipe.compute_energies",
        "training/energy/grid.py::EnergyGridRecipe.compute_loss",
        "training/energy/lab.py::EnergyLab.resume_with_loss",
    ),
    is_live=True,
)
