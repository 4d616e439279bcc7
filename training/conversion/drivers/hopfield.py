"""`recall`: one call of step.pt2 for each frame."""

from pathlib import Path

import torch
from torch import Tensor

step = torch.export.load(Path(__file__).with_name("step.pt2")).module()


def recall(cue: Tensor, extra: Tensor, order: Tensor) -> tuple[Tensor, Tensor]:
    """Return `states` (N, T + 1, D) and `energies` (N, T + 1)."""
    states, energies = step(cue, extra, order[:, :1])
    for frame in range(1, order.size(1)):
        next_states, next_energies = step(states[:, -1], extra, order[:, frame : frame + 1])
        states = torch.cat([states, next_states[:, 1:]], 1)
        energies = torch.cat([energies, next_energies[:, 1:]], 1)
    return states, energies
