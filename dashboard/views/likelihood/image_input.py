"""The control that selects one input image: an example, a drawing or an upload."""

from collections.abc import Sequence

import numpy as np
import streamlit as st
from PIL import Image

import zoo
from zoo.array_types import Pixels
from zoo.io.images import ImageSource

from ... import controls
from ...components.canvas import Strokes, normalize_strokes, rasterize_strokes, render_canvas
from ...example_images import list_example_paths, load_fashion_mnist_examples

# These ids are URL values.
MNIST, FASHION_MNIST, CIFAR10, BLANK = "a digit", "a garment", "a photo", "all black"
DRAWING, UPLOAD = "my drawing", "my upload"
SOURCE_LABELS = {
    MNIST: "MNIST",
    FASHION_MNIST: "Fashion-MNIST",
    CIFAR10: "CIFAR-10",
    BLANK: "Blank image",
    DRAWING: "Drawing",
    UPLOAD: "Upload",
}
SOURCES_BY_PREPROCESSING = {"digit": MNIST, "object": FASHION_MNIST, "photo": CIFAR10}
PEN_WIDTH = 0.1  # fraction of the canvas width; close to the stroke width of MNIST
EXAMPLE_COUNT, DEFAULT_EXAMPLE_NUMBER = 10, 3


def get_matching_source(model: zoo.Model) -> str:
    """Return the id of the example set that matches the preprocessing mode of `model`."""
    return SOURCES_BY_PREPROCESSING[str(model.card.entries[0].inputs[0].preprocessing)]


def load_matching_examples(model: zoo.Model) -> Pixels:
    """Return the examples of `get_matching_source(model)`, preprocessed for `model`."""
    examples = _list_examples(get_matching_source(model))
    return np.concatenate([zoo.read_image(example, like=model) for example in examples])


def convert_drawing_to_image(strokes: Strokes) -> Image.Image:
    """Scale `strokes` to a fixed size, so that a small drawing has the same pen width."""
    strokes = normalize_strokes(strokes, margin=0.12)
    return Image.fromarray(rasterize_strokes(strokes, PEN_WIDTH, image_size=112))


def render_image_uploader() -> ImageSource | None:
    return controls.render_file_uploader("Upload an image", "upload")


def render_image_input(example_sources: Sequence[str], default: str | None = None) -> ImageSource:
    """Offer `example_sources`, a drawing and an upload, and return the selected image.

    While the drawing or the upload is empty, return an example from `example_sources[0]`.
    """
    options = {source: SOURCE_LABELS[source] for source in (*example_sources, DRAWING, UPLOAD)}
    source = controls.render_selectbox("Input image", "input", options, default)
    if source == DRAWING and (strokes := render_canvas("drawing", PEN_WIDTH)):
        return convert_drawing_to_image(strokes)
    if source == UPLOAD and (upload := render_image_uploader()):
        return upload
    if source not in example_sources:
        st.caption("Showing an example until you provide an image.")
        return _list_examples(example_sources[0])[DEFAULT_EXAMPLE_NUMBER - 1]
    examples = _list_examples(source)
    if len(examples) == 1:
        return examples[0]
    number = controls.render_slider("Example", "example", 1, EXAMPLE_COUNT, DEFAULT_EXAMPLE_NUMBER)
    return examples[(number - 1) % len(examples)]


def _list_examples(source: str) -> list[ImageSource]:
    if source == BLANK:
        return [Image.new("L", (28, 28))]
    if source == FASHION_MNIST:
        images, labels = load_fashion_mnist_examples()
        _, first_of_each_class = np.unique(labels, return_index=True)
        return [Image.fromarray(image) for image in images[first_of_each_class]]
    return list(list_example_paths("photo" if source == CIFAR10 else "digit").values())
