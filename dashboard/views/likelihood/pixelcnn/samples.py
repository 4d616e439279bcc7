"""A grid of PixelCNN samples."""

from zoo.array_types import Pixels

from ....view import View
from ..sample_grid import render_sample_grid
from .common import CHAIN_RULE, NETWORK_DIRECTORY, render_pixelcnn_selectbox

DEFAULT_TEMPERATURE = 1.0


def _explain_sample(sample: Pixels, test_bits: str) -> str:
    explanation = (
        f"Each of an image's {sample.size:,} values was sampled from a distribution conditioned "
        "on the values before it, which a lower temperature narrows. The same conditionals give "
        f"the test set **{test_bits} bits per dimension**, where raw storage takes 8."
    )
    if sample.ndim == 3:
        explanation += " A network this small learns the textures of photographs, not the objects."
    return explanation


VIEW = View(
    id="Samples",
    label="Samples",
    title="A model that predicts the next pixel can generate whole images",
    render=lambda: render_sample_grid(
        render_pixelcnn_selectbox(), DEFAULT_TEMPERATURE, _explain_sample
    ),
    mathematics=CHAIN_RULE,
    code=(
        f"{NETWORK_DIRECTORY}/gated.py::GatedPixelCNN.forward",
        f"{NETWORK_DIRECTORY}/categorical.py::CategoricalHead.sample",
    ),
)
