"""The discretized logistic mixture of Salimans et al., "PixelCNN++" (2017), for RGB pixels."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .categorical import sample_inverse_cdf


def compute_logistic_bin_log_prob(intensity: Tensor, mean: Tensor, log_scale: Tensor) -> Tensor:
    """Return the log of a logistic distribution's mass in `intensity` ± 0.5.

    The bins of intensities 0 and 255 extend to -inf and +inf. The arguments broadcast.
    """
    inverse_scale = (-log_scale).exp()
    centered = (intensity - mean) * inverse_scale
    has_lower_edge, has_upper_edge = intensity.clamp(max=1.0), (255 - intensity).clamp(max=1.0)
    log_cdf = -F.softplus(-centered - inverse_scale / 2)  # at the upper edge
    log_survival = -F.softplus(centered - inverse_scale / 2)  # at the lower edge
    # cdf(upper) - cdf(lower) = cdf(upper) * survival(lower) * (1 - exp(-1 / scale))
    return (
        has_upper_edge * (log_cdf + has_lower_edge * (1 - (-inverse_scale).exp()).log())
        + has_lower_edge * log_survival
    )


class LogisticMixtureHead(nn.Module):
    """Maps a pixel's hidden state to a mixture over its red, green and blue intensities.

    A `mixture` has shape (M, 10, components). Axis 1 holds the log-weight, three means, three
    log-scales and three coefficients. The coefficients shift green's mean by red's residual, and
    blue's mean by the residuals of both.

    Args:
        width: Size of the hidden state.
        component_count: Number of logistic components.

    Attributes:
        max_feature_rms: `encode_neighbors` rescales features whose RMS exceeds it.
    """

    def __init__(self, width: int, component_count: int) -> None:
        super().__init__()
        self.component_count, self.channel_count, self.noise_dim = component_count, 3, 4
        self.max_feature_rms = math.inf
        self.projection = nn.Linear(width, 10 * component_count)
        nn.init.zeros_(self.projection.weight)
        with torch.no_grad():
            bias = self.projection.bias.view(10, component_count)
            bias[4:7] = torch.linspace(0, 2, component_count) + torch.tensor([[1.0], [0], [0]])
            bias[7], bias[9] = 1, 1  # green starts by following red, and blue by following green

    def compute_baseline(self, neighbors: Tensor) -> Tensor:
        """Return the mean (M, 1, 3) of the pixels above and to the left. Means are offset by it."""
        return neighbors[:, :2].to(torch.float32).mean(1, True)

    def encode_neighbors(self, neighbors: Tensor) -> Tensor:
        """Return the input features (M, 6K + 3) of `neighbors` (M, K, 3), sorted nearest first."""
        baseline = self.compute_baseline(neighbors)
        contrast = (neighbors.to(torch.float32) - baseline) / 16
        # Chroma differences are small but determine green and blue, so they are amplified.
        chroma = 4 * (contrast - contrast.mean(2, True))
        features = torch.cat([contrast, chroma, baseline / 64 - 2], 1).view(neighbors.size(0), -1)
        rms = (features * features).mean(1, True).sqrt()
        return features / (rms / self.max_feature_rms).clamp(min=1.0)

    def forward(self, hidden: Tensor, neighbors: Tensor, histogram: Tensor | None = None) -> Tensor:
        """Return the mixture for `hidden` (M, width) and `neighbors`. `histogram` is unused."""
        outputs = self.projection(hidden).to(torch.float32).view(-1, 10, self.component_count)
        logits, offsets, log_scales, coefficients = outputs.split([1, 3, 3, 3], 1)
        means = self.compute_baseline(neighbors).transpose(1, 2) + 8 * offsets
        return torch.cat(
            [logits.log_softmax(2), means, log_scales.clamp(-4.0, 5.0), coefficients], 1
        )

    def compute_means(self, mixture: Tensor, pixels: Tensor) -> Tensor:
        """Return the means (M, 3, components), each given the earlier channels of `pixels`."""
        means, coefficients = mixture[:, 1:4], mixture[:, 7:]
        residual = pixels.unsqueeze(2) - means
        red, green = residual[:, 0], residual[:, 1]
        shifts = [
            torch.zeros_like(red),
            coefficients[:, 0] * red,
            coefficients[:, 1] * red + coefficients[:, 2] * green,
        ]
        return means + torch.stack(shifts, 1)

    def compute_log_joints(self, mixture: Tensor, pixels: Tensor) -> Tensor:
        """Return log p(component, first c channels) for c = 0 to 3, as (M, 4, components)."""
        bin_log_probs = compute_logistic_bin_log_prob(
            pixels.unsqueeze(2), self.compute_means(mixture, pixels), mixture[:, 4:7]
        )
        return torch.cat([mixture[:, :1], bin_log_probs], 1).cumsum(1)

    def log_prob(self, mixture: Tensor, pixels: Tensor) -> Tensor:
        """Return log p(r), log p(g | r) and log p(b | r, g) of `pixels`, as (M, 3), in nats."""
        log_marginals = self.compute_log_joints(mixture, pixels.to(torch.float32)).logsumexp(2)
        return log_marginals[:, 1:] - log_marginals[:, :-1]

    def compute_conditionals(self, mixture: Tensor, pixels: Tensor) -> Tensor:
        """Return the log-probability (M, 3, 256) of every intensity, given the earlier channels."""
        pixels = pixels.to(torch.float32)
        log_weights = self.compute_log_joints(mixture, pixels)[:, :3].log_softmax(2).unsqueeze(3)
        intensities = torch.arange(256, device=pixels.device).to(torch.float32)
        means, log_scales = self.compute_means(mixture, pixels), mixture[:, 4:7]
        bin_log_probs = compute_logistic_bin_log_prob(
            intensities, means.unsqueeze(3), log_scales.unsqueeze(3)
        )
        return (log_weights + bin_log_probs).logsumexp(2)

    def sample(self, mixture: Tensor, uniform_noise: Tensor, temperature: Tensor) -> Tensor:
        """Sample int64 pixels (M, 3).

        Column 0 of `uniform_noise` (M, 4) selects the component, and the others the channels.
        """
        weights = (mixture[:, 0] / temperature).softmax(1)
        component_index = sample_inverse_cdf(weights, uniform_noise[:, :1]).long()
        component = mixture.gather(2, component_index.unsqueeze(1).expand(-1, 10, 1))
        uniform = uniform_noise[:, 1:].clamp(1e-7, 1 - 1e-7)
        logistic_noise = temperature * component[:, 4:7, 0].exp() * (uniform / (1 - uniform)).log()
        pixels = torch.zeros_like(logistic_noise)
        for _ in range(3):  # iteration c fixes channel c, whose mean depends on the earlier ones
            means = self.compute_means(component, pixels)[:, :, 0]
            pixels = (means + logistic_noise).round().clamp(0.0, 255.0)
        return pixels.long()
