"""JEPA losses. Each maps `prediction` and `target` embeddings (N, D) to a scalar."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

COVARIANCE_WEIGHT = 0.08  # relative to the invariance and variance terms


def normalized_mse_loss(prediction: Tensor, target: Tensor) -> Tensor:
    """Squared distance between L2-normalized embeddings. A constant encoder minimizes it."""
    return ((F.normalize(prediction) - F.normalize(target)) ** 2).sum(1).mean()


def info_nce_loss(prediction: Tensor, target: Tensor, temperature: float = 0.2) -> Tensor:
    """InfoNCE (van den Oord et al. 2018): the other targets in the batch are the negatives."""
    logits = F.normalize(prediction) @ F.normalize(target).T / temperature
    return F.cross_entropy(logits, torch.arange(len(target), device=target.device))


def vicreg_loss(prediction: Tensor, target: Tensor) -> Tensor:
    """Variance-invariance-covariance regularization (Bardes et al. 2022).

    Only `target` is regularized: the recipe calls this once with each view as the target.
    """
    batch_size, embedding_dim = target.shape
    centered = target - target.mean(0)
    covariance = centered.T @ centered / (batch_size - 1)
    variance = covariance.diagonal()

    variance_loss = (1 - (variance + 1e-4).sqrt()).relu().mean()  # hinge on each std
    covariance_loss = ((covariance**2).sum() - (variance**2).sum()) / embedding_dim  # off-diagonal
    invariance_loss = F.mse_loss(prediction, target)
    return invariance_loss + variance_loss + COVARIANCE_WEIGHT * covariance_loss


# By collapse-prevention method. The keys are the values of the `remedy` setting, and part of the
# model names. "ema" differs from "naive" in its target encoder, not in its loss.
JEPA_LOSSES: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "naive": normalized_mse_loss,
    "ema": normalized_mse_loss,
    "infonce": info_nce_loss,
    "vicreg": vicreg_loss,
}
