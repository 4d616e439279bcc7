"""Spline flows on vectors, with three ways to make the Jacobian triangular.

Coupling: Dinh et al. 2016. Masked autoregressive flow (MAF): Papamakarios et al. 2017. Inverse
autoregressive flow (IAF): Kingma et al. 2016.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...layers import LayerList
from ..gaussian import compute_gaussian_log_prob
from .spline import SPLINE_PARAMETER_COUNT, RationalQuadraticSpline

FLOW_KINDS = ("coupling", "MAF", "IAF")


class MaskedLinear(nn.Module):
    """A linear layer with only the connections where `mask` (outputs, inputs) is true."""

    mask: Tensor

    def __init__(self, mask: Tensor) -> None:
        super().__init__()
        self.linear = nn.Linear(mask.shape[1], mask.shape[0])
        self.register_buffer("mask", mask.float())

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, self.linear.weight * self.mask, self.linear.bias)


def build_conditioner(
    input_layer: nn.Module, hidden_layer: nn.Module, output_layer: nn.Module
) -> nn.Sequential:
    """Build a ReLU MLP. `output_layer` is zeroed, so that the spline starts as the identity."""
    for parameter in output_layer.parameters():
        nn.init.zeros_(parameter)
    return nn.Sequential(input_layer, nn.ReLU(), hidden_layer, nn.ReLU(), output_layer)


class SplineCoupling(nn.Module):
    """The identity half parameterizes a spline on the transformed half: one pass in each direction.

    Args:
        dim: Number of coordinates, which must be even.
        width: Hidden units of the conditioner.
        is_reversed: Whether the identity half is the second half, not the first.
    """

    def __init__(self, dim: int, width: int, is_reversed: bool) -> None:
        super().__init__()
        self.half_dim, self.is_reversed = dim // 2, is_reversed
        self.spline = RationalQuadraticSpline()
        self.conditioner = build_conditioner(
            nn.Linear(self.half_dim, width),
            nn.Linear(width, width),
            nn.Linear(width, self.half_dim * SPLINE_PARAMETER_COUNT),
        )

    def forward(self, x: Tensor, inverse: bool) -> tuple[Tensor, Tensor]:
        """Return the layer's or its inverse's output (N, dim) and log-determinant (N,)."""
        identity, transformed = x.split([self.half_dim, self.half_dim], 1)
        if self.is_reversed:
            identity, transformed = transformed, identity
        transformed, log_det = self.spline(transformed, self.conditioner(identity), inverse)
        halves = [transformed, identity] if self.is_reversed else [identity, transformed]
        return torch.cat(halves, 1), log_det


class AutoregressiveSpline(nn.Module):
    """Each coordinate's spline depends on the preceding coordinates.

    One direction takes one conditioner pass. The other solves for one coordinate at a time, and
    takes `dim` passes.

    Args:
        dim: Number of coordinates.
        width: Hidden units of the conditioner.
        is_reversed: Whether the coordinates are ordered from last to first.
        has_parallel_inverse: Whether the one-pass direction is sampling (IAF) or scoring (MAF).
    """

    def __init__(self, dim: int, width: int, is_reversed: bool, has_parallel_inverse: bool) -> None:
        super().__init__()
        self.has_parallel_inverse = has_parallel_inverse
        self.spline = RationalQuadraticSpline()
        # As in MADE, a unit may depend on the inputs whose degree is at most its own.
        input_degrees = torch.arange(dim).flip(0) if is_reversed else torch.arange(dim)
        hidden_degrees = torch.linspace(0, dim - 2, width).round()
        output_degrees = input_degrees.repeat_interleave(SPLINE_PARAMETER_COUNT)
        self.conditioner = build_conditioner(
            MaskedLinear(hidden_degrees[:, None] >= input_degrees),
            MaskedLinear(hidden_degrees[:, None] >= hidden_degrees),
            MaskedLinear(output_degrees[:, None] > hidden_degrees),
        )

    def forward(self, x: Tensor, inverse: bool) -> tuple[Tensor, Tensor]:
        """Return the layer's or its inverse's output (N, dim) and log-determinant (N,)."""
        if inverse == self.has_parallel_inverse:
            return self.spline(x, self.conditioner(x), False)
        solution, log_det = x, torch.zeros_like(x[:, 0])
        for _ in range(x.size(1)):  # each pass makes one more coordinate exact
            solution, log_det = self.spline(x, self.conditioner(solution), True)
        return solution, log_det


class VectorFlow(nn.Module):
    """A stack of spline layers whose coordinate order alternates.

    Args:
        kind: One of `FLOW_KINDS`.
        dim: Number of coordinates.
        width: Hidden units of each conditioner.
        layer_count: Number of layers.
    """

    def __init__(self, kind: str, dim: int, width: int, layer_count: int) -> None:
        super().__init__()
        self.layers: LayerList = nn.ModuleList(
            SplineCoupling(dim, width, is_reversed=index % 2 == 1)
            if kind == "coupling"
            else AutoregressiveSpline(
                dim, width, is_reversed=index % 2 == 1, has_parallel_inverse=kind == "IAF"
            )
            for index in range(layer_count)
        )

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Map points `x` (N, dim) to the latent z.

        Returns:
            The trajectory (N, layer_count + 1, dim) from x to z, then the two terms (N,) of
            log p(x): the Gaussian log-density of z, and log |det dz/dx|.
        """
        trajectory, log_det = [x], torch.zeros_like(x[:, 0])
        for layer in self.layers:
            x, layer_log_det = layer(x, False)
            trajectory += [x]
            log_det = log_det + layer_log_det
        return torch.stack(trajectory, 1), compute_gaussian_log_prob(x), log_det

    def inverse(self, z: Tensor) -> Tensor:
        """Return the trajectory (N, layer_count + 1, dim) from the latent `z` (N, dim) to data."""
        trajectory = [z]
        for layer in self.layers[::-1]:
            z = layer.forward(z, True)[0]
            trajectory += [z]
        return torch.stack(trajectory, 1)
