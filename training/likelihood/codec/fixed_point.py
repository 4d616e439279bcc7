"""Fixed-point arithmetic that float32 represents exactly, so all runtimes agree bit for bit.

Weights are multiples of 1/256 and activations of 1/128, so every product and every partial sum is
a multiple of 2^-15. Below 2^9, float32 represents such numbers exactly, in any order of addition.
"""

import torch
from torch import Tensor, nn

from zoo import ZooError
from zoo.networks.likelihood.codec import ACTIVATION_SCALE, MAX_ACTIVATION, ContextModel

# These weights are also exact in float16, the storage format.
WEIGHT_SCALE = 256
MAX_WEIGHT = 8
EXACT_SUM_LIMIT = 2**24 / (WEIGHT_SCALE * ACTIVATION_SCALE)


@torch.no_grad()
def convert_to_fixed_point(network: ContextModel) -> None:
    """Round the weights of `network` in place, and enable the rounding of its activations.

    Raises:
        ZooError: If some input could make a partial sum inexact.
    """
    for weight in network.parameters():
        weight.mul_(WEIGHT_SCALE).round_().div_(WEIGHT_SCALE).clamp_(-MAX_WEIGHT, MAX_WEIGHT)
    network.is_fixed_point = True
    if (bound := compute_partial_sum_bound(network)) >= EXACT_SUM_LIMIT:
        raise ZooError(
            f"The codec's partial sums can reach {bound:.0f}, but are exact only below "
            f"{EXACT_SUM_LIMIT:.0f}. Increase weight_decay, or reduce width "
            f"(currently {network.neighbor_projection.out_features})."
        )


@torch.no_grad()
def compute_partial_sum_bound(network: ContextModel) -> float:
    """Return an upper bound on the magnitude of every partial sum in `network`, for any image."""

    def compute_layer_bound(layer: nn.Linear, max_input: float) -> Tensor:
        # No input is negative, so the worst order of addition takes all weights of one sign first.
        weight_sum = torch.maximum(layer.weight.relu().sum(1), (-layer.weight).relu().sum(1))
        return max_input * weight_sum + (0 if layer.bias is None else layer.bias.abs())

    input_bound = (
        compute_layer_bound(network.neighbor_projection, 2)
        + compute_layer_bound(network.histogram_projection, 1)
        + 2 * MAX_WEIGHT  # the row and column embeddings
    )
    later_layers = (*network.hidden_layers, network.logit_projection, network.copy_projection)
    bounds = [input_bound, *(compute_layer_bound(layer, MAX_ACTIVATION) for layer in later_layers)]
    return max(float(bound.max()) for bound in bounds)
