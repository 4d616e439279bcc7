"""The entry points of an exported PixelCNN. Parameters of `forward` are named as in the card."""

import torch
from msgspec.structs import replace
from torch import Tensor, nn

from zoo.artifacts.card import Entry, TensorSpec
from zoo.networks.likelihood.intensities import INTENSITY_COUNT
from zoo.networks.likelihood.pixelcnn.background import BackgroundModel, GatedWithBackground
from zoo.networks.likelihood.pixelcnn.gated import GatedPixelCNN
from zoo.networks.likelihood.pixelcnn.logistic_mixture import LogisticMixtureHead
from zoo.networks.likelihood.pixelcnn.masked import MaskedPixelCNN
from zoo.networks.likelihood.pixelcnn.neighborhood import gather_pixels, get_pixel_indices
from zoo.tasks.pixelcnn import NO_LABEL

from ...data.images import ImageDataset
from ...engine import Export
from .outputs import OODFeaturesOutput, PredictOutput, ScoreOutput
from .row_sampler import RowSampler
from .wavefront_sampler import WavefrontSampler

type PixelCNNNetwork = MaskedPixelCNN | GatedPixelCNN | BackgroundModel

# Given more contrast than it was trained on, the RGB network predicts still more, and the sample
# can diverge into noise.
MAX_FEATURE_RMS = 4.5
LOG_PROB_SPEC = TensorSpec("log_prob", "float32", ("N",), "exact, in nats, at temperature 1")


class ScoreEntry(nn.Module):
    """`score`: log p(image) is the sum of all pixels' conditional log-probabilities."""

    def __init__(self, network: PixelCNNNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor, label: Tensor) -> ScoreOutput:
        """Score `images` (N, H, W[, 3]) given `label` (N,), in nats, with one forward pass."""
        pixel_indices = get_pixel_indices(images)
        distribution = self.network(images, label, pixel_indices)
        log_probs = self.network.head.log_prob(distribution, gather_pixels(images, pixel_indices))
        return ScoreOutput(log_probs.view(images.size(0), -1).sum(1), log_probs.view_as(images))


class PredictEntry(nn.Module):
    """`predict`: the full conditional distribution of selected pixels."""

    def __init__(self, network: PixelCNNNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor, label: Tensor, places: Tensor) -> PredictOutput:
        """Return log-probabilities (N, P, C, 256) at `places` (N, P), raster indices per image."""
        all_indices = get_pixel_indices(images).view(images.size(0), -1)
        pixel_indices = all_indices.gather(1, places).view(-1)
        distribution = self.network(images, label, pixel_indices)
        log_probs = self.network.head.compute_conditionals(
            distribution, gather_pixels(images, pixel_indices)
        )
        return PredictOutput(log_probs.view(places.size(0), places.size(1), -1, log_probs.size(2)))


class OODFeaturesEntry(nn.Module):
    """`weigh`: the three log-probabilities from which the OOD scores are computed."""

    def __init__(self, network: GatedWithBackground) -> None:
        super().__init__()
        self.gated, self.background = network.gated, ScoreEntry(network.background)
        self.no_label = NO_LABEL

    def forward(self, images: Tensor) -> OODFeaturesOutput:
        """Return three arrays (N,), in nats, for `images` (N, H, W)."""
        batch_size, pixel_indices = images.size(0), get_pixel_indices(images)
        labels = torch.full([batch_size], self.no_label, device=images.device).long()
        conditionals = self.gated(images, labels, pixel_indices).log_softmax(1)
        pixel_log_probs = conditionals.gather(1, gather_pixels(images, pixel_indices))
        negative_entropies = (conditionals.exp() * conditionals).sum(1)
        return OODFeaturesOutput(
            pixel_log_probs.view(batch_size, -1).sum(1),
            self.background(images, labels)[0],
            negative_entropies.view(batch_size, -1).sum(1),
        )


