"""The controls and the mathematics that the PixelCNN views share."""

from zoo.tasks import PixelCNN

from .... import controls
from ..image_models import GATED_MNIST

NETWORK_DIRECTORY = "zoo/networks/likelihood/pixelcnn"
TRAINING_DIRECTORY = "training/likelihood/pixelcnn"
CHAIN_RULE = r"""
An autoregressive model factorizes the joint distribution by the chain rule, with no approximation
and no unknown normalizing constant:

$$p(x) = \prod_{i=1}^{D} p(x_i \mid x_1, \dots, x_{i-1})$$

For a grayscale image each conditional is a softmax over 256 intensities, and for a color image it
is a discretized mixture of logistics. Bits per dimension are $-\log_2 p(x) / D$.

The temperature $T$ scales the spread of each conditional, and $T = 1$ samples it exactly. A
grayscale sample $x_i > 0$ becomes $\mu_i + T (x_i - \mu_i)$, where $\mu_i$ is the mean of the
nonzero intensities, and a black pixel stays black. The usual rule, dividing the logits by $T$,
would give black images, since black is the most likely value. In color, $T$ multiplies each
logistic's scale and divides the mixture's logits.
"""


def render_pixelcnn_selectbox(required_file: str = "") -> PixelCNN:
    """Offer every PixelCNN, or only those whose directory contains `required_file`."""
    return controls.render_model_selectbox(
        "pixelcnn", PixelCNN, GATED_MNIST, required_file=required_file
    )
