"""Subsampling of the pixels that a training step predicts.

Most pixels of a digit are background among background. They contribute little gradient, and cost
as much as any other pixel.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from zoo.networks.likelihood.pixelcnn.neighborhood import get_pixel_indices

FOREGROUND_PRIORITY = 1000.0
BOUNDARY_PRIORITY = 1.0  # background pixels adjacent to the foreground
BACKGROUND_PRIORITY = 0.1


def sample_pixels_by_priority(
    images: Tensor, fraction: float, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Sample a fixed `fraction` of the pixels of `images` (N, H, W), without replacement.

    This is the priority sampling of Duffield, Lund and Thorup (2007).

    Returns:
        Sorted pixel indices (M,), and weights that make the weighted sum of their losses an
        unbiased estimate of the sum over all pixels. If `fraction` is 1, the weight is a scalar 1.
    """
    if fraction == 1:
        return get_pixel_indices(images), torch.ones((), device=images.device)
    foreground = (images > 0).float()
    is_near_foreground = F.max_pool2d(foreground.unsqueeze(1), 3, 1, 1)[:, 0] > 0
    priorities = torch.where(
        foreground > 0,
        FOREGROUND_PRIORITY,
        torch.where(is_near_foreground, BOUNDARY_PRIORITY, BACKGROUND_PRIORITY),
    ).flatten()
    uniform_noise = torch.rand(len(priorities), generator=generator, device=generator.device).to(
        images.device
    )
    keys = priorities / (1 - uniform_noise)
    top_keys, top_indices = keys.topk(int(fraction * len(keys)) + 1)
    threshold, pixel_indices = top_keys[-1], top_indices[:-1].sort().values
    return pixel_indices, (threshold / priorities[pixel_indices]).clamp(min=1)
