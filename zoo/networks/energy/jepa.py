"""A joint-embedding predictive architecture (JEPA) for 28 x 28 grayscale images."""

import copy

import torch
from torch import Tensor, nn


def build_conv_block(
    in_channels: int, out_channels: int, kernel_size: int, stride: int, padding: int
) -> list[nn.Module]:
    """Build the layers of one convolution, batch normalization and ReLU."""
    convolution = nn.Conv2d(in_channels, out_channels, kernel_size, stride, padding, bias=False)
    return [convolution, nn.BatchNorm2d(out_channels), nn.ReLU(inplace=True)]


class ImageEncoder(nn.Module):
    """Map images (N, 28, 28) with values from 0 to 255 to embeddings (N, embedding_dim)."""

    def __init__(self, embedding_dim: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            *build_conv_block(1, 32, 4, stride=2, padding=1),
            *build_conv_block(32, 64, 3, stride=1, padding=1),
            *build_conv_block(64, 96, 3, stride=2, padding=1),
            *build_conv_block(96, 128, 3, stride=2, padding=0),
        )
        self.head = nn.Linear(128 * 3 * 3, embedding_dim)

    def forward(self, images: Tensor) -> Tensor:
        pixels = images.to(torch.float32).unsqueeze(3).permute(0, 3, 1, 2) / 128 - 0.5
        return self.head(self.body(pixels).flatten(1))


class JEPA(nn.Module):
    """An encoder, and a predictor from the embedding of one view to that of another.

    `target_encoder` is a frozen copy of `encoder`. Only the EMA method updates and uses it.
    """

    def __init__(self, embedding_dim: int) -> None:
        super().__init__()
        self.encoder = ImageEncoder(embedding_dim)
        self.predictor = nn.Sequential(
            nn.Linear(embedding_dim, 2 * embedding_dim),
            nn.BatchNorm1d(2 * embedding_dim),
            nn.ReLU(),
            nn.Linear(2 * embedding_dim, embedding_dim),
        )
        self.target_encoder = copy.deepcopy(self.encoder).requires_grad_(False)
