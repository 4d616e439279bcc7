"""The run time of scoring against that of sampling, with and without cached activations."""

import altair as alt
import pandas as pd

from zoo.analysis.likelihood.sampling_cost import (
    SamplingCost,
    extrapolate_sampling_cost,
    measure_sampling_cost,
)

from .... import charts, palette, provenance
from ....formatting import format_duration
from ....view import View, ViewResult
from .. import image_input
from .common import CHAIN_RULE, TRAINING_DIRECTORY, render_pixelcnn_selectbox

PHOTO_DIMENSION = 256 * 256 * 3
MIN_SECONDS, MAX_SECONDS = 1e-4, 1e7


def render_sampling_cost() -> ViewResult:
    model = render_pixelcnn_selectbox()
    image = image_input.load_matching_examples(model)[0]

    cost, computed_by = provenance.run_timed(lambda: measure_sampling_cost(model, image), model)
    photo_cost = extrapolate_sampling_cost(cost, PHOTO_DIMENSION)

    return ViewResult(
        alt.vconcat(
            _plot_cost(cost, f"One image of {cost.dimension:,} values, measured now"),
            _plot_cost(
                photo_cost, f"A 256 × 256 color image of {PHOTO_DIMENSION:,} values, extrapolated"
            ),
        ),
        "All pixels of an existing image are known, so one forward pass scores them in parallel. "
        f"Sampling is sequential. Running the whole network {len(image) ** 2:,} times would take "
        f"{format_duration(cost.naive_seconds)}, and caching the activations is "
        f"**{cost.cache_speedup:,.0f} times faster**. Even this small network would need "
        f"{format_duration(photo_cost.cached_seconds)} for a photograph, or "
        f"{format_duration(photo_cost.naive_seconds)} without the cache.",
        f"{computed_by} The naive time is the scoring time multiplied by the pixel count.",
    )


def _plot_cost(cost: SamplingCost, title: str) -> alt.LayerChart:
    table = pd.DataFrame(
        [
            ("Scoring: one pass", cost.scoring_seconds, palette.MODEL),
            ("Sampling: cached activations", cost.cached_seconds, palette.POSITIVE),
            ("Sampling: one pass per pixel", cost.naive_seconds, palette.NEGATIVE),
        ],
        columns=["operation", "seconds", "color"],
    )
    bars = charts.create_labeled_bars(
        table.assign(duration=table["seconds"].map(format_duration), axis_start=MIN_SECONDS),
        "operation",
        alt.X("seconds:Q", title="Seconds (log scale)")
        .scale(type="log", domain=(MIN_SECONDS, MAX_SECONDS))
        .axis(values=[10.0**exponent for exponent in range(-3, 7, 3)], format=",~f"),
        label="duration",
        color=charts.encode_row_color(),
        baseline="axis_start",
    )
    return bars.properties(width=600, height=150) + charts.create_dynamic_title(title)


VIEW = View(
    id="One pass or many",
    label="Sampling cost",
    title="Scoring takes one forward pass, and sampling takes one step per pixel",
    render=render_sampling_cost,
    mathematics=CHAIN_RULE,
    code=(
        f"{TRAINING_DIRECTORY}/row_sampler.py::RowSampler.forward",
        f"{TRAINING_DIRECTORY}/wavefront_sampler.py::WavefrontSampler",
    ),
)
