"""The loss on a random 2-D slice through weight space, with filter normalization."""

import copy
from collections.abc import Iterator, Sequence
from itertools import product

import torch
import torch.nn.functional as F
from torch import Tensor

from zoo.networks.depth.resnet import CifarResNet

BATCH_SIZE = 32


def sample_normalized_direction(weight: Tensor, generator: torch.Generator) -> Tensor:
    """Sample a direction whose per-filter L2 norms equal those of `weight` (Li et al. 2018)."""
    noise = torch.randn(weight.shape, generator=generator).flatten(1)
    filter_norms = weight.flatten(1).norm(dim=1, keepdim=True)
    return (F.normalize(noise) * filter_norms).view(weight.shape)


@torch.no_grad()
def compute_loss_surface(
    network: CifarResNet, images: Tensor, labels: Tensor, offsets: Sequence[float]
) -> Iterator[dict[str, float]]:
    """Yield the cross-entropy in nats ("loss") at each point ("x", "y") of `offsets` squared.

    Only weight matrices and filters move, on a copy of `network`. Biases stay fixed.
    """
    network = copy.deepcopy(network)
    weights = [parameter for parameter in network.parameters() if parameter.ndim > 1]
    generator = torch.Generator().manual_seed(0)
    slices = [
        (
            weight.clone(),
            sample_normalized_direction(weight, generator),
            sample_normalized_direction(weight, generator),
        )
        for weight in weights
    ]
    for x, y in product(offsets, offsets):
        for weight, (origin, x_direction, y_direction) in zip(weights, slices, strict=True):
            weight.copy_(origin + x * x_direction + y * y_direction)
        logits = torch.cat([network(batch) for batch in images.split(BATCH_SIZE)])
        yield {"x": x, "y": y, "loss": float(F.cross_entropy(logits, labels))}
