"""The run time of coupling, MAF and IAF layers in each direction."""

import altair as alt
import pandas as pd

from zoo.analysis.likelihood.flow_timing import DENSE_JACOBIAN, summarize_timings

from .... import charts, palette, provenance, study_cache
from ....formatting import format_duration
from ....view import View, ViewResult
from .common import NETWORK_DIRECTORY

STUDY = "flow-directions"
DENSE_LABEL = "dense Jacobian"
LAYER_COLORS = {
    "coupling": palette.POSITIVE,
    "MAF": palette.MODEL,
    "IAF": palette.WARNING,
    DENSE_LABEL: palette.REFERENCE,
}
DIRECTION_TITLES = {
    "score": "Density evaluation: data to Gaussian",
    "sample": "Sampling: Gaussian to data",
}
MATHEMATICS = r"""
If $z_i$ depends only on $x_1, \dots, x_i$, the Jacobian is triangular. Its determinant is then a
product of $D$ numbers, whereas a dense one takes $O(D^3)$ operations. A masked autoregressive flow
(MAF) computes all of $z$ from $x$ in one pass, but $x_i$ requires $x_{i-1}$, so sampling takes $D$
passes. An inverse autoregressive flow (IAF) swaps the two directions.
"""


def render_timing() -> ViewResult:
    times = study_cache.load_study_table(STUDY, "times")
    summary = summarize_timings(times)

    durations = {key: format_duration(seconds) for key, seconds in summary.seconds.items()}
    panels = [_plot_times(times, direction) for direction in DIRECTION_TITLES]
    return ViewResult(
        alt.hconcat(*panels).resolve_scale(y="shared"),
        f"At D = {summary.dimension:,}, a masked autoregressive flow (MAF) evaluates the density "
        f"in {durations['MAF', 'score']} and samples in **{durations['MAF', 'sample']}**, because "
        "it generates one coordinate at a time. An inverse autoregressive flow (IAF) is the same "
        "layer inverted, and a coupling layer is fast in both directions. A dense determinant took "
        f"{durations[DENSE_JACOBIAN, 'score']}, and the last doubling of D multiplied that by "
        f"{summary.dense_growth:.1f}, where D³ predicts 8. The zoo's `flow-maf` and `flow-iaf` are "
        "trained models with these layers.",
        provenance.describe_study(study_cache.load_study(STUDY)),
    )


def _plot_times(times: pd.DataFrame, direction: str) -> alt.Chart:
    rows = times[times["direction"] == direction]
    rows = rows.assign(
        kind=rows["kind"].replace(DENSE_JACOBIAN, DENSE_LABEL), milliseconds=1000 * rows["seconds"]
    )
    title = charts.create_title(DIRECTION_TITLES[direction])
    return (
        alt.Chart(rows, width=480, height=340, title=title)
        .mark_line(point=True, strokeWidth=2.5)
        .encode(
            alt.X("size", title="Dimension D").scale(type="log", base=2),
            alt.Y("milliseconds", title="Milliseconds (log scale)")
            .scale(type="log")
            .axis(values=[10.0**exponent for exponent in range(-2, 5)], format=",~f"),
            charts.encode_color("kind", LAYER_COLORS),
            tooltip=[
                alt.Tooltip("kind", title="layer"),
                alt.Tooltip("size", title="dimension"),
                alt.Tooltip("milliseconds", format=".3~f"),
            ],
        )
    )


VIEW = View(
    id="Coupling, MAF, IAF",
    label="Coupling, MAF, IAF",
    title="A triangular Jacobian is fast, but can make one direction sequential",
    render=render_timing,
    mathematics=MATHEMATICS,
    code=(f"{NETWORK_DIRECTORY}/vector.py::AutoregressiveSpline",),
    has_controls=False,
)
