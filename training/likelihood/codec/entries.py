"""The entry point of an exported codec: integer frequencies for the range coder."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from msgspec.structs import replace
from torch import Tensor, nn

from zoo.artifacts.card import Entry, TensorSpec
from zoo.networks.likelihood.codec import ContextModel
from zoo.networks.likelihood.intensities import INTENSITY_COUNT
from zoo.tasks.codec import WAVEFRONT_OF_PIXEL, WAVEFRONTS

from ...data.images import ImageDataset
from ...engine import Export
from .fixed_point import convert_to_fixed_point

# exp() differs between runtimes, so it is a lookup table, indexed by the gap to the highest logit.
TABLE_ENTRIES_PER_NAT = 32
MAX_LOGIT_GAP = 18
MAX_COUNT = 2**24


class PredictOutput(NamedTuple):
    counts: Tensor


class PredictEntry(nn.Module):
    """`predict`: reads earlier wavefronts only, so encoder and decoder get identical outputs."""

    wavefront_of_pixel: Tensor
    coding_order: Tensor  # pixel indices, sorted by wavefront
    wavefront_starts: Tensor  # offsets into coding_order
    exp_table: Tensor

    def __init__(self, network: ContextModel) -> None:
        super().__init__()
        self.network = network
        self.intensity_count, self.entries_per_nat = INTENSITY_COUNT, TABLE_ENTRIES_PER_NAT
        self.register_buffer("wavefront_of_pixel", torch.from_numpy(WAVEFRONT_OF_PIXEL))
        self.register_buffer("coding_order", torch.cat([*map(torch.from_numpy, WAVEFRONTS)]))
        self.register_buffer("wavefront_starts", torch.tensor([0, *map(len, WAVEFRONTS)]).cumsum(0))
        self.max_table_index = TABLE_ENTRIES_PER_NAT * MAX_LOGIT_GAP
        gaps = torch.arange(self.max_table_index + 1).double() / TABLE_ENTRIES_PER_NAT
        self.register_buffer("exp_table", (MAX_COUNT * (-gaps).exp()).round().float())

    def forward(self, images: Tensor, front: Tensor) -> PredictOutput:
        """Return frequencies (N, K, 256) for the K pixels of `images` in wavefront `front`."""
        start, end = int(self.wavefront_starts[front]), int(self.wavefront_starts[front + 1])
        return PredictOutput(self.predict_counts(images, front, self.coding_order[start:end]))

    def predict_counts(self, images: Tensor, front: Tensor, pixel_indices: Tensor) -> Tensor:
        """Return the frequencies of the pixels `pixel_indices` (K,), which are in `front`."""
        pixels, is_decoded = images.flatten(1).long(), self.wavefront_of_pixel < front
        zeros = torch.zeros([pixels.size(0), self.intensity_count], device=images.device)
        histogram = zeros.scatter_add(1, pixels, is_decoded.to(torch.float32).expand_as(pixels))
        neighbors = F.pad(pixels, (0, 1))[:, self.network.neighbor_indices[pixel_indices]]
        logits = self.network(neighbors, histogram.unsqueeze(1), pixel_indices)
        gaps = logits.amax(2, keepdim=True) - logits
        table_indices = (gaps * self.entries_per_nat).clamp(max=float(self.max_table_index))
        return self.exp_table[table_indices.long()]


def build_codec_export(network: ContextModel, dataset: ImageDataset) -> Export:
    """Convert `network` to fixed point in place, and build its `predict` entry point."""
    convert_to_fixed_point(network)
    images = replace(
        dataset.input_spec, description="only earlier wavefronts are read", preprocessing="exact"
    )
    wavefront = TensorSpec(
        "front", "int64", (), "index of the wavefront to predict", (0, len(WAVEFRONTS) - 1)
    )
    counts = TensorSpec(
        "counts", "float32", ("N", "K", INTENSITY_COUNT), "identical on every runtime"
    )
    predict = Entry(
        "predict",
        "Integer frequencies of each intensity, for the pixels where x + 3y = front, from the top.",
        (images, wavefront),
        (counts,),
        tolerance=0,
        min_match_fraction=1.0,
    )
    return Export(((predict, PredictEntry(network)),))
