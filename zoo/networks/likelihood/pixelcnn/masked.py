"""The original PixelCNN: van den Oord et al., "Pixel Recurrent Neural Networks" (2016).

Mask A excludes a pixel from its own prediction. Later layers use mask B, which keeps the center,
because the center's features then depend on preceding pixels only. The receptive field of the
stacked masks excludes pixels that are above and far to the right: the blind spot.
"""

from itertools import accumulate

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...layers import LayerList
from .categorical import CategoricalHead
from .logistic_mixture import LogisticMixtureHead
from .neighborhood import (
    CausalNeighborhood,
    create_pixel_buffer,
    get_mask_offsets,
    get_pixel_indices,
    sort_by_distance,
)

MASK_A = sort_by_distance(get_mask_offsets("A", 5))
MASK_B = get_mask_offsets("B", 3)


class MaskedBlock(nn.Module):
    """A residual bottleneck around a 3 x 3 convolution with mask B, on (N, H, W, width)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.down_projection = nn.Linear(width, width // 2)
        # Stores the unmasked taps only, so that a sampler can apply it to gathered taps.
        self.masked_conv = nn.Linear(len(MASK_B) * (width // 2), width // 2)
        self.up_projection = nn.Linear(width // 2, width, bias=False)
        nn.init.zeros_(self.up_projection.weight)

    def build_kernel(self) -> Tensor:
        """Return the masked kernel as (out, in, 2, 3), without its last row, which is all zero."""
        channels = self.up_projection.in_features
        taps = F.pad(self.masked_conv.weight, (0, channels))  # zeros for the tap to the right
        return taps.view(channels, 2, 3, channels).permute(0, 3, 1, 2)

    def forward(self, x: Tensor) -> Tensor:
        branch = self.down_projection(x).relu().permute(0, 3, 1, 2)
        branch = F.conv2d(branch, self.build_kernel(), self.masked_conv.bias, padding=(1, 1))
        return x + self.up_projection(branch[:, :, :-1].permute(0, 2, 3, 1).relu())


class MaskedPixelCNN(nn.Module):
    """An unconditional PixelCNN for square images.

    Args:
        image_shape: (H, W) for grayscale images, or (H, W, 3) for RGB.
        width: Channels of the residual stream.
        block_count: Number of residual blocks.
        component_count: Logistic components of an RGB pixel. Grayscale pixels use a softmax.
    """

    def __init__(
        self, image_shape: tuple[int, ...], width: int, block_count: int, component_count: int
    ) -> None:
        super().__init__()
        is_rgb = len(image_shape) == 3
        self.image_size, self.width = image_shape[0], width
        self.neighborhood = CausalNeighborhood(MASK_A, self.image_size, replicate_edge=is_rgb)
        self.head = (
            LogisticMixtureHead(width, component_count)
            if is_rgb
            else CategoricalHead(width, len(MASK_A))
        )
        features = self.head.encode_neighbors(torch.zeros(1, len(MASK_A), self.head.channel_count))
        self.input_projection = nn.Linear(features.shape[1], width)
        self.row_embedding = nn.Parameter(torch.zeros(self.image_size, width))
        self.column_embedding = nn.Parameter(torch.zeros(self.image_size, width))
        self.blocks: LayerList = nn.Sequential(*(MaskedBlock(width) for _ in range(block_count)))
        self.output_projection = nn.Linear(width, width)

    def get_position_embedding(self) -> Tensor:
        """Return the learned embedding (H, W, width) of each position."""
        return self.row_embedding.unsqueeze(1) + self.column_embedding

    def embed_neighbors(self, neighbors: Tensor) -> Tensor:
        """Apply the mask A layer to all pixels' `neighbors`, and return (N, H, W, width)."""
        hidden = self.input_projection(self.head.encode_neighbors(neighbors))
        hidden = hidden.view(-1, self.image_size, self.image_size, self.width)
        return hidden + self.get_position_embedding().to(hidden.dtype)

    def forward_head(self, hidden: Tensor, neighbors: Tensor) -> Tensor:
        """Return the head's distribution parameters for the last block's output (M, width)."""
        return self.head(hidden + self.output_projection(hidden.relu()).relu(), neighbors, None)

    def forward(self, images: Tensor, labels: Tensor, pixel_indices: Tensor) -> Tensor:
        """Return the distribution parameters of M pixels, each given the pixels before it.

        Args:
            images: (N, H, W[, 3]) intensities.
            labels: Unused. All PixelCNNs have the same signature.
            pixel_indices: (M,) pixels to predict.
        """
        neighbors = self.neighborhood(create_pixel_buffer(images), get_pixel_indices(images))
        hidden = self.blocks(self.embed_neighbors(neighbors)).view(-1, self.width)
        return self.forward_head(
            hidden.index_select(0, pixel_indices), neighbors.index_select(0, pixel_indices)
        )

    def forward_intermediates(self, images: Tensor, labels: Tensor) -> list[Tensor]:
        """Return the hidden state (N, H, W, width) after the mask A layer and after each block."""
        neighbors = self.neighborhood(create_pixel_buffer(images), get_pixel_indices(images))
        embedded = self.embed_neighbors(neighbors)
        return list(accumulate(self.blocks, lambda hidden, block: block(hidden), initial=embedded))
