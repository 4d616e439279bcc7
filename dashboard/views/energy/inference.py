"""Inference as energy minimization."""

import altair as alt
import pandas as pd

from zoo.analysis.energy.inference import InferenceComparison, compare_inference_methods
from zoo.analysis.energy.surfaces import CANDIDATES, load_data_points
from zoo.analysis.landscape import Y_RANGE
from zoo.tasks import EnergyModel

from ... import charts, controls, palette, provenance
from ...components.player import CURRENT_FRAME, UP_TO_CURRENT_FRAME, add_frame_parameter
from ...view import View, ViewResult
from . import heatmaps, widgets

CHART_HEIGHT = 350
GRADIENT_DESCENT, EXHAUSTIVE_SEARCH = "Gradient descent", "Exhaustive search"
METHOD_COLORS = {GRADIENT_DESCENT: palette.SELECTED, EXHAUSTIVE_SEARCH: palette.POSITIVE}


def render_inference() -> ViewResult:
    model = controls.render_model_selectbox("energy", EnergyModel, "landscape-fork")
    x = widgets.render_input_slider()
    initial_y = controls.render_slider("Initial y", "start", *Y_RANGE, 0.45, 0.05)
    result, source = provenance.run_timed(
        lambda: compare_inference_methods(model, x, initial_y), model
    )
    heatmap = heatmaps.create_energy_heatmap(
        result.surface, load_data_points(model), CHART_HEIGHT, is_relative=True
    )
    frame_count = len(result.iterates)
    chart = alt.hconcat(heatmap + heatmaps.create_slice_marker(x), _create_search_chart(result))
    chart = chart.resolve_scale(fill="independent", color="independent")
    return ViewResult(
        add_frame_parameter(chart, frame_count),
        _explain_inference(result),
        source,
        frame_captions=[f"Step {step}" for step in range(frame_count)],
    )


def _create_search_chart(result: InferenceComparison) -> alt.LayerChart:
    markers = alt.Chart().encode(
        heatmaps.encode_slice_axis(),
        alt.Y("energy:Q"),
        charts.encode_color("method", METHOD_COLORS),
    )
    iterates = markers.properties(
        data=pd.DataFrame(
            {
                "y": result.iterates,
                "energy": result.iterate_energies,
                "frame": range(len(result.iterates)),
                "method": GRADIENT_DESCENT,
            }
        )
    )
    minimum = markers.properties(
        data=pd.DataFrame(
            {"y": [result.best_y], "energy": result.best_energy, "method": EXHAUSTIVE_SEARCH}
        )
    )
    return (
        heatmaps.create_slice_chart(result.slice_energies).properties(
            width=400, height=CHART_HEIGHT
        )
        + iterates.transform_filter(UP_TO_CURRENT_FRAME).mark_circle(size=30, opacity=0.5)
        + iterates.transform_filter(CURRENT_FRAME).mark_circle(size=320, opacity=1)
        + minimum.mark_point(shape="diamond", size=160, filled=True, opacity=1)
    )


def _explain_inference(result: InferenceComparison) -> str:
    final_y, final_energy = result.iterates[-1], result.iterate_energies[-1]
    outcome = (
        f"**It reaches the global minimum too**, and stops at y = {final_y:.2f}."
        if result.reaches_global_minimum
        else f"**It misses the global minimum**, and stops at y = {final_y:.2f} with energy "
        f"{final_energy:.2f}."
    )
    return (
        "The curve is a slice of the heatmap along the green line. Exhaustive search over "
        f"{len(CANDIDATES)} candidates finds y = {result.best_y:.2f}, with energy "
        f"{result.best_energy:.2f}. Gradient descent uses only the local gradient, which is all "
        f"that is tractable in high dimensions. {outcome}"
    )


VIEW = View(
    "Inference",
    "Inference",
    "An energy scores every candidate output, and inference searches for its minimum",
    render_inference,
    r"$$y^* = \arg\min_y E(x, y)$$"
    "\n\n"
    r"Gradient descent repeats $y \leftarrow y - \eta \tanh(\partial E / \partial y)$, with a "
    r"decaying step size $\eta$.",
    ("training/energy/entries.py::InferenceEntry", "zoo/tasks/energy.py::EnergyModel.roll"),
)
