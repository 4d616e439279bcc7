"""Overlaid histograms of one score, with labeled markers."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd

from zoo.analysis.likelihood.ood_results import ScoreHistogram, compute_score_histogram

from .... import charts, palette
from ....caching import cache_resource
from .common import FASHION_MNIST, IMAGE_SET_COLORS, MNIST, load_results

SYMLOG_TICKS = [0, 1, 3, 10, 30, 100, 300]
LABEL_HEADROOM = 1.3  # the y axis extends this far above the tallest bar, as a ratio


def plot_score_histogram(
    model_name: str,
    score_name: str,
    axis_title: str,
    markers: Mapping[str, float],
    image_sets: tuple[str, ...] = (FASHION_MNIST, MNIST),
) -> alt.LayerChart:
    """Plot the recorded `score_name` of `image_sets`, with a rule for each of `markers`.

    `markers` maps a label to a score. A score outside the histogram is drawn at the nearest end.
    """
    histogram = _load_histogram(model_name, score_name, image_sets)
    edges = histogram.edges
    scale = alt.Scale(type="symlog" if histogram.is_symlog else "linear", zero=False, nice=False)
    ticks = SYMLOG_TICKS if histogram.is_symlog else alt.Undefined
    x = alt.X("low:Q", title=axis_title, scale=scale).axis(grid=False, tickCount=6, values=ticks)
    y = alt.Y("fraction:Q", title="Fraction of images").axis(format="%", tickCount=3)
    colors = {image_set: IMAGE_SET_COLORS[image_set] for image_set in image_sets}
    bars = (
        alt.Chart(histogram.bins)
        .mark_rect(opacity=0.7, aria=False)
        .encode(x, y, charts.encode_color("images", colors), x2="high", y2=alt.datum(0))
    )

    positions = np.clip(list(markers.values()), edges[0], edges[-1])
    marker_table = pd.DataFrame(
        {
            "label": list(markers),
            "low": positions,
            "fraction": LABEL_HEADROOM * histogram.bins["fraction"].max(),
            "label_y": 8 + 16 * np.arange(len(markers)),
            "align_right": positions > edges[len(edges) * 2 // 3],
        }
    )
    base = alt.Chart(marker_table).encode(x)
    rules = base.mark_rule(color=palette.SELECTED, strokeWidth=2)
    labels = base.mark_text(
        color=palette.SELECTED,
        align=alt.expr("datum.align_right ? 'right' : 'left'"),
        dx=alt.expr("datum.align_right ? -5 : 5"),
        fontSize=13,
        fontWeight="bold",
    ).encode(alt.Y("label_y:Q", scale=None), text="label:N")
    return bars + charts.create_axis_extent(marker_table, x, y) + rules + labels


@cache_resource
def _load_histogram(
    model_name: str, score_name: str, image_sets: tuple[str, ...]
) -> ScoreHistogram:
    return compute_score_histogram(load_results(model_name).scores, score_name, image_sets)
