"""The affine coupling layer of Dinh et al., "Density Estimation Using Real NVP" (2016)."""

import torch
from torch import Tensor, nn

from ...layers import LayerList


class AffineCoupling(nn.Module):
    """Scales and shifts the transformed half of its input, as a function of the identity half.

    The Jacobian is triangular, so its log-determinant is the sum of the log-scales.

    Args:
        identity_mask: 1 on the identity half and 0 on the transformed half. It broadcasts to x.
        conditioner: Maps the masked input (and context) to log-scales and shifts, along axis 1.
    """

    identity_mask: Tensor

    def __init__(self, identity_mask: Tensor, conditioner: nn.Sequential) -> None:
        super().__init__()
        self.register_buffer("identity_mask", identity_mask.float())
        self.conditioner = conditioner
        for parameter in conditioner[-1].parameters():
            nn.init.zeros_(parameter)  # the layer starts as the identity

    def compute_scale_and_shift(self, x: Tensor, context: Tensor | None) -> tuple[Tensor, Tensor]:
        """Return the log-scale, bounded to ±2, and the shift. Both are 0 on the identity half."""
        inputs = x * self.identity_mask
        inputs = inputs if context is None else torch.cat([inputs, context], 1)
        raw_log_scale, shift = self.conditioner(inputs).to(x.dtype).chunk(2, 1)
        log_scale = 2 * (raw_log_scale / 2).tanh()
        return log_scale * (1 - self.identity_mask), shift * (1 - self.identity_mask)

    def forward(self, x: Tensor, context: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return z, shaped like `x` (N, ...), and log |det dz/dx| (N,)."""
        log_scale, shift = self.compute_scale_and_shift(x, context)
        return (x + shift) * log_scale.exp(), log_scale.flatten(1).sum(1)

    @torch.jit.export
    def inverse(self, z: Tensor) -> Tensor:
        """Return the x that `forward` maps to `z`, for a layer without context."""
        log_scale, shift = self.compute_scale_and_shift(z, None)
        return z * (-log_scale).exp() - shift


class CouplingStack(nn.Module):
    """The composition of coupling layers. Their log-determinants add."""

    def __init__(self, layers: list[AffineCoupling]) -> None:
        super().__init__()
        self.layers: LayerList = nn.ModuleList(layers)

    def forward(self, x: Tensor, context: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return z, shaped like `x` (N, ...), and log |det dz/dx| (N,)."""
        log_det = torch.zeros_like(x.flatten(1)[:, 0])
        for layer in self.layers:
            x, layer_log_det = layer(x, context)
            log_det = log_det + layer_log_det
        return x, log_det

    def inverse(self, z: Tensor) -> Tensor:
        """Return the x that `forward` maps to `z`, for layers without context."""
        for layer in self.layers[::-1]:
            z = layer.inverse(z)
        return z
