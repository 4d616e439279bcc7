"""The standard normal distribution: the base of every flow, and the prior of the VAE."""

import math

from torch import Tensor


def compute_gaussian_log_prob(z: Tensor) -> Tensor:
    """Return the standard normal log-density (N,), in nats, of a batch `z` (N, ...)."""
    return -0.5 * (z * z + math.log(2 * math.pi)).reshape(z.size(0), -1).sum(1)
