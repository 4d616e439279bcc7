"""`gibbs`: one call of step.pt2 for each step of the chain."""

from pathlib import Path

import torch
from torch import Tensor

start = torch.export.load(Path(__file__).with_name("start.pt2")).module()
step = torch.export.load(Path(__file__).with_name("step.pt2")).module()


def gibbs(images: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """Return `chances` (N, T + 1, 28, 28) and `free_energy` (N, T + 1)."""
    visible, free_energy = start(images)
    frames, free_energies = [visible], [free_energy]
    for step_noise in noise.unbind(1):
        visible, probabilities, free_energy = step(visible, step_noise)
        frames.append(probabilities)
        free_energies.append(free_energy)
    return torch.stack(frames, 1).unflatten(2, images.shape[1:]), torch.stack(free_energies, 1)
