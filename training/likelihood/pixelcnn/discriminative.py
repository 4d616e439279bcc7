"""Discriminative fine-tuning of p(x | class), for classification by Bayes' rule.

Maximum likelihood hardly rewards using the label: it can save at most log 10 nats, of the hundreds
in a digit's negative log-likelihood.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

MARGIN_NATS = 30.0
MARGIN_SOFTNESS_NATS = 6.0
HARD_NEGATIVE_FRACTION = 0.6


def sample_negative_labels(
    images: Tensor, labels: Tensor, class_count: int, generator: torch.Generator
) -> Tensor:
    """Sample an incorrect label (N,) for each of `images`, whose correct `labels` are (N,).

    With probability `HARD_NEGATIVE_FRACTION` it is the label of the nearest image of another class
    in the batch. Otherwise it is uniform over the other `class_count - 1` classes.
    """
    pixels = images.flatten(1).float()
    distances = torch.cdist(pixels, pixels).masked_fill(labels[:, None] == labels, torch.inf)
    hard_negatives = labels[distances.argmin(1)]
    offsets = torch.randint(
        1, class_count, labels.shape, generator=generator, device=generator.device
    ).to(labels.device)
    uniform_noise = torch.rand(labels.shape, generator=generator, device=generator.device).to(
        labels.device
    )
    use_hard_negative = (uniform_noise < HARD_NEGATIVE_FRACTION) & (hard_negatives != labels)
    return torch.where(use_hard_negative, hard_negatives, (labels + offsets) % class_count)


def compute_margin_loss(positive_log_probs: Tensor, negative_log_probs: Tensor) -> Tensor:
    """Return the mean soft hinge loss, in nats, on log p(x | correct) - log p(x | incorrect)."""
    log_ratios = positive_log_probs - negative_log_probs
    return F.softplus(MARGIN_NATS - log_ratios, beta=1 / MARGIN_SOFTNESS_NATS).mean()
