"""A GAN of 2-D points: Goodfellow et al., "Generative Adversarial Nets" (2014)."""

from torch import Tensor, nn

from .mlp import build_mlp

NOISE_DIM = 4


class Generator(nn.Module):
    """Maps standard normal noise (N, NOISE_DIM) to points (N, 2), with `width` hidden units."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = build_mlp(NOISE_DIM, width, 2)

    def forward(self, noise: Tensor) -> Tensor:
        return 2 * self.mlp(noise)


class GAN(nn.Module):
    """A generator, and a discriminator of twice its `width` that maps points to logits (N, 1)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.generator = Generator(width)
        self.discriminator = build_mlp(2, 2 * width, 1)
