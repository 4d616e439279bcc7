"""`predict`: selects the pixels of a wavefront, whose number varies, for step.pt2."""

from pathlib import Path

import torch
from torch import Tensor

step = torch.export.load(Path(__file__).with_name("step.pt2")).module()


def predict(images: Tensor, front: Tensor) -> tuple[Tensor]:
    """Return `counts` (N, K, 256) for the K pixels where x + 3y = `front`."""
    height, width = images.shape[1:]
    wavefronts = torch.arange(width) + 3 * torch.arange(height)[:, None]
    return step(images, front, (wavefronts.flatten() == front).nonzero()[:, 0])
