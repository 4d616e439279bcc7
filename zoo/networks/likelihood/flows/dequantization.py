"""Maps between the 256 pixel intensities and the real line."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..intensities import INTENSITY_COUNT

# The bin widths must change much more than other weights, under the same learning rate.
LR_MULTIPLIER = 8


class LearnedDequantizer(nn.Module):
    """Assigns each intensity a bin of learned width. Intensities 0 and 255 get the two tails.

    A frequent intensity learns a wide bin, so the flow need not model a density spike over it.
    """

    def __init__(self) -> None:
        super().__init__()
        self.lr_multiplier, self.max_intensity = LR_MULTIPLIER, INTENSITY_COUNT - 1
        initial = torch.full([INTENSITY_COUNT], math.log(2.5 / INTENSITY_COUNT))
        initial[0], initial[-1] = math.log(0.5), math.log(0.2)
        self.log_widths = nn.Parameter(initial / LR_MULTIPLIER)

    def compute_bin_edges(self) -> Tensor:
        """Return the 255 boundaries between adjacent bins, in increasing order."""
        inner_edges = (self.lr_multiplier * self.log_widths[1:-1]).exp().cumsum(0)
        return F.pad(inner_edges, (1, 0)) - 0.5

    def forward(self, intensities: Tensor, offset: Tensor) -> tuple[Tensor, Tensor]:
        """Map each real `offset` into the bin of its intensity.

        Returns:
            The dequantized values x and the elementwise log dx/d(offset), shaped like `offset`.
        """
        edges = self.compute_bin_edges()
        origin = torch.cat([edges[:1], edges])[intensities]
        log_width = (self.lr_multiplier * self.log_widths)[intensities]
        # log(u) and log(1 - u), where u = sigmoid(offset).
        log_u, log_complement = -F.softplus(-offset), -F.softplus(offset)
        is_min, is_max = intensities == 0, intensities == self.max_intensity
        position = torch.where(is_min, log_u, torch.where(is_max, -log_complement, log_u.exp()))
        log_derivative = torch.where(
            is_min, log_complement, torch.where(is_max, log_u, log_u + log_complement)
        )
        return origin + log_width.exp() * position, log_width + log_derivative

    def inverse(self, x: Tensor) -> Tensor:
        """Return the int64 intensity whose bin contains each value of `x` (N, H, W)."""
        # ONNX has no searchsorted: find the group of 16 bins, then the bin within the group.
        x = x.unsqueeze(3)
        lower_edges = F.pad(self.compute_bin_edges(), (1, 0)).view(16, 16)
        group = (x >= lower_edges[1:, 0]).to(x.dtype).sum(3).long()
        return 16 * group + (x >= lower_edges[:, 1:][group]).to(x.dtype).sum(3).long()
