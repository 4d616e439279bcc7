"""A restricted Boltzmann machine with binary units."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def binarize_images(images: Tensor) -> Tensor:
    """Threshold `images` (N, height, width), from 0 to 255, to visible units (N, V) of 0 and 1."""
    return (images.flatten(1).to(torch.float32) > 127).to(torch.float32)


class RBM(nn.Module):
    """E(v, h) = -a^T v - b^T h - h^T W v, over V visible and H hidden units."""

    def __init__(self, visible_size: int, hidden_size: int) -> None:
        super().__init__()
        self.hidden_size = hidden_size
        self.visible_to_hidden = nn.Linear(visible_size, hidden_size)  # W and b
        # a. It starts negative because most pixels of a digit are 0.
        self.visible_bias = nn.Parameter(torch.full((visible_size,), -2.0))

    def forward(self, visible: Tensor) -> Tensor:
        """Return the free energy -log sum_h exp(-E(v, h)) (N,) of `visible` (N, V)."""
        visible_term = (visible * self.visible_bias).sum(1)
        return -visible_term - F.softplus(self.visible_to_hidden(visible)).sum(1)

    def run_gibbs_step(self, visible: Tensor, uniform_noise: Tensor) -> tuple[Tensor, Tensor]:
        """Sample h ~ p(h | v), then v ~ p(v | h), using `uniform_noise` (N, H + V) in [0, 1].

        Returns the new visible units (N, V) and the probabilities they were sampled with.
        """
        hidden_probabilities = self.visible_to_hidden(visible).sigmoid()
        hidden = (uniform_noise[:, : self.hidden_size] < hidden_probabilities).to(visible.dtype)
        probabilities = (hidden @ self.visible_to_hidden.weight + self.visible_bias).sigmoid()
        sample = (uniform_noise[:, self.hidden_size :] < probabilities).to(visible.dtype)
        return sample, probabilities
