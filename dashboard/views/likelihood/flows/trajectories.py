"""A replay of points and a coordinate grid passing through each layer of a 2-D flow."""

import altair as alt
import numpy as np
import pandas as pd

from zoo.analysis.likelihood.flow_trajectories import FlowTrajectories, trace_flow
from zoo.array_types import Points

from .... import charts, controls, palette, provenance
from ....components.player import add_frame_parameter
from ....view import View, ViewResult
from .. import charts_2d
from .common import CHANGE_OF_VARIABLES, NETWORK_DIRECTORY, render_flow_2d_selectbox

FORWARD, INVERSE = "data to Gaussian", "Gaussian to data"
SAMPLE_COUNT = 400
FRAME_COUNT = 61


def render_trajectories() -> ViewResult:
    model, distribution = render_flow_2d_selectbox("flow-moons")
    inverse = controls.render_selectbox("Direction", "direction", [FORWARD, INVERSE]) == INVERSE
    seed = controls.render_seed_slider()

    trajectories, computed_by = provenance.run_timed(
        lambda: trace_flow(model, distribution, SAMPLE_COUNT, seed, inverse=inverse), model
    )

    layer_count = trajectories.layer_count
    chart = alt.hconcat(_plot_inputs(trajectories), _plot_current_frame(trajectories))
    return ViewResult(
        add_frame_parameter(chart, FRAME_COUNT),
        f"Press Play. Each of the {layer_count} layers moves the points, and a coupling layer "
        "moves them along one axis only. The grid stretches and contracts but never tears or "
        "folds, so the map is invertible: here the inverse returns every point to within "
        f"**{trajectories.max_round_trip_error:.6f}** of its start.",
        computed_by,
        frame_captions=[
            f"{progress:.1f} of {layer_count} layers"
            for progress in np.linspace(0, layer_count, FRAME_COUNT)
        ],
    )


def _plot_inputs(trajectories: FlowTrajectories) -> alt.LayerChart:
    line_ends = charts_2d.create_point_table(trajectories.grid_lines[:, [0, -1], 0].reshape(-1, 2))
    return _create_panel(
        alt.Chart(line_ends.assign(line=line_ends.index // 2)),
        alt.Chart(charts_2d.create_point_table(trajectories.samples[:, 0])),
        "Input",
    )


def _plot_current_frame(trajectories: FlowTrajectories) -> alt.LayerChart:
    lines = trajectories.grid_lines
    line_table = _create_path_table(np.concatenate(lines))
    return _create_panel(
        _interpolate_paths(line_table.assign(line=line_table.index // lines.shape[1])),
        _interpolate_paths(_create_path_table(trajectories.samples)),
        "After the layers so far",
    )


def _create_path_table(paths: Points) -> pd.DataFrame:
    """Convert `paths` (N, layers + 1, 2) to the columns x0, y0, x1, y1, ... and `layers`."""
    columns = [f"{axis}{index}" for index in range(paths.shape[1]) for axis in "xy"]
    table = pd.DataFrame(paths.reshape(len(paths), -1).astype(float).round(3), columns=columns)
    return table.assign(layers=paths.shape[1] - 1)


def _interpolate_paths(path_table: pd.DataFrame) -> alt.Chart:
    """Derive `x` and `y` in the browser, between the two layers around the player's frame."""
    progress = f"frame * datum.layers / {FRAME_COUNT - 1}"
    lerp = "lerp([datum['{0}' + datum.layer], datum['{0}' + (datum.layer + 1)]], datum.fraction)"
    return alt.Chart(path_table).transform_calculate(
        layer=f"min(datum.layers - 1, floor({progress}))",
        fraction=f"{progress} - datum.layer",
        x=lerp.format("x"),
        y=lerp.format("y"),
    )


def _create_panel(lines: alt.Chart, samples: alt.Chart, title: str) -> alt.LayerChart:
    position = charts_2d.encode_position()
    lines = lines.mark_line(
        color=palette.REFERENCE, strokeWidth=1, opacity=0.55, clip=True, order=False, aria=False
    )
    samples = samples.mark_circle(
        color=palette.MODEL, size=16, opacity=0.9, clip=True, aria=False, tooltip=None
    )
    samples = charts.reuse_marks(samples.encode(*position))
    layers = lines.encode(*position, alt.Detail("line:N")), samples
    return alt.LayerChart(layer=layers, width=400, height=400, title=charts.create_title(title))


VIEW = View(
    id="Layer by layer",
    label="Layer by layer",
    title="A flow transforms the data into a Gaussian through invertible layers",
    render=render_trajectories,
    mathematics=CHANGE_OF_VARIABLES,
    code=(f"{NETWORK_DIRECTORY}/vector.py::SplineCoupling",),
)
