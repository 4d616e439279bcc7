"""`sample`: one call of step.pt2, a full forward pass, for each pixel."""

from pathlib import Path

import torch
from torch import Tensor

step = torch.export.load(Path(__file__).with_name("step.pt2")).module()


def sample(
    noise: Tensor, temperature: Tensor, label: Tensor, known: Tensor, known_rows: Tensor
) -> tuple[Tensor, Tensor]:
    """Return `images`, shaped like `known`, and `log_prob` (N,)."""
    images, log_prob = known.clone(), torch.zeros(len(known))
    height, width = known.shape[1:3]
    for index in range(height * width):
        y, x = divmod(index, width)
        pixel_noise, is_known = noise[:, y, x].reshape(len(known), -1), y < known_rows
        pixels, term = step(images, label, torch.tensor(index), pixel_noise, temperature, is_known)
        images[:, y, x] = pixels.view_as(images[:, y, x])
        log_prob += term
    return images, log_prob
