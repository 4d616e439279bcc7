"""One affine coupling layer of an image flow: its halves, its inverse and its Jacobian."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...array_types import Floats, Pixels
from ...runtime.graphs import Graph, load_graph
from ...runtime.rng import create_image_noise
from ...runtime.validation import validate_array, validate_integer
from ...tasks.flow import ImageFlow

JACOBIAN_WINDOW_SHAPE = (4, 4)
FINITE_DIFFERENCE_STEP = 2**-7


@dataclass(frozen=True)
class CouplingTrace:
    """The layer computes z = (x + shift) * exp(log_scale). Maps are laid out as images.

    Attributes:
        is_transformed: False on the identity half.
        reconstruction: The x that the `decode` entry's layer computes from z.
        window: The rows and columns of the maps that `jacobian` covers.
        jacobian: dz/dx inside `window`, by finite differences, with the identity half first.
        log_dets: log |det dz/dx| of every coupling layer of the flow, in nats.
        base_log_prob: The standard normal log-density of the flow's latent, in nats.
    """

    x: Floats
    z: Floats
    shift: Floats
    log_scale: Floats
    is_transformed: NDArray[np.bool_]
    reconstruction: Floats
    window: tuple[slice, slice]
    jacobian: Floats
    log_dets: Floats
    base_log_prob: float

    @property
    def reconstruction_error(self) -> float:
        """The largest absolute difference between `reconstruction` and `x`."""
        return float(np.abs(self.reconstruction - self.x).max())


class _CouplingValues(NamedTuple):
    """The names in the `encode` graph of one layer's values."""

    x: str
    z: str
    shift: str
    log_scale: str
    transformed_mask: str


def count_couplings(model: ImageFlow) -> int:
    """Count the coupling layers between the dequantized image and the latent."""
    return len(load_graph(model, "decode").find_nodes("Tanh"))  # one bounds each log-scale


def trace_coupling(model: ImageFlow, image: Pixels, layer_index: int) -> CouplingTrace:
    """Encode `image` (H, W), and record coupling layer `layer_index`, counted from the image."""
    layer_count = count_couplings(model)
    layer_index = validate_integer("layer_index", layer_index, 0, layer_count - 1)
    images = validate_array(model.card.get_input("encode", "images"), image[None])
    graph = load_graph(model, "encode")
    # The earlier couplings of this graph belong to the dequantization flow.
    layers = [_find_values(graph, node.output) for node in graph.find_nodes("Tanh")[-layer_count:]]
    names = ["latent", *(name for layer in layers for name in layer)]
    inputs = {"images": images, "noise": create_image_noise(images)}
    values = dict(zip(names, graph.compute_values(names, inputs), strict=True))

    x, z, shift, log_scale, mask = (values[name] for name in layers[layer_index])
    is_transformed = _arrange_as_image(np.broadcast_to(mask, x.shape) > 0)
    rows, columns = (
        slice((size - window_size) // 2, (size + window_size) // 2)
        for size, window_size in zip(is_transformed.shape, JACOBIAN_WINDOW_SHAPE, strict=True)
    )
    indices = _arrange_as_image(np.arange(x.size).reshape(x.shape))[rows, columns].ravel()
    indices = indices[np.argsort(is_transformed[rows, columns], axis=None, stable=True)]
    return CouplingTrace(
        x=_arrange_as_image(x),
        z=_arrange_as_image(z),
        shift=_arrange_as_image(shift),
        log_scale=_arrange_as_image(log_scale),
        is_transformed=is_transformed,
        reconstruction=_arrange_as_image(_invert_layer(model, layer_index, z)),
        window=(rows, columns),
        jacobian=_measure_jacobian(graph, layers[layer_index], x, indices),
        log_dets=np.array([values[layer.log_scale].sum() for layer in layers]),
        base_log_prob=float(-0.5 * (values["latent"] ** 2 + np.log(2 * np.pi)).sum()),
    )


def _find_values(graph: Graph, tanh_output: str) -> _CouplingValues:
    exponential = graph.find_descendant(tanh_output, "Exp")
    product = graph.find_descendant(exponential.output, "Mul")
    x, shift = graph.get_producer(product.inputs[0]).inputs
    [log_scale] = exponential.inputs
    mask = graph.get_producer(log_scale).inputs[1]
    return _CouplingValues(x, product.output, shift, log_scale, mask)


def _invert_layer(model: ImageFlow, layer_index: int, z: Floats) -> Floats:
    """Run z * exp(-log_scale) - shift in the `decode` graph, whose layers are in reverse order."""
    graph = load_graph(model, "decode")
    exponential = graph.find_descendant(graph.find_nodes("Tanh")[-1 - layer_index].output, "Exp")
    product = graph.find_descendant(exponential.output, "Mul")
    difference = graph.find_descendant(product.output, "Sub")
    [x] = graph.compute_values([difference.output], {product.inputs[0]: z})
    return x


def _measure_jacobian(
    graph: Graph, layer: _CouplingValues, x: Floats, indices: NDArray[np.intp]
) -> Floats:
    """Return dz/dx between the elements at the flat `indices` of `x` (1, channels, h, w)."""
    batch = np.tile(x.ravel(), (len(indices) + 1, 1))  # the last row is not perturbed
    batch[np.arange(len(indices)), indices] += FINITE_DIFFERENCE_STEP
    [z] = graph.compute_values([layer.z], {layer.x: batch.reshape(-1, *x.shape[1:])})
    outputs = z.reshape(len(batch), -1)[:, indices]
    return (outputs[:-1] - outputs[-1]).T / np.float32(FINITE_DIFFERENCE_STEP)


def _arrange_as_image[T: np.generic](squeezed: NDArray[T]) -> NDArray[T]:
    """Move the 2 x 2 patches of `squeezed` (1, 4C, h, w) back out of its channels: (2h, 2wC).

    At the coarse scale C is 2, and the result holds the even rows of the image.
    """
    _, _, height, width = squeezed.shape
    patches = squeezed.reshape(-1, 2, 2, height, width)
    return patches.transpose(3, 1, 4, 2, 0).reshape(2 * height, -1)
