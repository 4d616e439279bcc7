"""Batch norm folding."""

from collections.abc import Iterator

from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval


def find_foldable_layers(
    network: nn.Module,
) -> Iterator[tuple[nn.Sequential, int, nn.Conv2d, nn.BatchNorm2d]]:
    """Yield each `BatchNorm2d` that follows a `Conv2d` in an `nn.Sequential`.

    Each item is the container, the convolution's index in it, and the two layers. Within one
    container, the indices decrease.
    """
    for layers in list(network.modules()):
        if isinstance(layers, nn.Sequential):
            for index in reversed(range(1, len(layers))):
                convolution, norm = layers[index - 1], layers[index]
                if isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                    yield layers, index - 1, convolution, norm


def fold_batch_norm(network: nn.Module) -> None:
    """Fuse, in place, each pair of layers that `find_foldable_layers` finds."""
    for layers, index, convolution, norm in find_foldable_layers(network):
        layers[index] = fuse_conv_bn_eval(convolution, norm)
        del layers[index + 1]
