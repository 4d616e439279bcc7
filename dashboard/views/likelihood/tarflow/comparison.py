"""Every image generator of one data set: its samples, and its quality against its sampling time."""

import altair as alt
import pandas as pd

from zoo import ZooError
from zoo.analysis.likelihood.generator_comparison import (
    GeneratorResult,
    group_generators_by_dataset,
    measure_generator,
)
from zoo.analysis.likelihood.sample_quality import REAL_FRECHET_DISTANCE_METRIC
from zoo.io.grid import make_grid
from zoo.tasks import ImageGenerator

from .... import charts, controls, model_cache, palette, provenance
from ....formatting import escape_markdown, format_duration
from ....view import Chart, View, ViewResult

SAMPLE_COUNT, ZOOM = 8, 2
MATHEMATICS = r"""
A small classifier is trained on real images only. Gaussians are fitted to its hidden features, for
samples and for training images, and the Fréchet distance between the two is

$$\lVert m_1 - m_2 \rVert^2
+ \operatorname{tr}\big(C_1 + C_2 - 2 (C_1 C_2)^{1/2}\big)$$

It grows with both poor images and missing variety. The features are not Inception's, so it is not
comparable with a published FID. The confident fraction counts the images whose top class has a
probability above 0.9.
"""


def render_comparison() -> ViewResult:
    groups = group_generators_by_dataset(model_cache.scan_cards()[0].values())
    if not groups:
        raise ZooError("The zoo has no image generator whose card states its sample quality.")
    cards = groups[controls.render_selectbox("Data set", "data", list(groups), "MNIST")]
    seed = controls.render_seed_slider()
    models = [model_cache.load_model(card.name, ImageGenerator) for card in cards]

    results, computed_by = provenance.run_timed(
        lambda: [measure_generator(model, SAMPLE_COUNT, seed) for model in models], *models
    )

    results.sort(key=lambda result: result.frechet_distance)
    best, fastest = results[0], min(results, key=lambda result: result.seconds_per_image)
    real_distance = cards[0].get_metric(REAL_FRECHET_DISTANCE_METRIC).value
    strips = [
        charts.create_image(make_grid(result.samples, SAMPLE_COUNT), ZOOM)
        + charts.create_dynamic_title(f"{result.name}: {result.confident_fraction:.0%} confident")
        for result in results
    ]
    return ViewResult(
        alt.hconcat(alt.vconcat(*strips, spacing=8), _plot_tradeoff(results, real_distance)),
        f"With no label, the samples of {escape_markdown(best.name)} are closest to the training "
        f"images: a **Fréchet distance of {best.frechet_distance:.3g}**, where real test images "
        f"have {real_distance:.3g}. The fastest is {escape_markdown(fastest.name)}, at "
        f"{format_duration(fastest.seconds_per_image)} an image in a batch of {SAMPLE_COUNT}. Each "
        "model uses its default settings, which for TarFlow include guidance and denoising.",
        f"{computed_by} The quality figures were recorded when each model was exported.",
    )


def _plot_tradeoff(results: list[GeneratorResult], real_distance: float) -> Chart:
    table = pd.DataFrame(
        [(item.name, 1000 * item.seconds_per_image, item.frechet_distance) for item in results],
        columns=["model", "milliseconds", "distance"],
    )
    y = alt.Y("distance:Q", title="Fréchet distance (lower is better)").scale(
        domainMin=0, padding=20
    )
    points = alt.Chart(table).encode(
        alt.X("milliseconds:Q", title="Milliseconds per image (log scale)")
        .scale(type="log", padding=70, nice=False)
        .axis(tickCount=4, format="~g"),
        y,
        text="model:N",
        tooltip=["model", *(alt.Tooltip(name, format=".3~g") for name in table.columns[1:])],
    )
    real = alt.Chart(pd.DataFrame({"distance": [real_distance]})).encode(y)
    return alt.layer(
        real.mark_rule(color=palette.REFERENCE, strokeDash=[4, 4]),
        real.mark_text(text="real test images", color=palette.REFERENCE, align="left", x=4, dy=-8),
        points.mark_circle(size=140, color=palette.MODEL, opacity=1),
        points.mark_text(dy=-14, fontSize=13, color="currentColor"),
    ).properties(width=340, height=320)


VIEW = View(
    id="comparison",
    label="All generators",
    title="Generators trade sample quality against sampling time",
    render=render_comparison,
    mathematics=MATHEMATICS,
    code=("zoo/analysis/likelihood/sample_quality.py::compute_frechet_distance",),
)
