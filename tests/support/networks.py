"""Helpers for tests of untrained networks."""

import torch
from torch import nn


def randomize_parameters[Network: nn.Module](network: Network, std: float = 0.2) -> Network:
    """Redraw every parameter from N(0, `std`²) with seed 0, and return `network` frozen.

    Many networks are initialized to the identity, which would hide most errors.
    """
    torch.manual_seed(0)
    for parameter in network.parameters():
        nn.init.normal_(parameter, std=std)
    return network.eval().requires_grad_(False)
