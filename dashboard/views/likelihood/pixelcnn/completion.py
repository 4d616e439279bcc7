"""Image completion: sampling the bottom rows of an image, conditioned on the top rows."""

import altair as alt
import numpy as np

import zoo
from zoo.analysis.likelihood.autoregression import sample_completions
from zoo.array_types import Pixels
from zoo.io.grid import make_grid
from zoo.tasks import PixelCNN

from .... import charts, controls, provenance
from ....components.canvas import rasterize_strokes, render_canvas
from ....formatting import escape_markdown
from ....view import View, ViewResult
from .. import image_input
from ..image_input import DRAWING, PEN_WIDTH, SOURCE_LABELS, UPLOAD
from ..image_models import render_temperature_slider
from .common import CHAIN_RULE, TRAINING_DIRECTORY, render_pixelcnn_selectbox

COMPLETION_COUNT = 4
MASK_INTENSITY = 60


def render_completion() -> ViewResult:
    model = render_pixelcnn_selectbox()
    images, known_rows = _render_prompt_controls(model)
    seed = controls.render_seed_slider()
    temperature = render_temperature_slider(1.0)

    completions, computed_by = provenance.run_timed(
        lambda: sample_completions(model, images, known_rows, COMPLETION_COUNT, seed, temperature),
        model,
    )

    masked = images.copy()
    masked[:, known_rows:] = MASK_INTENSITY
    return ViewResult(
        alt.vconcat(
            charts.create_image(make_grid(masked, len(images)), 3, "Conditioning rows"),
            charts.create_image(
                make_grid(np.concatenate(completions), len(images)), 3, "Sampled completions"
            ),
        ),
        f"The top {known_rows} rows are fixed, and {escape_markdown(model.card.name)} samples the "
        "rest. Where those rows are ambiguous, the completions differ. This needs no extra "
        "training: it is ordinary sampling from a later row, so the masked part must be the "
        "bottom. With a drawing, sampling starts below your lowest stroke.",
        computed_by,
    )


def _render_prompt_controls(model: PixelCNN) -> tuple[Pixels, int]:
    """Return the images to complete, and how many of their top rows are fixed."""
    images, image_size = image_input.load_matching_examples(model), model.image_shape[0]
    custom_sources = (DRAWING, UPLOAD) if images.ndim == 3 else (UPLOAD,)
    options = {"examples": "Examples"} | {name: SOURCE_LABELS[name] for name in custom_sources}
    source = controls.render_selectbox("Input image", "start", options)
    if source == DRAWING and (strokes := render_canvas("top half", PEN_WIDTH)):
        drawing = rasterize_strokes(strokes, PEN_WIDTH, image_size)
        # Exclude the pen's round cap, from which the model would infer that the stroke has ended.
        max_y = max(stroke[:, 1].max() for stroke in strokes)
        return drawing[None].repeat(len(images), 0), max(1, round(image_size * max_y))
    if source == UPLOAD and (upload := image_input.render_image_uploader()):
        center = images.ndim == 3 and controls.render_toggle("Crop and center", "center", False)
        images = zoo.read_image(upload, like=model, center=center).repeat(len(images), 0)
    return images, controls.render_slider("Conditioning rows", "rows", 0, image_size, 12)


VIEW = View(
    id="Completions",
    label="Image completion",
    title="The same top rows have many likely completions",
    render=render_completion,
    mathematics=CHAIN_RULE,
    code=(f"{TRAINING_DIRECTORY}/row_sampler.py::RowSampler.sample_row",),
)
