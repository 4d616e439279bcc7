"""The codec's context model: it predicts a pixel from decoded neighbors and a histogram.

A scanned digit reuses a few of the 256 intensities, so the network also has copy logits: for the
intensities of the nearest neighbors, and for every intensity decoded so far.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...tasks.codec import IMAGE_SIZE, WAVEFRONT_SKEW
from ..layers import LayerList
from .intensities import INTENSITY_COUNT, encode_intensities
from .pixelcnn.neighborhood import sort_by_distance

CONTEXT_RADIUS = 6
# The pixels within the radius that belong to earlier wavefronts.
CONTEXT_OFFSETS = sort_by_distance(
    [
        (dy, dx)
        for dy in range(-CONTEXT_RADIUS, CONTEXT_RADIUS + 1)
        for dx in range(-CONTEXT_RADIUS, CONTEXT_RADIUS + 1)
        if dx + WAVEFRONT_SKEW * dy < 0 and dy * dy + dx * dx <= CONTEXT_RADIUS**2
    ]
)
COPY_COUNT = 8  # nearest neighbors that get a copy logit
ACTIVATION_SCALE = 128  # fixed-point activations are multiples of its reciprocal
MAX_ACTIVATION = 6.0


def build_neighbor_indices() -> Tensor:
    """Return each pixel's context indices (784, K). Index 784 is the zero padding."""
    pixel_count = IMAGE_SIZE * IMAGE_SIZE
    indices = torch.arange(pixel_count).view(IMAGE_SIZE, IMAGE_SIZE)
    padded = F.pad(indices, [CONTEXT_RADIUS] * 4, value=pixel_count)
    shifted = [
        padded[CONTEXT_RADIUS + dy :, CONTEXT_RADIUS + dx :][:IMAGE_SIZE, :IMAGE_SIZE]
        for dy, dx in CONTEXT_OFFSETS
    ]
    return torch.stack(shifted, 2).flatten(0, 1)


class ContextModel(nn.Module):
    """An MLP that can run in exact fixed-point arithmetic.

    Args:
        width: Units in each layer.
        hidden_layer_count: Number of layers between the input and output projections.

    Attributes:
        is_fixed_point: Whether activations are rounded. The export rounds the weights and sets it.
    """

    neighbor_indices: Tensor

    def __init__(self, width: int, hidden_layer_count: int) -> None:
        super().__init__()
        self.register_buffer("neighbor_indices", build_neighbor_indices())
        self.image_size, self.copy_count = IMAGE_SIZE, COPY_COUNT
        self.activation_scale, self.max_activation = ACTIVATION_SCALE, MAX_ACTIVATION
        self.is_fixed_point = False
        self.neighbor_projection = nn.Linear(2 * len(CONTEXT_OFFSETS), width)
        self.histogram_projection = nn.Linear(INTENSITY_COUNT, width, bias=False)
        self.row_embedding = nn.Embedding(IMAGE_SIZE, width)
        self.column_embedding = nn.Embedding(IMAGE_SIZE, width)
        for embedding in (self.row_embedding, self.column_embedding):
            nn.init.normal_(embedding.weight, std=0.1)
        self.hidden_layers: LayerList = nn.ModuleList(
            nn.Linear(width, width) for _ in range(hidden_layer_count)
        )
        self.logit_projection = nn.Linear(width, INTENSITY_COUNT)
        self.copy_projection = nn.Linear(width, COPY_COUNT + 2)

    def round_activation(self, x: Tensor) -> Tensor:
        """Round `x` to the fixed-point grid if `is_fixed_point`, or else return it unchanged."""
        if self.is_fixed_point:
            return (x * self.activation_scale).round() / self.activation_scale
        return x

    def apply_activation(self, x: Tensor) -> Tensor:
        """Apply ReLU6, whose upper bound keeps every later sum within the exact range."""
        return self.round_activation(F.hardtanh(x, 0.0, self.max_activation))

    def forward(self, neighbors: Tensor, counts: Tensor, pixel_indices: Tensor) -> Tensor:
        """Return logits (..., 256). The leading axes of the arguments broadcast.

        Args:
            neighbors: (..., K) int64 intensities at `CONTEXT_OFFSETS`.
            counts: (..., 256) intensity histogram of the earlier wavefronts.
            pixel_indices: (...) raster positions within the image.
        """
        rows = torch.div(pixel_indices, self.image_size, rounding_mode="trunc")
        columns = pixel_indices - self.image_size * rows
        position = self.row_embedding(rows) + self.column_embedding(columns)
        x = self.neighbor_projection(encode_intensities(neighbors, -1))
        counts = counts.clamp(max=8.0).to(x.dtype)
        is_present, frequency = counts.clamp(max=1.0), counts / 8
        x = self.apply_activation(x + self.histogram_projection(is_present) + position.to(x.dtype))
        for layer in self.hidden_layers:
            x = self.apply_activation(layer(x))
        copy_logits = self.round_activation(self.copy_projection(x))
        logits = self.round_activation(self.logit_projection(x))
        logits = logits + copy_logits[..., :1] * is_present + copy_logits[..., 1:2] * frequency
        return logits.scatter_add(-1, neighbors[..., : self.copy_count], copy_logits[..., 2:])
