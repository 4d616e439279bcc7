"""The activations of a gated PixelCNN's two stacks, at every pixel of one image."""

from dataclasses import dataclass

import numpy as np

from ...array_types import Floats, Pixels
from ...runtime.graphs import load_graph
from ...runtime.validation import validate_array
from ...tasks.pixelcnn import NO_LABEL, PixelCNN


@dataclass(frozen=True)
class StackTrace:
    """An activation is a layer's gated output, tanh(a) * sigmoid(b). Pixels are in raster order.

    Attributes:
        image: (H, W).
        window_shape: The height and width of the kernel that reads the rows just above a pixel.
        vertical: (layers, H, columns, channels). Adjacent pixels of a row share a column.
        horizontal: (layers, H * W, channels).
        log_probs: Of each intensity, given the preceding pixels: (H * W, 256).
    """

    image: Pixels
    window_shape: tuple[int, int]
    vertical: Floats
    horizontal: Floats
    log_probs: Floats

    @property
    def pixel_bits(self) -> Floats:
        """The code length (H * W,) of each pixel's actual intensity."""
        log_probs = np.take_along_axis(self.log_probs, self.image.reshape(-1, 1), 1)[:, 0]
        return -log_probs / np.float32(np.log(2))

    def find_uncertain_pixel(self) -> int:
        """Return the index of the pixel of highest entropy in the middle third of the rows."""
        entropies = -(np.exp(self.log_probs) * self.log_probs).sum(1)
        start = len(entropies) // 3
        return start + int(entropies[start : 2 * start].argmax())


def trace_stacks(model: PixelCNN, image: Pixels) -> StackTrace:
    """Run the gated PixelCNN `model` on `image` (H, W), with no class label."""
    graph = load_graph(model, "predict")
    inputs = {
        "images": validate_array(model.card.get_input("predict", "images"), image[None]),
        "label": np.array([NO_LABEL]),
        "places": np.arange(image.size)[None],
    }
    gates = [graph.find_descendant(node.output, "Mul") for node in graph.find_nodes("Sigmoid")]
    local_kernel = graph.find_nodes("Conv")[-1].inputs[1]
    names = ["log_probs", local_kernel, *(gate.output for gate in gates)]
    log_probs, kernel, *activations = graph.compute_values(names, inputs)
    return StackTrace(
        image,
        window_shape=(kernel.shape[2], kernel.shape[3]),
        vertical=np.stack([a[0].transpose(1, 2, 0) for a in activations if a.ndim == 4]),
        horizontal=np.stack([a for a in activations if a.ndim == 2]),
        log_probs=log_probs[0, :, 0],
    )
