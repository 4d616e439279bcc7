"""Autoencoders of 2-D points, with three ways to constrain the latent code."""

import torch
from torch import Tensor, nn

from ..layers import LayerList
from .mlp import build_mlp

SPARSE_LATENT_DIM = 8


def center_points(x: Tensor, y: Tensor) -> Tensor:
    """Stack `x` in [-1, 1] and `y` in [0, 1], both (N,), as points (N, 2) around the origin."""
    return torch.stack([x, y - 0.5], 1)


class Bottleneck(nn.Module):
    """Limit the latent code to `capacity` dimensions."""

    def __init__(self, capacity: int) -> None:
        super().__init__()
        self.latent_dim = capacity

    def forward(self, latent: Tensor) -> Tensor:
        return latent


class TopKSparsity(nn.Module):
    """Keep the `capacity` largest units of each latent code, and set the others to zero."""

    def __init__(self, capacity: int) -> None:
        super().__init__()
        self.latent_dim = SPARSE_LATENT_DIM
        self.k = capacity

    def forward(self, latent: Tensor) -> Tensor:
        threshold = latent.topk(self.k, 1)[0][:, -1:]
        return latent * (latent >= threshold).to(latent.dtype)


class VectorQuantizer(nn.Module):
    """Replace each latent code by the nearest of `capacity` learned codebook vectors."""

    def __init__(self, capacity: int) -> None:
        super().__init__()
        self.latent_dim = 2
        self.codebook = nn.Parameter(2 * torch.rand(capacity, self.latent_dim) - 1)

    def forward(self, latent: Tensor) -> Tensor:
        squared_distances = ((latent.unsqueeze(1) - self.codebook) ** 2).sum(2)
        return self.codebook.index_select(0, squared_distances.argmin(1))


type LatentConstraint = Bottleneck | TopKSparsity | VectorQuantizer


class ResidualMLP(nn.Module):
    """An orthogonally initialized linear map plus a zero-initialized nonlinear branch."""

    def __init__(self, in_features: int, hidden_size: int, out_features: int) -> None:
        super().__init__()
        self.linear = nn.Linear(in_features, out_features)
        self.nonlinear = build_mlp(in_features, hidden_size, out_features)
        nn.init.orthogonal_(self.linear.weight)
        for parameter in self.nonlinear[-1].parameters():
            nn.init.zeros_(parameter)

    def forward(self, x: Tensor) -> Tensor:
        return self.linear(x) + 0.3 * self.nonlinear(x)


class Autoencoder(nn.Module):
    """An autoencoder whose energy is its reconstruction error."""

    def __init__(self, constraint: LatentConstraint, hidden_size: int) -> None:
        super().__init__()
        self.encoder = ResidualMLP(2, hidden_size, constraint.latent_dim)
        self.constraint = constraint
        self.decoder = ResidualMLP(constraint.latent_dim, hidden_size, 2)
        self.decoder.linear.weight.data.copy_(self.encoder.linear.weight.T)

    def forward(self, points: Tensor) -> Tensor:
        """Return the squared reconstruction error (N,) of `points` (N, 2)."""
        reconstruction = self.decoder(self.constraint(self.encoder(points)))
        return ((reconstruction - points) ** 2).sum(1)


class CapacitySweep(nn.Module):
    """Independent autoencoders that differ only in their latent capacity."""

    def __init__(self, autoencoders: list[Autoencoder]) -> None:
        super().__init__()
        self.autoencoders: LayerList = nn.ModuleList(autoencoders)

    def forward(self, points: Tensor) -> Tensor:
        """Return the squared reconstruction errors (N, autoencoders) of `points` (N, 2)."""
        return torch.stack([autoencoder(points) for autoencoder in self.autoencoders], 1)
