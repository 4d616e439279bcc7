"""Causal masks, and indexing of the pixels that precede a predicted pixel."""

from typing import Literal

import torch
from torch import Tensor, nn

type Offsets = list[tuple[int, int]]
"""(dy, dx) positions relative to the predicted pixel."""


def get_mask_offsets(mask_type: Literal["A", "B"], kernel_size: int) -> Offsets:
    """Return the unmasked taps of a square kernel, in raster order.

    Mask A keeps the taps that precede the center. Mask B also keeps the center.
    """
    axis = range(-(kernel_size // 2), kernel_size // 2 + 1)
    preceding = [(dy, dx) for dy in axis for dx in axis if (dy, dx) < (0, 0)]
    return [*preceding, (0, 0)] if mask_type == "B" else preceding


def sort_by_distance(offsets: Offsets) -> Offsets:
    """Sort `offsets` by Euclidean distance from the center, nearest first. The sort is stable."""
    return sorted(offsets, key=lambda offset: offset[0] ** 2 + offset[1] ** 2)


def get_pixel_indices(images: Tensor) -> Tensor:
    """Return the (N * H * W,) indices of all pixels of `images` (N, H, W[, C])."""
    return torch.arange(images.size(0) * images.size(1) * images.size(2), device=images.device)


def gather_pixels(images: Tensor, pixel_indices: Tensor) -> Tensor:
    """Return the int64 intensities (M, C) of `images` (N, H, W[, C]) at `pixel_indices` (M,)."""
    pixel_count = images.size(0) * images.size(1) * images.size(2)
    return images.reshape(pixel_count, -1).long().index_select(0, pixel_indices)


def create_pixel_buffer(images: Tensor) -> Tensor:
    """Flatten `images` (N, H, W[, C]) to int64 (N, H * W + 1, C).

    The last pixel of each image is zero. Taps outside the image read it as padding.
    """
    pixels = images.reshape(images.size(0), images.size(1) * images.size(2), -1).long()
    return torch.cat([pixels, torch.zeros_like(pixels[:, :1])], 1)


class CausalNeighborhood(nn.Module):
    """Gathers the pixels at fixed offsets from each predicted pixel.

    Args:
        offsets: The K taps. All must precede (0, 0) in raster order.
        image_size: Height and width of the images, in pixels.
        replicate_edge: Whether taps outside the image read the nearest preceding pixel, not zero.
    """

    tap_indices: Tensor  # (H * W, K): indices into one image's pixel buffer

    def __init__(self, offsets: Offsets, image_size: int, replicate_edge: bool = False) -> None:
        super().__init__()
        self.pixel_count = image_size * image_size
        center = torch.arange(self.pixel_count).unsqueeze(1)
        dy, dx = torch.tensor(offsets).T
        y, x = center // image_size + dy, center % image_size + dx
        taps = y.clamp(min=0) * image_size + x.clamp(0, image_size - 1)
        if replicate_edge:
            # Clamping can move a tap onto or after the center, which would break causality.
            fallback = torch.where(center % image_size > 0, center - 1, center - image_size)
            taps = torch.where(taps < center, taps, fallback)
        else:
            taps = torch.where((y >= 0) & (x >= 0) & (x < image_size), taps, -1)
        padding_index = self.pixel_count
        self.register_buffer(
            "tap_indices", torch.where(taps < 0, padding_index, taps), persistent=False
        )

    def forward(self, pixel_buffer: Tensor, pixel_indices: Tensor) -> Tensor:
        """Return the neighbors (M, K, C) of `pixel_indices` (M,), from `create_pixel_buffer`."""
        image_indices = torch.div(pixel_indices, self.pixel_count, rounding_mode="trunc")
        taps = self.tap_indices.index_select(0, pixel_indices - image_indices * self.pixel_count)
        taps = taps + (image_indices * (self.pixel_count + 1)).unsqueeze(1)
        neighbors = pixel_buffer.view(-1, pixel_buffer.size(2)).index_select(0, taps.view(-1))
        return neighbors.view(-1, self.tap_indices.size(1), pixel_buffer.size(2))
