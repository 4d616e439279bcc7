"""An energy with a discrete latent variable z, which selects one of several valid outputs."""

import math

import torch
from torch import Tensor, nn

from .mlp import build_mlp


class LatentEnergy(nn.Module):
    """E(x, y, z) = ((g_z(x) - y) / scale)^2, with one prediction g_z per value of z.

    Args:
        hidden_size: Width of the MLP g.
        latent_count: Number of values that z can take.
        scale: Prediction error, in units of y, at which the energy is 1.
    """

    def __init__(self, hidden_size: int, latent_count: int, scale: float) -> None:
        super().__init__()
        self.predictor = build_mlp(1, hidden_size, latent_count)
        self.scale = scale
        self.log_latent_count = math.log(latent_count)
        # Distinct constant predictions at initialization keep each z on one branch of the data.
        with torch.no_grad():
            self.predictor[-1].get_parameter("weight").zero_()
            self.predictor[-1].get_parameter("bias").copy_(torch.linspace(0, 1, latent_count))

    def forward(self, x: Tensor, y: Tensor, beta: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Evaluate the points `x`, `y` (N,) at the scalar inverse temperature `beta`.

        Returns the energies (N, latent_count), their minimum over z (N,), and the free energy
        -log(mean_z exp(-beta * E)) / beta (N,).
        """
        energies = ((self.predictor(x.unsqueeze(1)) - y.unsqueeze(1)) / self.scale) ** 2
        minimum = energies.min(1)[0]
        log_sum = (-beta * (energies - minimum.unsqueeze(1))).exp().sum(1).log()
        return energies, minimum, minimum + (self.log_latent_count - log_sum) / beta
