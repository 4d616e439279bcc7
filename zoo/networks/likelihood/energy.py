"""An energy-based model of 2-D points: p(x) = exp(-E(x)) / Z, with Z unknown."""

from torch import Tensor, nn

from .mlp import build_mlp


class EnergyMLP(nn.Module):
    """An MLP with `width` hidden units that maps points (N, 2) to energies (N,)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = build_mlp(2, width, 1)

    def forward(self, points: Tensor) -> Tensor:
        return self.mlp(points)[:, 0]
