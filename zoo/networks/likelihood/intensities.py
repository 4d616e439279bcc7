"""The 8-bit pixel representation that the image models share."""

import torch
from torch import Tensor

INTENSITY_COUNT = 256


def encode_intensities(intensities: Tensor, dim: int) -> Tensor:
    """Concatenate two float32 features along `dim`: intensity / 128, and a foreground flag."""
    values = intensities.to(torch.float32)
    return torch.cat([values / 128, values.clamp(max=1.0)], dim)
