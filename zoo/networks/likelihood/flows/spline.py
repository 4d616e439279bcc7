"""The monotonic rational-quadratic spline of Durkan et al., "Neural Spline Flows" (2019)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ....shapes import DOMAIN_LIMIT

BIN_COUNT = 12
SPLINE_PARAMETER_COUNT = 3 * BIN_COUNT  # widths, heights and derivatives; all zero is the identity


class RationalQuadraticSpline(nn.Module):
    """An invertible elementwise map on ±DOMAIN_LIMIT. It is the identity outside that interval."""

    cumsum_matrix: Tensor  # maps bin sizes that sum to 1 to the knots' distances from -bound
    interior_mask: Tensor  # 0 at the first knot, whose derivative must be 1

    def __init__(self) -> None:
        super().__init__()
        self.bin_count, self.bound = BIN_COUNT, DOMAIN_LIMIT
        self.register_buffer(
            "cumsum_matrix", 2 * DOMAIN_LIMIT * torch.ones(BIN_COUNT, BIN_COUNT + 1).triu(1)
        )
        self.register_buffer("interior_mask", F.pad(torch.ones(BIN_COUNT - 1), (1, 0)))

    def forward(self, inputs: Tensor, parameters: Tensor, inverse: bool) -> tuple[Tensor, Tensor]:
        """Apply the spline, or with `inverse` its inverse, to each coordinate.

        Args:
            inputs: (N, D) points.
            parameters: (N, D * SPLINE_PARAMETER_COUNT) unconstrained spline parameters.
            inverse: Whether to apply the inverse map.

        Returns:
            The outputs (N, D), and log |det d(outputs)/d(inputs)| (N,).
        """
        clamped = inputs.clamp(-self.bound, self.bound).reshape(-1, 1)
        size_logits, raw_derivatives = parameters.reshape(-1, 3, self.bin_count).split([2, 1], 1)
        bin_sizes = 0.98 * size_logits.softmax(2) + 0.02 / self.bin_count
        knots = bin_sizes @ self.cumsum_matrix - self.bound  # (N * D, 2, knots): x, then y
        derivatives = F.pad(4 * (raw_derivatives / 4).tanh() * self.interior_mask, (0, 1)).exp()

        is_past_knot = clamped >= knots[:, int(inverse), 1:-1]
        bin_index = is_past_knot.to(inputs.dtype).sum(1).long().view(-1, 1, 1).expand(-1, 3, 1)
        knot_table = torch.cat([knots, derivatives], 1)
        # The position (x, y) and derivative d at the two knots of each input's bin.
        x0, y0, d0 = knot_table.gather(2, bin_index).view(-1, 3).split([1, 1, 1], 1)
        x1, y1, d1 = knot_table.gather(2, bin_index + 1).view(-1, 3).split([1, 1, 1], 1)
        width, height = x1 - x0, y1 - y0
        slope = height / width
        curvature = d0 + d1 - 2 * slope

        # t in [0, 1] is the relative x position within the bin.
        if inverse:  # solve a t^2 + b t = c, where a = slope - b, in the form that does not cancel
            relative_y = (clamped - y0) / height
            b = d0 - relative_y * curvature
            twice_c = 2 * slope * relative_y
            discriminant = b * b + 4 * (slope - b) * slope * relative_y
            t = twice_c / (b + discriminant.clamp(min=1e-12).sqrt())
        else:
            t = (clamped - x0) / width
        cross_term = t * (1 - t)
        denominator = slope + curvature * cross_term
        numerator = d1 * t * t + 2 * slope * cross_term + d0 * (1 - t) * (1 - t)
        derivative = slope * slope * numerator / (denominator * denominator)
        log_det = derivative.log().view_as(inputs).sum(1)
        if inverse:
            outputs, log_det = x0 + t * width, -log_det
        else:
            outputs = y0 + height * (slope * t * t + d0 * cross_term) / denominator
        return inputs + (outputs - clamped).view_as(inputs), log_det
