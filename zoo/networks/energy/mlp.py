"""The multilayer perceptron that the 2-D energy functions are built from."""

from torch import nn


def build_mlp(in_features: int, hidden_size: int, out_features: int) -> nn.Sequential:
    """Build a tanh MLP with two hidden layers: (..., in_features) -> (..., out_features)."""
    input_layer = nn.Linear(in_features, hidden_size)
    # Large weights make the initial energy surface uneven, so that a collapse is visible.
    nn.init.normal_(input_layer.weight, std=2.0)
    return nn.Sequential(
        input_layer,
        nn.Tanh(),
        nn.Linear(hidden_size, hidden_size),
        nn.Tanh(),
        nn.Linear(hidden_size, out_features),
    )
