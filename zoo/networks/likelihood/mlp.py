"""The multilayer perceptron of the 2-D GAN, VAE and energy model."""

from torch import nn


def build_mlp(in_features: int, width: int, out_features: int) -> nn.Sequential:
    """Build an MLP with three hidden layers of `width` SiLU units."""
    return nn.Sequential(
        nn.Linear(in_features, width),
        nn.SiLU(),
        nn.Linear(width, width),
        nn.SiLU(),
        nn.Linear(width, width),
        nn.SiLU(),
        nn.Linear(width, out_features),
    )
