"""The output distribution of a grayscale pixel: a softmax over its 256 intensities."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..intensities import INTENSITY_COUNT, encode_intensities


def sample_inverse_cdf(probabilities: Tensor, uniform_noise: Tensor) -> Tensor:
    """Sample class indices (M, 1), as float32, by inverse transform sampling.

    Args:
        probabilities: (M, classes).
        uniform_noise: M values in [0, 1), one for each sample.
    """
    # Transposed to (classes, M), because cumsum vectorizes across the contiguous axis.
    cdf = probabilities.t().cumsum(0)
    is_below = cdf[:-1] <= uniform_noise.reshape(-1) * cdf[-1:]
    return is_below.to(torch.float32).sum(0).unsqueeze(1)


class CategoricalHead(nn.Module):
    """Maps a pixel's hidden state to the logits of its 256 intensities.

    A linear layer alone must learn that 117 is close to 118, and cannot copy an intensity exactly.
    The logits therefore get three more terms: a Student-t log-density with predicted location and
    scale, copy logits at the nearest neighbors' intensities, and a multiple of the histogram.

    Args:
        width: Size of the hidden state.
        copy_count: Number of nearest neighbors that get a copy logit.
    """

    intensity_grid: Tensor
    foreground_moments: Tensor  # (256, 2): each intensity, and whether it is above 0

    def __init__(self, width: int, copy_count: int) -> None:
        super().__init__()
        self.copy_count, self.channel_count, self.noise_dim = copy_count, 1, 1
        self.logit_projection = nn.Linear(width, INTENSITY_COUNT)
        self.bias_projection = nn.Linear(width, 3 + copy_count)
        for layer in (self.logit_projection, self.bias_projection):
            nn.init.zeros_(layer.weight)
        self.register_buffer(
            "intensity_grid", torch.arange(INTENSITY_COUNT) / 128, persistent=False
        )
        intensities = torch.arange(INTENSITY_COUNT, dtype=torch.float32)
        moments = torch.stack([intensities, intensities.clamp(max=1.0)], 1)
        self.register_buffer("foreground_moments", moments, persistent=False)

    def encode_neighbors(self, neighbors: Tensor) -> Tensor:
        """Return the input features (M, 2K) of the intensities `neighbors` (M, K, 1)."""
        return encode_intensities(neighbors.reshape(neighbors.size(0), -1), 1)

    def forward(self, hidden: Tensor, neighbors: Tensor, histogram: Tensor | None = None) -> Tensor:
        """Return logits (M, 256).

        Args:
            hidden: (M, width) hidden states.
            neighbors: (M, K, 1) int64 intensities. The first `copy_count` can be copied.
            histogram: (M, 256) histogram features of preceding pixels, if the network has them.
        """
        biases = self.bias_projection(hidden).to(torch.float32)
        location, inverse_scale, histogram_weight, copy_logits = biases.split(
            [1, 1, 1, self.copy_count], 1
        )
        distance = (self.intensity_grid - 1 - location) * (4 * F.softplus(inverse_scale))
        logits = self.logit_projection(hidden) - 2 * (1 + distance * distance).log()
        if histogram is not None:
            logits = logits + histogram_weight * histogram
        return logits.scatter_add(1, neighbors.flatten(1)[..., : self.copy_count], copy_logits)

    def log_prob(self, logits: Tensor, pixels: Tensor) -> Tensor:
        """Return the log-probabilities (M, 1), in nats, of the intensities `pixels` (M, 1)."""
        return logits.log_softmax(1).gather(1, pixels)

    def compute_conditionals(self, logits: Tensor, pixels: Tensor) -> Tensor:
        """Return the log-probability (M, 1, 256) of every intensity. `pixels` is unused."""
        return logits.log_softmax(1).unsqueeze(1)

    def sample(self, logits: Tensor, uniform_noise: Tensor, temperature: Tensor) -> Tensor:
        """Sample int64 intensities (M, 1) from `uniform_noise` (M, 1).

        Whether a pixel is background (0) is always sampled exactly. `temperature` scales a
        foreground pixel's deviation from its conditional mean, so 1 leaves it unchanged. Dividing
        the logits instead would give black images, or white ones if the background were exempt.
        """
        probabilities = logits.softmax(1)
        sampled = sample_inverse_cdf(probabilities, uniform_noise)
        # The weights are loop invariants of a sampler. The offset keeps the mass above 0.
        factors = torch.stack([1 - temperature, torch.ones_like(temperature)])
        weights = self.foreground_moments * factors
        moments = torch.addmm(1e-30 * factors, probabilities, weights)
        weighted_sum, mass = moments.split([1, 1], 1)
        scaled = temperature * sampled + weighted_sum / mass  # T x + (1 - T) mean
        return (sampled.sign() * scaled.round().clamp(1.0, 255.0)).long()
