"""The controls and the chart of the Samples views of the image density models."""

from collections.abc import Callable

from zoo.array_types import Pixels
from zoo.io.grid import make_grid
from zoo.tasks import ImageDensity

from ... import charts, controls, provenance
from ...view import ViewResult
from .image_models import (
    compare_with_published,
    describe_sample_quality,
    format_test_bits,
    render_class_selectbox,
    render_temperature_slider,
)

SAMPLE_COUNT, COLUMN_COUNT = 32, 8


def render_sample_grid(
    model: ImageDensity, default_temperature: float, explain: Callable[[Pixels, str], str]
) -> ViewResult:
    """Render the seed, temperature and class controls, and return a grid of samples of `model`.

    `explain` receives one sample and the formatted test bits per dimension, and returns Markdown.
    """
    seed = controls.render_seed_slider()
    temperature = render_temperature_slider(default_temperature)
    label = render_class_selectbox(model)
    condition = {} if label is None else {"label": label}

    samples, computed_by = provenance.run_timed(
        lambda: model.sample(SAMPLE_COUNT, seed=seed, temperature=temperature, **condition), model
    )

    return ViewResult(
        charts.create_image(make_grid(samples, COLUMN_COUNT), zoom=4),
        explain(samples[0], format_test_bits(model.card)) + describe_sample_quality(model.card),
        computed_by,
        comparisons=compare_with_published(model.card),
    )
