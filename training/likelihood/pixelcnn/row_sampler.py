"""Cached sampling from a gated PixelCNN, without a full forward pass for each pixel.

The vertical stack depends on completed rows only, so it runs once for each row. Each pixel then
needs only the horizontal stack at its own position: a few small matmuls.
"""

from itertools import accumulate

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zoo.networks.likelihood.intensities import encode_intensities
from zoo.networks.likelihood.pixelcnn.gated import COLUMN_STRIDE, LEFT_COPY_OFFSETS, GatedPixelCNN
from zoo.networks.likelihood.pixelcnn.histogram import (
    compute_histogram_features,
    count_row_intensities,
)
from zoo.networks.likelihood.pixelcnn.neighborhood import create_pixel_buffer

from .outputs import SampleOutput


class RowSampler(nn.Module):
    """The `sample` entry point of a gated PixelCNN.

    Each vertical layer caches its last `dilation` input rows in a queue, oldest first. All the
    queues are concatenated in one tensor, (queue_length, N * columns, vertical_width).
    """

    # Into the queues followed by each layer's new row: drops the oldest rows and appends the new.
    queue_update_indices: Tensor
    # Into a zero-padded row: the left, center and right tap of each column.
    column_tap_indices: Tensor

    def __init__(self, network: GatedPixelCNN) -> None:
        super().__init__()
        self.network, self.left_copy_count = network, len(LEFT_COPY_OFFSETS)
        queue_ends = list(accumulate(layer.dilation for layer in network.vertical_stack))
        self.queue_length = queue_ends[-1]
        update_indices = torch.arange(self.queue_length) + 1
        for layer_index, queue_end in enumerate(queue_ends):
            update_indices[queue_end - 1] = self.queue_length + layer_index
        self.register_buffer("queue_update_indices", update_indices)
        self.column_count = network.image_size // COLUMN_STRIDE
        self.register_buffer(
            "column_tap_indices", torch.arange(self.column_count + 2).unfold(0, 3, 1).flatten()
        )

    def forward(
        self, noise: Tensor, temperature: Tensor, label: Tensor, known: Tensor, known_rows: Tensor
    ) -> SampleOutput:
        """Sample images, and return them with their log-probabilities at temperature 1.

        Args:
            noise: (N, H, W) uniform noise, one value for each pixel.
            temperature: A scalar. See `CategoricalHead.sample`.
            label: (N,) class indices, or -1 for unconditional.
            known: (N, H, W) images to complete.
            known_rows: A scalar: the number of top rows that are copied from `known`.
        """
        batch_size, image_size = noise.size(0), noise.size(1)
        position_embedding = self.network.get_position_embedding(label)
        # Input features of the last `context_rows` rows.
        features = noise.new_zeros([batch_size, 2, self.network.context_rows, image_size])
        queues = noise.new_zeros(
            [self.queue_length, batch_size * self.column_count, self.network.vertical_width]
        )
        counts, log_prob = noise.new_zeros([batch_size, 1, 256]), noise.new_zeros([batch_size, 1])
        images = known.long()
        image_offsets = image_size * image_size * torch.arange(batch_size, device=noise.device)
        top_row_indices = image_offsets + torch.arange(image_size, device=noise.device).unsqueeze(1)
        for y in range(image_size):
            embedded = self.network.stem(features) + position_embedding[:, :, y : y + 1]
            vertical_hidden, queues = self.run_vertical_step(embedded, queues, label)
            histogram = compute_histogram_features(counts)
            neighbors = self.network.copy_neighborhood(
                create_pixel_buffer(images), top_row_indices.reshape(-1) + y * image_size
            )
            context = self.network.compute_vertical_context(features, vertical_hidden, histogram)
            row, log_prob = self.sample_row(
                context[:, 0].transpose(0, 1),
                neighbors[:, self.left_copy_count :].reshape(image_size, batch_size, -1, 1),
                histogram[:, 0],
                noise[:, y].t().unsqueeze(2),
                temperature,
                torch.where(known_rows > y, images[:, y], -1).t().unsqueeze(2),
                log_prob,
            )
            images = torch.cat([images[:, :y], row, images[:, y + 1 :]], 1)
            features = torch.cat([features[:, :, 1:], encode_intensities(row.unsqueeze(1), 1)], 2)
            counts = counts + count_row_intensities(row)
        return SampleOutput(images.to(torch.uint8), log_prob[:, 0])

    def run_vertical_step(
        self, embedded: Tensor, queues: Tensor, labels: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Run the vertical stack on one row, `embedded` (N, vertical_width, 1, columns).

        Returns:
            The stack's output, shaped like `embedded`, and the updated `queues`.
        """
        batch_size, width = labels.size(0), self.network.vertical_width
        hidden = embedded.permute(0, 2, 3, 1).reshape(-1, width)
        labels = labels.unsqueeze(1).expand(batch_size, self.column_count).reshape(-1)
        cached_rows = [queues]
        queue_start = 0
        for layer in self.network.vertical_stack:
            cached_rows += [hidden.unsqueeze(0)]
            row_pair = torch.cat([queues[queue_start], hidden], 1)
            padded = F.pad(row_pair.view(batch_size, self.column_count, 2 * width), (0, 0, 1, 1))
            taps = padded.index_select(1, self.column_tap_indices).view(-1, 6 * width)
            hidden = layer.forward_row(taps, hidden, labels)
            queue_start += layer.dilation
        output = hidden.view(batch_size, 1, self.column_count, width).permute(0, 3, 1, 2)
        return output, torch.cat(cached_rows).index_select(0, self.queue_update_indices)

    def sample_row(
        self,
        vertical_context: Tensor,
        above_neighbors: Tensor,
        histogram: Tensor,
        uniform_noise: Tensor,
        temperature: Tensor,
        known_pixels: Tensor,
        log_prob: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """Sample one row from left to right.

        Args:
            vertical_context: (W, N, horizontal_width) input from the rows above.
            above_neighbors: (W, N, K, 1) intensities above each pixel that it can copy.
            histogram: (N, 256) histogram features of the rows above.
            uniform_noise: (W, N, 1).
            temperature: A scalar.
            known_pixels: (W, N, 1) intensities to keep, or -1 to sample.
            log_prob: (N, 1) log-probability of the rows above.

        Returns:
            The row (N, 1, W), and `log_prob` with the row's log-probability added.
        """
        left_pixels = torch.zeros_like(known_pixels[:, :, 0].t())  # (N, W), most recent first
        is_unknown = known_pixels < 0
        for x in range(vertical_context.size(0)):  # ONNX export would unroll a constant bound
            left_context = self.network.left_projection(encode_intensities(left_pixels, 1))
            hidden = self.network.horizontal_stack(vertical_context[x] + left_context)
            left_neighbors = left_pixels[..., : self.left_copy_count].unsqueeze(2)
            neighbors = torch.cat([left_neighbors, above_neighbors[x]], 1)
            logits = self.network.head(hidden, neighbors, histogram)
            sampled = self.network.head.sample(logits, uniform_noise[x], temperature)
            pixel = torch.where(is_unknown[x], sampled, known_pixels[x])
            log_prob = log_prob + self.network.head.log_prob(logits, pixel)
            left_pixels = torch.cat([pixel, left_pixels[..., :-1]], 1)
        return left_pixels.flip(1).unsqueeze(1), log_prob
