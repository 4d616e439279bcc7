"""Causal intensity histograms. A scanned digit reuses a few intensities, so they predict well."""

import torch
from torch import Tensor


def count_row_intensities(images: Tensor) -> Tensor:
    """Return the float32 histogram (N, H, 256) of each row of `images` (N, H, W)."""
    ones = torch.ones_like(images, dtype=torch.float32)
    return ones.new_zeros([images.size(0), images.size(1), 256]).scatter_add(2, images.long(), ones)


def compute_histogram_features(counts: Tensor) -> Tensor:
    """Compress `counts` elementwise: 0 for an unused intensity, else 1 + 0.3 log(count)."""
    return counts.clamp(max=1.0) + 0.3 * counts.clamp(min=1.0).log()


def compute_causal_histograms(images: Tensor) -> Tensor:
    """Return histogram features (N, H, 256) of the rows above each row of `images` (N, H, W)."""
    row_counts = count_row_intensities(images)
    return compute_histogram_features(row_counts.cumsum(1) - row_counts)


def gather_row_histograms(histograms: Tensor, pixel_indices: Tensor) -> Tensor:
    """Select from `histograms` (N, H, 256) the row (M, 256) of each pixel of square images."""
    row_indices = torch.div(pixel_indices, histograms.size(1), rounding_mode="trunc")
    return histograms.view(-1, 256).index_select(0, row_indices)
