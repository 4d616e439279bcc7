"""A classifier with the input convention of torchvision and timm."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from .batch_norm import recalibrate_batch_norm


class ImageClassifier(nn.Module):
    """Maps float RGB images (N, 3, H, W) in [0, 1] to logits (N, classes).

    Attributes:
        network: The recipe's network, from pixels (N, H, W, 3) in [0, 255]. It has
            `forward_features` and a linear `head`.
        labels: The class names, in the order of the logits.
    """

    def __init__(self, network: nn.Module, labels: Sequence[str]) -> None:
        super().__init__()
        self.network: Any = network
        self.labels = tuple(labels)

    @property
    def head(self) -> nn.Linear:
        """The last layer, from an embedding to the logits."""
        return self.network.head

    def forward_features(self, images: Tensor) -> Tensor:
        """Return the feature maps before global average pooling, (N, C, h, w)."""
        if images.ndim != 4 or images.size(1) != 3 or not images.is_floating_point():
            raise ValueError(
                "images must be floats in [0, 1] of shape (N, 3, H, W), "
                f"not {images.dtype} of shape {tuple(images.shape)}."
            )
        return self.network.forward_features(255 * images.permute(0, 2, 3, 1))

    def embed(self, images: Tensor) -> Tensor:
        """Return the pooled features that `head` reads, (N, C)."""
        return self.forward_features(images).mean((2, 3))

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.embed(images))

    def recalibrate_batch_norm(self, images: Tensor) -> None:
        """Fit the batch norm statistics to `images`. The outputs in eval mode do not change.

        Call it before fine-tuning, so that training mode starts from the same function.
        """
        recalibrate_batch_norm(self, images)

    def reset_classifier(self, labels: Sequence[str]) -> None:
        """Replace `head` with an untrained one for the classes `labels`."""
        head, self.labels = self.head, tuple(labels)
        self.network.head = nn.Linear(head.in_features, len(labels)).to(head.weight)
