"""A grid of samples from an image flow."""

from zoo.array_types import Pixels

from ....view import View
from ..sample_grid import render_sample_grid
from .common import AFFINE_COUPLING_CODE, CHANGE_OF_VARIABLES, render_image_flow_selectbox

DEFAULT_TEMPERATURE = 0.9


def _explain_sample(sample: Pixels, test_bits: str) -> str:
    return (
        f"Each image is a Gaussian latent vector of {sample.size} dimensions, scaled by the "
        "temperature and decoded by one inverse pass of the flow. The forward pass gives the test "
        f"set **at most {test_bits} bits per dimension**: a bound, because the discrete pixels "
        "must be dequantized."
    )


VIEW = View(
    id="Samples",
    label="Samples",
    title="A flow turns Gaussian noise into images in one pass",
    render=lambda: render_sample_grid(
        render_image_flow_selectbox(), DEFAULT_TEMPERATURE, _explain_sample
    ),
    mathematics=CHANGE_OF_VARIABLES,
    code=(AFFINE_COUPLING_CODE,),
)
