"""A replay of autoregressive sampling, with the conditional distribution of each pixel."""

import altair as alt
import numpy as np
import pandas as pd

from zoo.analysis.likelihood.autoregression import (
    CONFIDENCE_THRESHOLD,
    SamplingTrace,
    trace_sampling,
)
from zoo.array_types import Pixels

from .... import charts, controls, palette, provenance
from ....components.player import CURRENT_FRAME, add_frame_parameter
from ....view import View, ViewResult
from ..image_models import render_class_selectbox
from .common import CHAIN_RULE, NETWORK_DIRECTORY, render_pixelcnn_selectbox

IMAGE_SIZE = 336
PROBABILITY_SCALE = 10_000  # the browser receives probabilities as integers of this scale


def render_conditionals() -> ViewResult:
    model = render_pixelcnn_selectbox(required_file="predict.onnx")
    seed = controls.render_seed_slider()
    label = render_class_selectbox(model)

    trace, computed_by = provenance.run_timed(lambda: trace_sampling(model, seed, label), model)

    pixel_count = len(trace.image) ** 2
    chart = alt.hconcat(_plot_partial_image(trace.image), _plot_conditionals(trace), spacing=30)
    return ViewResult(
        # The player selects the initial frame, so that the spec is the same for every sample.
        add_frame_parameter(chart, IMAGE_SIZE**2, initial_frame=0),
        "Press Play, or drag the slider. At each step the network maps the preceding pixels to 256 "
        f"probabilities, and one intensity is sampled. In **{trace.confident_fraction:.0%} of the "
        f"steps**, one intensity has a probability above {CONFIDENCE_THRESHOLD:.0%}. The replay "
        "opens at one of the least certain steps.",
        computed_by,
        frame_captions=[f"Pixel {index + 1:,} of {pixel_count:,}" for index in range(pixel_count)],
        initial_frame=trace.uncertain_pixel_index,
    )


def _plot_partial_image(image: Pixels) -> alt.LayerChart:
    """Plot `image` with the current pixel outlined, and every later pixel masked."""
    # Three rectangles: the later `rows`, the rest of the current `row`, and the current `pixel`.
    table = pd.DataFrame({"region": ["rows", "row", "pixel"], "width": len(image)})
    regions = alt.Chart(table).transform_calculate(
        zoom=f"{IMAGE_SIZE} / datum.width",
        row="floor(frame / datum.width)",
        column="frame % datum.width + (datum.region == 'row')",
        left="datum.region == 'rows' ? 0 : datum.zoom * datum.column",
        right=f"datum.region == 'pixel' ? datum.left + datum.zoom : {IMAGE_SIZE}",
        top="datum.zoom * (datum.row + (datum.region == 'rows'))",
        bottom=f"datum.region == 'rows' ? {IMAGE_SIZE} : datum.top + datum.zoom",
    )
    rectangles = regions.encode(
        alt.X("left:Q", scale=None), alt.Y("top:Q", scale=None), x2="right", y2="bottom"
    )
    mask = rectangles.transform_filter("datum.region != 'pixel'").mark_rect(color=palette.REFERENCE)
    cursor = rectangles.transform_filter("datum.region == 'pixel'").mark_rect(
        filled=False, stroke=palette.SELECTED, strokeWidth=3
    )
    return (
        charts.create_image(image, IMAGE_SIZE / len(image), "Pixels sampled so far") + mask + cursor
    )


def _plot_conditionals(trace: SamplingTrace) -> alt.LayerChart:
    """Plot the current pixel's distributions.

    Each row packs 256 probabilities into one string, and the browser unpacks only the current rows.
    """
    image = trace.image
    channel_colors = palette.RGB if image.ndim == 3 else {"gray": palette.MODEL}
    quantized = (PROBABILITY_SCALE * trace.probabilities.reshape(-1, 256)).round().astype(int)
    decimal_strings = np.array(["", *map(str, range(1, PROBABILITY_SCALE + 1))], object)
    table = pd.DataFrame(
        {
            "frame": np.arange(image.size) // len(channel_colors),
            "channel": list(channel_colors) * len(image) ** 2,
            "color": list(channel_colors.values()) * len(image) ** 2,
            "sampled": image.ravel(),
            "packed": [",".join(row) for row in decimal_strings[quantized].tolist()],
        }
    )
    current = (
        alt.Chart(table, width=430, height=300)
        .transform_filter(CURRENT_FRAME)
        .encode(charts.encode_row_color())
    )
    x = alt.X("intensity:Q", title="Intensity (▲ was sampled)").scale(domain=(-4, 259), nice=False)
    bars = (
        current.transform_calculate(quantized="split(datum.packed, ',')", intensity="sequence(256)")
        .transform_flatten(["quantized", "intensity"])
        .transform_calculate(probability=f"datum.quantized / {PROBABILITY_SCALE}")
        .transform_filter("datum.probability > 0")
        .mark_rule(strokeWidth=2, opacity=0.85, aria=False)
        .encode(
            x.axis(values=[0, 64, 128, 192, 255], grid=False),
            alt.Y("probability:Q", title="Probability (square-root scale)")
            .scale(type="sqrt", domain=(0, 1))
            .axis(format="%", values=[0, 0.01, 0.05, 0.1, 0.25, 0.5, 1]),
            y2=alt.datum(0),
            tooltip=["channel:N", "intensity:Q", alt.Tooltip("probability:Q", format=".2%")],
        )
    )
    sampled = current.transform_calculate(intensity="datum.sampled").mark_point(
        shape="triangle-up", filled=True, size=150, opacity=1, tooltip=None
    )
    channels = ": red, green and blue" if image.ndim == 3 else ""
    title = charts.create_dynamic_title(f"Conditional distribution of the marked pixel{channels}")
    return bars + sampled.encode(x, y=alt.value(306)) + title


VIEW = View(
    id="Pixel by pixel",
    label="Autoregressive sampling",
    title="Each pixel is one sample from a distribution over 256 intensities",
    render=render_conditionals,
    mathematics=CHAIN_RULE,
    code=(
        f"{NETWORK_DIRECTORY}/categorical.py::CategoricalHead",
        f"{NETWORK_DIRECTORY}/logistic_mixture.py::compute_logistic_bin_log_prob",
    ),
)
