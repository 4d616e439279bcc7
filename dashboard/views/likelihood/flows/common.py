"""The controls and the mathematics that the flow views share."""

from zoo.shapes import SHAPES, ToyDistribution
from zoo.tasks import Flow2D, ImageFlow

from .... import controls

NETWORK_DIRECTORY = "zoo/networks/likelihood/flows"
AFFINE_COUPLING_CODE = f"{NETWORK_DIRECTORY}/affine_coupling.py::AffineCoupling"
CHANGE_OF_VARIABLES = r"""
For an invertible map $z = f(x)$, the change-of-variables formula gives the exact density:

$$\log p(x) = \log \mathcal{N}(f(x); 0, I) + \log | \det \partial f / \partial x |$$

A coupling layer leaves half of the coordinates, $a$, unchanged. It transforms each of the others by
a monotonic function whose parameters depend on $a$: the affine map
$b \mapsto (b + t(a)) \, e^{s(a)}$ for images, and a spline in two dimensions. Its Jacobian is
triangular, so the log-determinant is the sum of the log-derivatives. Inverting the layer does not
require inverting the network that computes the parameters.
"""


def render_image_flow_selectbox() -> ImageFlow:
    return controls.render_model_selectbox("image-flow", ImageFlow, "flow-mnist")


def render_flow_2d_selectbox(default: str) -> tuple[Flow2D, ToyDistribution]:
    """Return the selected 2-D flow, and the distribution that it was trained on."""
    model = controls.render_model_selectbox("plane-flow", Flow2D, default)
    return model, SHAPES[str(model.card.training.settings["shape"])]
