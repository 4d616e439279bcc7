"""A map of each pixel's negative log-likelihood."""

import altair as alt

import zoo
from zoo.analysis.likelihood.autoregression import compute_code_lengths

from .... import charts, palette, provenance
from ....view import View, ViewResult
from .. import image_input
from ..image_models import format_test_bits
from .common import CHAIN_RULE, TRAINING_DIRECTORY, render_pixelcnn_selectbox

MAX_BITS = 12  # the colormap saturates here
IMAGE_SIZE = 364


def render_code_lengths() -> ViewResult:
    model = render_pixelcnn_selectbox()
    sources = image_input.get_matching_source(model), image_input.MNIST, image_input.FASHION_MNIST
    image = zoo.read_image(image_input.render_image_input(sources), like=model)[0]

    lengths, computed_by = provenance.run_timed(lambda: compute_code_lengths(model, image), model)

    zoom = IMAGE_SIZE / len(image)
    heatmap = charts.create_image(
        charts.apply_colormap(lengths.pixel_bits / MAX_BITS), zoom, "Negative log-likelihood"
    )
    colorbar = charts.create_colorbar(
        "Bits",
        alt.Scale(domain=(0, MAX_BITS), range=palette.ENERGY_RAMP, interpolate="rgb"),
        alt.Legend(gradientLength=200, values=[0, 4, 8, MAX_BITS]),
    )
    return ViewResult(
        alt.hconcat(charts.create_image(image, zoom, "Model input"), heatmap + colorbar),
        f"The image's code length is {lengths.total_bytes:,.0f} bytes, or "
        f"**{lengths.bits_per_dim:.3f} bits per dimension** (the test set's mean is "
        f"{format_test_bits(model.card)}). The least likely tenth of the pixels accounts for "
        f"{lengths.top_decile_fraction:.0%} of the total. A pixel needs few bits when the "
        "preceding pixels predict it, and many at an edge.",
        computed_by,
    )


VIEW = View(
    id="Bits",
    label="Bits per pixel",
    title="An image's negative log-likelihood is a sum over its pixels",
    render=render_code_lengths,
    mathematics=CHAIN_RULE,
    code=(f"{TRAINING_DIRECTORY}/entries.py::ScoreEntry.forward",),
)
