"""The denominator of a likelihood ratio: a local model that captures texture but not shape.

After Zhang et al., "On the Out-of-distribution Generalization of Probabilistic Image
Modelling" (2021), where the background model reads only a pixel's nearest neighbors.
"""

from torch import Tensor, nn

from .categorical import CategoricalHead
from .gated import GatedPixelCNN
from .histogram import compute_causal_histograms, gather_row_histograms
from .neighborhood import CausalNeighborhood, create_pixel_buffer, get_mask_offsets

NEIGHBOR_OFFSETS = get_mask_offsets("A", 3)
WIDTH = 64


class BackgroundModel(nn.Module):
    """Predicts a grayscale pixel from four neighbors and the histogram of the rows above."""

    def __init__(self, image_size: int) -> None:
        super().__init__()
        self.neighborhood = CausalNeighborhood(NEIGHBOR_OFFSETS, image_size)
        self.head = CategoricalHead(WIDTH, len(NEIGHBOR_OFFSETS))
        self.mlp = nn.Sequential(
            nn.Linear(2 * len(NEIGHBOR_OFFSETS), WIDTH),
            nn.ReLU(),
            nn.Linear(WIDTH, WIDTH),
            nn.ReLU(),
        )

    def forward(self, images: Tensor, labels: Tensor, pixel_indices: Tensor) -> Tensor:
        """Return logits (M, 256) for `pixel_indices` of `images` (N, H, W). `labels` is unused."""
        neighbors = self.neighborhood(create_pixel_buffer(images), pixel_indices)
        histograms = gather_row_histograms(compute_causal_histograms(images), pixel_indices)
        return self.head(self.mlp(self.head.encode_neighbors(neighbors)), neighbors, histograms)


class GatedWithBackground(nn.Module):
    """A gated PixelCNN and its background model. They train together, but share no weights."""

    def __init__(self, gated: GatedPixelCNN) -> None:
        super().__init__()
        self.gated = gated
        self.background = BackgroundModel(gated.image_size)
