"""A two-scale flow for grayscale images, with the variational dequantization of Ho et al.,
"Flow++" (2019).
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..gaussian import compute_gaussian_log_prob
from .affine_coupling import AffineCoupling, CouplingStack
from .dequantization import LearnedDequantizer

# Identity halves of a 2 x 2 patch, in complementary pairs: diagonals, rows, columns.
PATCH_MASKS = ((1, 0, 0, 1), (0, 1, 1, 0), (1, 1, 0, 0), (0, 0, 1, 1), (1, 0, 1, 0), (0, 1, 0, 1))


class ResidualBlock(nn.Module):
    """A pre-activation residual block of a 3 x 3 and a 1 x 1 convolution."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            nn.ReLU(), nn.Conv2d(width, width, 3, padding=1), nn.ReLU(), nn.Conv2d(width, width, 1)
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + self.branch(x)


def build_coupling_stack(
    layer_count: int, channels: int, width: int, block_count: int, context_channels: int = 0
) -> CouplingStack:
    """Build affine couplings that cycle through `PATCH_MASKS`.

    Args:
        layer_count: Number of coupling layers.
        channels: Channels of the squeezed input, a multiple of 4.
        width: Hidden channels of each conditioner.
        block_count: Residual blocks in each conditioner.
        context_channels: Channels of the context that each conditioner also reads.
    """

    def build_coupling(patch_mask: tuple[int, ...]) -> AffineCoupling:
        conditioner = nn.Sequential(
            nn.Conv2d(channels + context_channels, width, 3, padding=1),
            *(ResidualBlock(width) for _ in range(block_count)),
            nn.ReLU(),
            nn.Conv2d(width, 2 * channels, 3, padding=1),
        )
        identity_mask = torch.tensor(patch_mask * (channels // 4)).view(-1, 1, 1)
        return AffineCoupling(identity_mask, conditioner)

    return CouplingStack(
        [build_coupling(PATCH_MASKS[index % len(PATCH_MASKS)]) for index in range(layer_count)]
    )


def squeeze_patches(x: Tensor) -> Tensor:
    """Move each 2 x 2 patch into channels: (N, C, H, W) to (N, 4C, H / 2, W / 2)."""
    return F.pixel_unshuffle(x, 2)


class ImageFlow(nn.Module):
    """A multi-scale affine coupling flow for square 8-bit grayscale images.

    Args:
        image_size: Height and width in pixels, a multiple of 4.
        fine_width: Conditioner channels at half resolution, and in the dequantization flow.
        fine_depth: Coupling layers at half resolution.
        coarse_width: Conditioner channels at quarter resolution.
        coarse_depth: Coupling layers at quarter resolution.
        dequantization_depth: Coupling layers of the dequantization flow.
    """

    def __init__(
        self,
        image_size: int,
        fine_width: int,
        fine_depth: int,
        coarse_width: int,
        coarse_depth: int,
        dequantization_depth: int,
    ) -> None:
        super().__init__()
        self.image_size = image_size
        self.dequantizer = LearnedDequantizer()
        self.noise_flow = build_coupling_stack(
            dequantization_depth, 4, fine_width, block_count=1, context_channels=8
        )
        self.fine_flow = build_coupling_stack(fine_depth, 4, fine_width, block_count=1)
        self.coarse_flow = build_coupling_stack(coarse_depth, 8, coarse_width, block_count=2)

    def dequantize(self, images: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Sample x ~ q(x | image), a continuous point that quantizes to the image.

        Returns:
            x (N, 4, H / 2, W / 2), and -log q(x | image) (N,) in nats.
        """
        intensities = squeeze_patches(images.to(noise.dtype).unsqueeze(1))
        context = torch.cat([intensities / 128, intensities.clamp(max=1.0)], 1)
        offset, log_det = self.noise_flow(squeeze_patches(noise.unsqueeze(1)), context)
        x, log_derivative = self.dequantizer(intensities.long(), offset)
        return x, log_det + log_derivative.flatten(1).sum(1) - compute_gaussian_log_prob(noise)

    def forward(self, images: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Encode `images` (N, H, W), dequantized with standard normal `noise` of the same shape.

        Returns:
            The latent (N, H * W), and a one-sample estimate (N,) of the lower bound on
            log P(image), in nats.
        """
        x, negative_log_q = self.dequantize(images, noise)
        x, fine_log_det = self.fine_flow(x)
        coarse, factored_out = x.chunk(2, 1)  # the second half goes directly to the latent
        coarse, coarse_log_det = self.coarse_flow(squeeze_patches(coarse))
        latent = torch.cat([coarse.flatten(1), factored_out.flatten(1)], 1)
        log_density = compute_gaussian_log_prob(latent) + fine_log_det + coarse_log_det
        return latent, log_density + negative_log_q

    def inverse(self, latent: Tensor) -> Tensor:
        """Decode `latent` (N, H * W) to uint8 images (N, H, W)."""
        half_size, quarter_size = self.image_size // 2, self.image_size // 4
        coarse, factored_out = latent.chunk(2, 1)
        coarse = self.coarse_flow.inverse(coarse.reshape(-1, 8, quarter_size, quarter_size))
        halves = [F.pixel_shuffle(coarse, 2), factored_out.reshape(-1, 2, half_size, half_size)]
        x = self.fine_flow.inverse(torch.cat(halves, 1))
        return self.dequantizer.inverse(F.pixel_shuffle(x, 2)[:, 0]).to(torch.uint8)
