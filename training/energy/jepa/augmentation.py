"""The data augmentation that produces the two views of an image."""

import torch
import torch.nn.functional as F
from torch import Tensor


def augment_images(images: Tensor, generator: torch.Generator, strength: float) -> Tensor:
    """Apply a random affine transform, flip, gamma and brightness jitter, and cutout.

    `images` and the result are (N, size, size) on a scale of 0 to 255. `strength`, from 0 to 1,
    scales the affine transform and the cutout.
    """
    batch_size, image_size, _ = images.shape
    uniform_noise = (2 * torch.rand(9, batch_size, generator=generator) - 1).to(images.device)
    zoom, aspect, shift_x, shift_y, flip, gamma, brightness, cutout_x, cutout_y = uniform_noise

    scale_y = 1 - 0.15 * strength * (zoom + 0.7)
    scale_x = scale_y * (1 + 0.08 * strength * aspect) * flip.sign()
    zero = torch.zeros_like(zoom)
    affine = torch.stack(
        [scale_x, zero, 0.15 * strength * shift_x, zero, scale_y, 0.15 * strength * shift_y], 1
    ).view(-1, 2, 3)
    with torch.autocast(images.device.type, enabled=False):  # bfloat16 coordinates are too coarse
        grid = F.affine_grid(affine, [batch_size, 1, image_size, image_size], align_corners=False)
        warped = F.grid_sample(images[:, None] / 255, grid, align_corners=False)[:, 0]

    jittered = warped ** (0.6 * gamma).exp()[:, None, None] * (1 + 0.3 * brightness)[:, None, None]

    coordinates = torch.linspace(-1, 1, image_size, device=images.device)
    column_mask, row_mask = (
        (coordinates - center[:, None]).abs() < 0.35 * strength for center in (cutout_x, cutout_y)
    )
    return 255 * jittered.masked_fill(row_mask[:, :, None] & column_mask[:, None], 0)
