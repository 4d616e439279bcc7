"""The animated charts of the energy views, which filter by the player's `frame` parameter."""

from collections.abc import Mapping, Sequence

import altair as alt
import pandas as pd

from zoo.analysis.energy.replay import MarkerKind, TrainingReplay
from zoo.analysis.landscape import FLAT_GAP, IDENTITY_SCALER, AffineScaler
from zoo.array_types import Floats

from ... import charts, palette
from ...components.player import CURRENT_FRAME, UP_TO_CURRENT_FRAME
from . import heatmaps

TABLE_NAMES = ("surfaces", "points", "gradients", "metrics")
MARKER_LABELS = {
    MarkerKind.LOWERED: "Energy lowered",
    MarkerKind.RAISED: "Energy raised",
    MarkerKind.MOST_OFFENDING: "Most offending answer",
}
MARKER_SHAPES = ["triangle-down", "triangle-up", "circle"]
MARKER_FILLS = [palette.POSITIVE, palette.NEGATIVE, "transparent"]
MARKER_STROKES = ["white", "white", palette.NEGATIVE]


def tabulate_replay(replay: TrainingReplay) -> dict[str, pd.DataFrame]:
    """Return the data of the charts in this module, by the names in `TABLE_NAMES`."""
    metrics, gradients = replay.metrics, replay.gradients
    captions = map(_format_status, metrics["step"], metrics["status"], strict=True)
    return {
        "surfaces": heatmaps.tabulate_surfaces(replay.surfaces),
        "points": heatmaps.tabulate_points(replay.points),
        "gradients": gradients.assign(kind=gradients["kind"].map(MARKER_LABELS)),
        "metrics": metrics.assign(caption=list(captions)),
    }


def _format_status(step: float, status: str) -> str:
    if step == 0:
        return "Untrained"
    return f"Step {step:,.0f}: {'stalled or converging' if status == 'stalled' else status}"


def format_step_captions(history: Sequence[Mapping[str, float]]) -> list[str]:
    return [f"Step {record['step']:,.0f}" for record in history]


def create_training_heatmap(
    tables: Mapping[str, charts.ChartData],
    size: int,
    scaler: AffineScaler = IDENTITY_SCALER,
    show_most_offending: bool = True,
) -> alt.LayerChart:
    """Draw the energy surface, the data, and the gradient of the loss by the energies."""
    most_offending = MARKER_LABELS[MarkerKind.MOST_OFFENDING]
    kinds = [
        label for label in MARKER_LABELS.values() if show_most_offending or label != most_offending
    ]
    legend = alt.Legend(orient="top", title=None, labelLimit=0, symbolSize=140, symbolStrokeWidth=1)
    area = f"datum.kind == '{most_offending}' ? 330 : 40 + 160 * datum.magnitude"
    markers = (
        alt.Chart(tables["gradients"])
        .transform_filter(CURRENT_FRAME)
        .transform_filter(alt.FieldOneOfPredicate("kind", kinds))
        .transform_calculate(area=area)
        .mark_point(filled=True, opacity=1, strokeWidth=1.5, aria=False, tooltip=None)
        .encode(
            *heatmaps.encode_axes(scaler),
            alt.Shape("kind:N", legend=legend).scale(domain=kinds, range=MARKER_SHAPES),
            alt.Color("kind:N", legend=legend).scale(domain=kinds, range=MARKER_FILLS),
            alt.Stroke("kind:N", legend=legend).scale(domain=kinds, range=MARKER_STROKES),
            alt.Size("area:Q", scale=None),
        )
    )
    surfaces = charts.create_background_image(tables["surfaces"], size)
    points = heatmaps.create_point_layer(tables["points"], scaler, point_size=12)
    return alt.LayerChart(layer=[surfaces.transform_filter(CURRENT_FRAME), points, markers])


def create_training_chart(
    tables: Mapping[str, charts.ChartData], scaler: AffineScaler = IDENTITY_SCALER
) -> alt.HConcatChart:
    """Draw the training heatmap beside the curves of the collapse metrics."""
    base = alt.Chart(tables["metrics"], width=330, height=135).encode(
        alt.X("step:Q", title="Training step").axis(tickCount=6)
    )
    full_curve = base.mark_line(color=palette.REFERENCE, opacity=0.25)
    elapsed_curve = base.transform_filter(UP_TO_CURRENT_FRAME).mark_line(
        color=palette.MODEL, strokeWidth=2.5
    )
    gap = (
        alt.Y("gap:Q", title="Energy gap")
        .scale(type="symlog", constant=FLAT_GAP)
        .axis(values=[-1, 0, 0.1, 1, 10, 100], labelExpr="datum.value")
    )
    error = alt.Y("error_rate:Q", title="Inference error").scale(domain=(0, 1)).axis(format="%")
    status = (
        alt.Chart(tables["metrics"])
        .transform_filter(CURRENT_FRAME)
        .mark_text(align="left", fontSize=20, fontWeight="bold")
        .encode(charts.encode_color("status", palette.COLLAPSE_STATUS, legend=False))
        .encode(text="caption:N", x=alt.value(0), y=alt.value(-18))
    )
    curves = alt.vconcat(
        full_curve.encode(gap) + elapsed_curve.encode(gap) + status,
        full_curve.encode(error) + elapsed_curve.encode(error),
    )
    heatmap = create_training_heatmap(tables, 360, scaler) + heatmaps.create_energy_colorbar(180)
    return alt.hconcat(heatmap, curves).resolve_scale(
        color="independent", shape="independent", fill="independent", stroke="independent"
    )


def create_energy_curve(
    energies: Floats, x_title: str, y_title: str, steps_per_frame: int = 1
) -> alt.LayerChart:
    """Plot one energy per frame, highlighted up to the current frame."""
    frames = pd.RangeIndex(len(energies))
    table = pd.DataFrame({"frame": frames, "step": steps_per_frame * frames, "energy": energies})
    base = alt.Chart(table).encode(
        alt.X("step", title=x_title).scale(nice=False),
        alt.Y("energy", title=y_title).scale(zero=False).axis(tickCount=4),
    )
    elapsed_curve = base.transform_filter(UP_TO_CURRENT_FRAME).mark_line(
        color=palette.MODEL, strokeWidth=3
    )
    return base.mark_line(color=palette.REFERENCE, opacity=0.25) + elapsed_curve