def _build_common_entries(
    network: MaskedPixelCNN | GatedPixelCNN,
    sampler: nn.Module,
    dataset: ImageDataset,
    class_count: int,
) -> tuple[tuple[Entry, nn.Module], ...]:
    """Build `score`, `sample` and `predict`. `class_count` is 0 for an unconditional network."""
    images, image_size, head = dataset.input_spec, dataset.shape[0], network.head
    label = TensorSpec(
        "label",
        "int64",
        ("N",),
        f"a class index, or {NO_LABEL} for none" if class_count else f"always {NO_LABEL}",
        (NO_LABEL, class_count - 1),
    )
    score = Entry(
        "score",
        "The log-probability of each image, from one forward pass.",
        (images, label),
        (
            LOG_PROB_SPEC,
            TensorSpec("pixel_log_probs", "float32", images.shape, "the terms of log_prob"),
        ),
        tolerance=1e-3,
        min_match_fraction=1.0,
    )
    noise_axis = (head.noise_dim,) if head.noise_dim > 1 else ()
    noise_shape: tuple[int | str, ...] = ("N", image_size, image_size, *noise_axis)
    sample = Entry(
        "sample",
        "Samples whole images, or completes images whose top rows are known.",
        (
            TensorSpec(
                "noise", "float32", noise_shape, f"uniform, {head.noise_dim} for each pixel", (0, 1)
            ),
            TensorSpec("temperature", "float32", (), "1 is exact, and less is smoother", (0, 2)),
            label,
            replace(images, name="known", description="images whose top rows are kept"),
            TensorSpec("known_rows", "int64", (), "0 samples every row", (0, image_size)),
        ),
        (images, LOG_PROB_SPEC),
        tolerance=1e-3,
        # A rounding difference can change one sampled pixel, and with it all later pixels.
        min_match_fraction=0.75 if head.channel_count == 1 else 0.5,
    )
    pixel_indices = TensorSpec(
        "places", "int64", ("N", "P"), f"{image_size} x row + column", (0, image_size**2 - 1)
    )
    log_probs = TensorSpec(
        "log_probs",
        "float32",
        ("N", "P", head.channel_count, INTENSITY_COUNT),
        "of each intensity of each channel, in nats",
    )
    predict = Entry(
        "predict",
        "The conditional distribution of selected pixels, each given the values before it.",
        (images, label, pixel_indices),
        (log_probs,),
        tolerance=2e-3,
        min_match_fraction=1.0,
    )
    return (score, ScoreEntry(network)), (sample, sampler), (predict, PredictEntry(network))


def build_masked_export(network: MaskedPixelCNN, dataset: ImageDataset) -> Export:
    """Build the export of a masked PixelCNN. Sets an RGB head's `max_feature_rms` in place."""
    if isinstance(network.head, LogisticMixtureHead):
        network.head.max_feature_rms = MAX_FEATURE_RMS
    return Export(_build_common_entries(network, WavefrontSampler(network), dataset, class_count=0))


def build_gated_export(network: GatedWithBackground, dataset: ImageDataset) -> Export:
    """Build the export of a gated PixelCNN: the common entry points, and `weigh`."""
    ood_features = Entry(
        "weigh",
        "The log-probabilities from which out-of-distribution scores are computed.",
        (dataset.input_spec,),
        (
            LOG_PROB_SPEC,
            TensorSpec(
                "background_log_prob", "float32", ("N",), "under a model that reads 4 neighbors"
            ),
            TensorSpec(
                "expected_log_prob", "float32", ("N",), "minus the sum of the pixels' entropies"
            ),
        ),
        tolerance=1e-3,
        min_match_fraction=1.0,
    )
    gated = network.gated
    entries = _build_common_entries(gated, RowSampler(gated), dataset, len(dataset.labels))
    return Export((*entries, (ood_features, OODFeaturesEntry(network))), labels=dataset.labels)
