"""The time-dependent velocity field that diffusion and flow matching learn on 2-D points."""

import math

import torch
from torch import Tensor, nn

from ..layers import LayerList


class VelocityField(nn.Module):
    """A SiLU MLP with `width` hidden units and a sinusoidal time embedding."""

    frequencies: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("frequencies", math.pi * torch.tensor([0.5, 1, 2, 4]))
        self.point_projection = nn.Linear(2, width)
        self.time_projection = nn.Linear(8, width, bias=False)
        self.layers: LayerList = nn.ModuleList(
            nn.Linear(width, out_features) for out_features in (width, width, 2)
        )

    def embed_inputs(self, x: Tensor, t: Tensor) -> Tensor:
        """Return the first layer's pre-activations (N, width)."""
        angles = t * self.frequencies
        time_features = torch.cat([angles.sin(), angles.cos()], 1)
        return self.point_projection(x) + self.time_projection(time_features)

    def forward(self, x: Tensor, t: Tensor) -> Tensor:
        """Return the velocity (N, 2) at points `x` (N, 2) and times `t` (N or 1, 1) in [0, 1]."""
        hidden = self.embed_inputs(x, t)
        for layer in self.layers:
            hidden = layer(hidden * hidden.sigmoid())
        return hidden

    def forward_with_divergence(self, x: Tensor, t: Tensor) -> tuple[Tensor, Tensor]:
        """Return the velocity (N, 2) and its exact divergence (N,).

        This is forward-mode differentiation, which costs one more pass for each coordinate.
        """
        hidden, jacobian = self.embed_inputs(x, t), self.point_projection.weight.t().unsqueeze(0)
        for layer in self.layers:
            sigmoid = hidden.sigmoid()
            silu_derivative = sigmoid * (1 + hidden * (1 - sigmoid))
            jacobian = (jacobian * silu_derivative.unsqueeze(1)) @ layer.weight.t()
            hidden = layer(hidden * sigmoid)
        return hidden, jacobian[:, 0, 0] + jacobian[:, 1, 1]
