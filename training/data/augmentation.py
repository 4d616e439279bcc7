"""Batched image augmentation."""

import torch
from torch import Tensor


def random_crop_and_flip(
    images: Tensor, crop_size: int, padding: int, generator: torch.Generator, flip: bool = True
) -> Tensor:
    """Take a random crop of each image, with one gather for the whole batch.

    Args:
        images: Square images (N, H, W, ...).
        crop_size: The height and width of a crop, in pixels.
        padding: The reflection padding on each side, in pixels.
        generator: The indices are computed on its device.
        flip: Whether to flip each crop horizontally with probability 0.5.

    Returns:
        The crops (N, crop_size, crop_size, ...).
    """
    batch_size, image_size = images.shape[:2]
    max_offset = image_size - crop_size + padding
    device = generator.device
    offsets = torch.randint(
        -padding, max_offset + 1, (2, batch_size, 1), generator=generator, device=device
    )
    positions = (offsets + torch.arange(crop_size, device=device)).abs()
    rows, columns = torch.minimum(positions, 2 * (image_size - 1) - positions)
    is_flipped = torch.rand(batch_size, 1, generator=generator, device=device) < 0.5 * flip
    columns = torch.where(is_flipped, columns.flip(1), columns)
    row_indices = (
        torch.arange(batch_size, device=device).view(-1, 1, 1) * image_size + rows[:, :, None]
    )
    pixel_indices = row_indices * image_size + columns[:, None]
    pixels = images.flatten(0, 2).index_select(0, pixel_indices.flatten().to(images.device))
    return pixels.view(batch_size, crop_size, crop_size, *images.shape[3:])
