"""A gated PixelCNN, after van den Oord et al., "Conditional Image Generation with PixelCNN
Decoders" (2016). The vertical stack reads the rows above, and the horizontal stack the pixels to
the left, so there is no blind spot.

The vertical stack is the deep one, because a sampler runs it only once for each row.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...layers import LayerList
from ..intensities import INTENSITY_COUNT, encode_intensities
from .categorical import CategoricalHead
from .histogram import compute_causal_histograms, count_row_intensities, gather_row_histograms
from .neighborhood import CausalNeighborhood, create_pixel_buffer, get_pixel_indices

CONTEXT_ROWS = 3  # kernel height of the convolutions that read the image
COLUMN_STRIDE = 4  # adjacent pixels of a row that share one column of the vertical stack
# Neighbors whose intensity the head can copy.
LEFT_COPY_OFFSETS = [(0, -dx) for dx in range(1, 5)]
ABOVE_COPY_OFFSETS = [(-1, 0), (-1, -1), (-1, 1), (-2, 0), (-1, -2), (-1, 2)]


def apply_gate(x: Tensor, width: int) -> Tensor:
    """Return tanh(a) * sigmoid(b), where a and b are the `width`-channel halves of axis 1."""
    value, gate = x.split([width, width], 1)
    return value.tanh() * gate.sigmoid()


class VerticalLayer(nn.Module):
    """A gated residual 2 x 3 convolution over the current row and the row `dilation` above it."""

    def __init__(self, width: int, dilation: int, class_count: int) -> None:
        super().__init__()
        self.width, self.dilation = width, dilation
        self.conv = nn.Conv2d(width, 2 * width, (2, 3), dilation=(dilation, 1), padding=(0, 1))
        self.label_embedding = nn.Embedding(class_count + 1, 2 * width)
        nn.init.zeros_(self.label_embedding.weight)

    def forward(self, x: Tensor, labels: Tensor) -> Tensor:
        """Map `x` (N, width, H, columns) to the same shape, conditioned on `labels` (N,)."""
        branch = self.conv(F.pad(x, (0, 0, self.dilation, 0)))
        label_bias = self.label_embedding(labels + 1).to(branch.dtype)[:, :, None, None]
        return x + apply_gate(branch + label_bias, self.width)

    def forward_row(self, taps: Tensor, x: Tensor, labels: Tensor) -> Tensor:
        """Compute `forward` for one row, as one matmul. R is N * columns.

        Args:
            taps: (R, 6 * width) inputs of the kernel, in column-major order.
            x: (R, width) input at the current row.
            labels: (R,) class labels.
        """
        kernel = self.conv.weight.permute(0, 3, 2, 1).reshape(2 * self.width, 6 * self.width)
        branch = F.linear(taps, kernel, self.conv.bias)
        return x + apply_gate(branch + self.label_embedding(labels + 1), self.width)


class HorizontalLayer(nn.Module):
    """A gated residual MLP layer on hidden states (M, width)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.up_projection = nn.Linear(width, 2 * width)
        self.down_projection = nn.Linear(width, width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        gated = apply_gate(self.up_projection(x), self.width)
        return torch.addmm(x, gated, self.down_projection.weight.t())


class GatedPixelCNN(nn.Module):
    """A class-conditional PixelCNN for square grayscale images. Label -1 means unconditional.

    Args:
        image_size: Height and width in pixels, a multiple of `COLUMN_STRIDE`.
        class_count: Number of classes.
        vertical_width: Channels of the vertical stack.
        vertical_depth: LayerList of the vertical stack.
        horizontal_width: Channels of the horizontal stack.
        horizontal_depth: LayerList of the horizontal stack.
    """

    def __init__(
        self,
        image_size: int,
        class_count: int,
        vertical_width: int,
        vertical_depth: int,
        horizontal_width: int,
        horizontal_depth: int,
    ) -> None:
        super().__init__()
        self.image_size, self.context_rows = image_size, CONTEXT_ROWS
        self.vertical_width, self.horizontal_width = vertical_width, horizontal_width
        self.stem = nn.Conv2d(
            2,
            vertical_width,
            kernel_size=(CONTEXT_ROWS, 2 * COLUMN_STRIDE),
            stride=(1, COLUMN_STRIDE),
            padding=(0, COLUMN_STRIDE // 2),
        )
        position_count = image_size * image_size // COLUMN_STRIDE
        self.position_embedding = nn.Embedding(class_count + 1, position_count * vertical_width)
        nn.init.zeros_(self.position_embedding.weight)
        self.vertical_stack: LayerList = nn.ModuleList(
            VerticalLayer(vertical_width, 2 ** (index % 4), class_count)
            for index in range(vertical_depth)
        )
        self.vertical_projection = nn.Linear(
            vertical_width, COLUMN_STRIDE * horizontal_width, bias=False
        )
        self.local_conv = nn.Conv2d(
            2, horizontal_width, (CONTEXT_ROWS, 9), padding=(0, 4), bias=False
        )
        self.histogram_projection = nn.Linear(INTENSITY_COUNT, horizontal_width, bias=False)
        self.left_projection = nn.Linear(2 * image_size, horizontal_width)
        self.horizontal_stack = nn.Sequential(
            *(HorizontalLayer(horizontal_width) for _ in range(horizontal_depth))
        )
        copy_offsets = LEFT_COPY_OFFSETS + ABOVE_COPY_OFFSETS
        self.head = CategoricalHead(horizontal_width, len(copy_offsets))
        left_offsets = [(0, -dx) for dx in range(1, image_size + 1)]
        self.left_neighborhood = CausalNeighborhood(left_offsets, image_size)
        self.copy_neighborhood = CausalNeighborhood(copy_offsets, image_size)

    def get_position_embedding(self, labels: Tensor) -> Tensor:
        """Return the class-specific embedding (N, vertical_width, H, columns) of each position."""
        return (
            self.position_embedding(labels + 1)
            .view(labels.size(0), self.image_size, -1, self.vertical_width)
            .permute(0, 3, 1, 2)
        )

    def run_vertical_stack(self, images: Tensor, labels: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Run the vertical stack on `images` (N, H, W).

        Returns:
            The features (N, 2, H + CONTEXT_ROWS - 1, W) of the shifted images, and the hidden
            state (N, vertical_width, H, columns) after the stem and after each layer.
        """
        # Shifting the image down once makes the stack causal: output row y reads rows < y only.
        shifted = F.pad(images[:, :-1].to(torch.float32), (0, 0, self.context_rows, 0))
        features = encode_intensities(shifted.unsqueeze(3), 3).permute(0, 3, 1, 2)
        embedded = self.stem(features)
        hidden_states = [embedded + self.get_position_embedding(labels).to(embedded.dtype)]
        for layer in self.vertical_stack:
            hidden_states += [layer(hidden_states[-1], labels)]
        return features, hidden_states

    def compute_vertical_context(
        self, features: Tensor, vertical_hidden: Tensor, histograms: Tensor
    ) -> Tensor:
        """Return the horizontal stack's input (N, H, W, horizontal_width) from the rows above.

        `features` and `vertical_hidden` come from `run_vertical_stack`, and `histograms` from
        `compute_causal_histograms`.
        """
        local = self.local_conv(features).permute(0, 2, 3, 1)
        upsampled = self.vertical_projection(vertical_hidden.permute(0, 2, 3, 1)).reshape_as(local)
        return local + upsampled + self.histogram_projection(histograms).unsqueeze(2)

    def compute_left_context(self, pixel_buffer: Tensor, pixel_indices: Tensor) -> Tensor:
        """Return the horizontal stack's input (M, horizontal_width) from the pixels to the left."""
        neighbors = self.left_neighborhood(pixel_buffer, pixel_indices)
        return self.left_projection(self.head.encode_neighbors(neighbors))

    def forward(self, images: Tensor, labels: Tensor, pixel_indices: Tensor) -> Tensor:
        """Return the logits (M, 256) of M pixels, each given the pixels before it.

        Args:
            images: (N, H, W) intensities.
            labels: (N,) class indices, or -1 for unconditional.
            pixel_indices: (M,) pixels to predict.
        """
        features, hidden_states = self.run_vertical_stack(images, labels)
        pixel_buffer, histograms = create_pixel_buffer(images), compute_causal_histograms(images)
        context = self.compute_vertical_context(features, hidden_states[-1], histograms)
        context = context.reshape(-1, self.horizontal_width).index_select(0, pixel_indices)
        context = context + self.compute_left_context(pixel_buffer, pixel_indices)
        return self.head(
            self.horizontal_stack(context),
            self.copy_neighborhood(pixel_buffer, pixel_indices),
            gather_row_histograms(histograms, pixel_indices),
        )

    def forward_intermediates(self, images: Tensor, labels: Tensor) -> list[Tensor]:
        """Return the horizontal stack's input (N * H * W, horizontal_width) at each vertical depth.

        The histograms are left out, so the result shows the convolutions' receptive field.
        """
        features, hidden_states = self.run_vertical_stack(images, labels)
        left = self.compute_left_context(create_pixel_buffer(images), get_pixel_indices(images))
        empty_histograms = torch.zeros_like(count_row_intensities(images))
        return [
            self.compute_vertical_context(features, hidden, empty_histograms).flatten(0, 2) + left
            for hidden in hidden_states
        ]
