"""The diagram of a gated PixelCNN."""

from functools import partial

import numpy as np
import pandas as pd

import zoo
from zoo.analysis.likelihood.gated_stacks import trace_stacks
from zoo.analysis.ood import NOVELTY_FILE

from .... import provenance
from ....backend import BACKEND_LABELS
from ....components.diagram import render_diagram
from ....diagrams.pixelcnn import create_pixelcnn_scene
from ....view import DIAGRAM_VIEW_ID, View, ViewResult
from ..image_input import get_matching_source, render_image_input
from .common import CHAIN_RULE, NETWORK_DIRECTORY, render_pixelcnn_selectbox


def render_stack_diagram() -> ViewResult:
    model = render_pixelcnn_selectbox(required_file=NOVELTY_FILE)  # only gated models have it
    [image] = zoo.read_image(render_image_input([get_matching_source(model)]), like=model)
    trace, source = provenance.run_timed(
        lambda: trace_stacks(model, image), model, runtime=BACKEND_LABELS["onnx"]
    )
    rows, columns = np.indices(image.shape).reshape(2, -1)
    return ViewResult(
        partial(render_diagram, create_pixelcnn_scene(trace)),
        f"One forward pass predicts all {image.size} pixels, each from the pixels before it. A "
        "strip is one layer's gated activations at the marked pixel, from −1 in amber to +1 in "
        f"violet. The code lengths add up to **{trace.pixel_bits.sum():,.0f} bits** for this "
        f"image, or {trace.pixel_bits.mean():.2f} bits/dim.",
        source,
        table=pd.DataFrame(
            {"row": rows, "column": columns, "intensity": image.ravel(), "bits": trace.pixel_bits}
        ),
    )


VIEW = View(
    id=DIAGRAM_VIEW_ID,
    label="Diagram",
    title="A PixelCNN predicts each pixel from the pixels before it",
    render=render_stack_diagram,
    mathematics=CHAIN_RULE,
    code=(
        f"{NETWORK_DIRECTORY}/gated.py::GatedPixelCNN.forward",
        f"{NETWORK_DIRECTORY}/gated.py::GatedPixelCNN.run_vertical_stack",
    ),
)
