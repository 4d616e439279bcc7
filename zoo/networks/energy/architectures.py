"""Three energy functions from LeCun et al., "A Tutorial on Energy-Based Learning" (2006).

Each maps inputs `x` (N, 1) and candidate outputs `y` (N or 1, K) to non-negative energies (N, K).
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from .mlp import build_mlp

EMBEDDING_DIM = 8


class RegressionEnergy(nn.Module):
    """E(x, y) = |g(x) - y|. It has one minimum per x for any weights, so it cannot collapse."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.predictor = build_mlp(1, hidden_size, 1)

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        return (self.predictor(x) - y).abs()


class TwoTowerEnergy(nn.Module):
    """E(x, y) = ||g1(x) - g2(y)||_1. It collapses if both encoders output the same constant."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.x_encoder = build_mlp(1, hidden_size, EMBEDDING_DIM)
        self.y_encoder = build_mlp(1, hidden_size, EMBEDDING_DIM)

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        x_embedding = self.x_encoder(x.unsqueeze(2))  # (N, 1, EMBEDDING_DIM)
        y_embedding = self.y_encoder(y.unsqueeze(2))  # (N or 1, K, EMBEDDING_DIM)
        return (x_embedding - y_embedding).abs().sum(2)


class FreeFormEnergy(nn.Module):
    """E(x, y) = |g(x, y)|. It can represent any surface, including a constant one."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.mlp = build_mlp(2, hidden_size, 1)

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        pairs = torch.stack([x + 0 * y, y + 0 * x], 2)  # broadcast to (N, K, 2)
        # abs, because the gradient of softplus vanishes once the surface has collapsed.
        return self.mlp(pairs)[:, :, 0].abs()


# Constructors that take `hidden_size`. The keys are part of the model names.
ARCHITECTURES: dict[str, Callable[[int], nn.Module]] = {
    "regression": RegressionEnergy,
    "two-tower": TwoTowerEnergy,
    "free-form": FreeFormEnergy,
}
