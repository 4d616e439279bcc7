"""The feature maps inside one block of a CIFAR-10 network, for one image."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...array_types import Arrays, Floats, Pixels
from ...runtime.graphs import Graph, load_graph
from ...runtime.validation import validate_array, validate_integer
from ...tasks.classifier import Classifier


@dataclass(frozen=True)
class BlockTrace:
    """Feature maps are (channels, height, width).

    Attributes:
        shortcut: The block's input x, subsampled and zero-padded if the block changes its shape.
        branch: F(x).
        total: What the block's last activation receives: x + F(x), or F(x) with no shortcut.
        output: The block's output.
        probabilities: The network's prediction, (classes,).
    """

    shortcut: Floats
    branch: Floats
    total: Floats
    output: Floats
    probabilities: Floats

    @property
    def branch_ratio(self) -> float:
        """The L2 norm of F(x), divided by that of x."""
        return float(np.linalg.norm(self.branch) / (np.linalg.norm(self.shortcut) + 1e-12))


class _BlockValues(NamedTuple):
    """The names in the graph of the feature maps of a `BlockTrace`."""

    shortcut: str
    branch: str
    total: str
    output: str


def trace_block(model: Classifier, image: Pixels, block_index: int) -> BlockTrace:
    """Run `model` on `image` (H, W, 3), and record block `block_index`, counted from 0."""
    graph, inputs = load_graph(model, "surgery"), _create_inputs(model, image)
    block_index = validate_integer("block_index", block_index, 0, model.blocks - 1)
    # Every block is an output, so that all values of `block_index` share one session.
    blocks = [_find_block_values(graph, index) for index in range(model.blocks)]
    names = [*(name for block in blocks for name in block), "probabilities"]
    values = dict(zip(names, graph.compute_values(names, inputs), strict=True))
    return BlockTrace(*(values[name][0] for name in (*blocks[block_index], "probabilities")))


def trace_without_shortcut(
    model: Classifier, image: Pixels, block_index: int, intact: BlockTrace
) -> BlockTrace:
    """Run a residual `model` again with F(x), from `intact`, in place of that block's x + F(x)."""
    graph = load_graph(model, "surgery")
    block = _find_block_values(graph, block_index)
    inputs = _create_inputs(model, image) | {block.total: intact.branch[None]}
    [output], [probabilities] = graph.compute_values([block.output, "probabilities"], inputs)
    return BlockTrace(intact.shortcut, intact.branch, intact.branch, output, probabilities)


def find_most_similar_channel(maps: Floats, image: Pixels) -> int:
    """Return the index of the map (channels, h, w) most correlated with the image's brightness."""
    stride = len(image) // maps.shape[1]
    brightness = image[::stride, ::stride].mean(2)
    covariances = (maps * (brightness - brightness.mean())).mean((1, 2))
    return int((covariances / maps.std((1, 2)).clip(1e-6)).argmax())


def _create_inputs(model: Classifier, image: Pixels) -> Arrays:
    images = validate_array(model.card.get_input("surgery", "images"), image[None])
    return {"images": images, "switches": np.ones((1, model.blocks), np.int64)}


def _find_block_values(graph: Graph, block_index: int) -> _BlockValues:
    """`surgery` computes mask * block(x) + (1 - mask) * shortcut(x), after one stem convolution."""
    branch = graph.find_nodes("Conv")[2 * block_index + 2].output
    masked_output = graph.find_descendant(branch, "Mul")
    masked_shortcut = graph.get_producer(
        graph.find_descendant(masked_output.output, "Add").inputs[1]
    )
    output = masked_output.inputs[1]
    last_node = graph.get_producer(output)  # a pre-activation block has no final ReLU
    total = last_node.inputs[0] if last_node.op_type == "Relu" else output
    return _BlockValues(masked_shortcut.inputs[1], branch, total, output)
