"""Interpolation between images in the latent space of a flow."""

import numpy as np

import zoo
from zoo.analysis.likelihood.interpolation import interpolate_images, sample_image_pairs
from zoo.io.grid import make_grid

from .... import charts, controls, provenance
from ....view import View, ViewResult
from .. import image_input
from .common import (
    AFFINE_COUPLING_CODE,
    CHANGE_OF_VARIABLES,
    NETWORK_DIRECTORY,
    render_image_flow_selectbox,
)

PAIR_COUNT, STEP_COUNT = 5, 10


def render_interpolation() -> ViewResult:
    model = render_image_flow_selectbox()
    seed = controls.render_seed_slider()
    starts, ends = sample_image_pairs(image_input.load_matching_examples(model), PAIR_COUNT, seed)
    if upload := image_input.render_image_uploader():
        starts = zoo.read_image(upload, like=model).repeat(PAIR_COUNT, 0)

    interpolation, computed_by = provenance.run_timed(
        lambda: interpolate_images(model, starts, ends, STEP_COUNT), model
    )

    return ViewResult(
        charts.create_image(make_grid(np.concatenate(interpolation.images), STEP_COUNT), zoom=3),
        "The two ends of each row are real images, encoded and then decoded. That round trip "
        f"changed **{interpolation.changed_pixel_count} of their "
        f"{interpolation.endpoint_pixel_count:,} pixels**. The images between them are decoded "
        "from a linear interpolation of the two latent vectors. An upload replaces the left end.",
        computed_by,
    )


VIEW = View(
    id="There and back",
    label="Latent interpolation",
    title="A flow is invertible: every image is recovered from its latent vector",
    render=render_interpolation,
    mathematics=CHANGE_OF_VARIABLES,
    code=(AFFINE_COUPLING_CODE, f"{NETWORK_DIRECTORY}/dequantization.py::LearnedDequantizer"),
)
