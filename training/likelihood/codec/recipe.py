"""The recipe of the codec's context model."""

import math
from pathlib import Path
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor

import zoo
from zoo.array_types import Pixels
from zoo.artifacts.card import Metric
from zoo.errors import InputError, ZooError
from zoo.networks.likelihood.codec import COPY_COUNT, ContextModel
from zoo.networks.likelihood.intensities import INTENSITY_COUNT
from zoo.tasks.codec import WAVEFRONT_OF_PIXEL, WAVEFRONTS, Codec

from ...data.custom import CustomData
from ...data.images import ImageDataset
from ...data.store import DatasetStore
from ...engine import (
    Export,
    ImageRecipe,
    ImageSettings,
    PositiveFloat,
    PositiveInt,
    RandomStream,
    Step,
    TensorColumns,
    UnitInterval,
    create_generator,
    create_muon_and_adam,
)
from .entries import build_codec_export

EVAL_IMAGE_COUNT = 1000  # compressed into one file
SINGLE_IMAGE_COUNT = 100  # of those, also compressed into one file each
# The number of predicted pixels is padded, since each new matmul shape compiles a new kernel.
PIXEL_COUNT_MULTIPLE = 256


class CodecSettings(ImageSettings, frozen=True, kw_only=True):
    width: PositiveInt = 192
    layers: PositiveInt = 2
    # Probability of training on a background pixel whose nearest neighbors are all background.
    blank_share: PositiveFloat = 0.08
    epochs: PositiveInt = 5
    batch_size: PositiveInt = 16
    learning_rate: PositiveFloat = 0.008  # of Muon
    adam_rate: PositiveFloat = 0.003  # learning rate of the parameters that Muon does not train
    weight_decay: UnitInterval = 0.03


def load_eval_images(dataset: ImageDataset, store: DatasetStore) -> Pixels:
    """Return a fixed random subset of at most `EVAL_IMAGE_COUNT` test images."""
    images, _ = dataset.load_test_split(store)
    order = torch.randperm(len(images), generator=create_generator(0, RandomStream.DATA))
    return images[order[:EVAL_IMAGE_COUNT]]


def count_decoded_intensities(pixels: Tensor, wavefront_of_pixel: Tensor) -> Tensor:
    """Return (N, wavefronts + 1, 256): the histogram of `pixels` (N, 784) before each wavefront."""
    counts = pixels.new_zeros(
        len(pixels), (len(WAVEFRONTS) + 1) * INTENSITY_COUNT, dtype=torch.float32
    )
    bin_indices = (wavefront_of_pixel + 1) * INTENSITY_COUNT + pixels
    counts.scatter_add_(1, bin_indices, torch.ones_like(pixels).float())
    return counts.view(len(pixels), -1, INTENSITY_COUNT).cumsum(1)


def sample_pixels(probabilities: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """Sample each pixel with at least its probability (N, 784), by priority sampling.

    Returns:
        Flat indices (M,), and the inverse probability weight (M,) of each.
    """
    uniform_noise = torch.rand(probabilities.shape, generator=generator).to(probabilities.device)
    accepted_count = int((uniform_noise < probabilities).sum())
    padded_count = PIXEL_COUNT_MULTIPLE * math.ceil(accepted_count / PIXEL_COUNT_MULTIPLE)
    keys = (uniform_noise / probabilities).flatten()
    lowest_keys, indices = keys.topk(min(len(keys), padded_count), largest=False, sorted=False)
    threshold = lowest_keys.max().clamp(min=1)
    return indices, 1 / (probabilities.flatten()[indices] * threshold).clamp(max=1)


class CodecRecipe(ImageRecipe[CodecSettings, ContextModel, Codec]):
    """Trains the context model by maximum likelihood, and evaluates it on real files."""

    task = "codec"
    max_grad_norm = 1.0

    def get_summary(self) -> str:
        dataset_name = self.dataset.credit.name
        return f"A lossless compressor of 28 x 28 grayscale images, trained on {dataset_name}."

    def get_limitations(self) -> str:
        return (
            "Any 28 x 28 grayscale image is restored exactly, but an out-of-distribution image can "
            "compress to more than its raw size."
        )

    def with_custom_data(self, custom_data: CustomData) -> Self:
        raise InputError(f"{self.name} trains on a public data set only, so it cannot use --from.")

    def validate_replacement(self, previous_directory: Path, model: Codec) -> None:
        previous = zoo.load(previous_directory.name, root=previous_directory.parent)
        if (
            isinstance(previous, Codec)
            and not previous.card.training.smoke_test
            and previous.model_id != model.model_id
        ):
            raise InputError(
                f"Files that {previous_directory} compressed would not open with the new "
                "weights. The checkpoint is saved: repeat the command with another --out."
            )

    def with_smoke_test_settings(self) -> Self:
        return super().with_smoke_test_settings().with_settings(width=32)

    def build_network(self) -> ContextModel:
        return ContextModel(self.settings.width, self.settings.layers)

    def create_optimizers(self, network: ContextModel) -> list[torch.optim.Optimizer]:
        muon_modules = [
            network.neighbor_projection,
            network.histogram_projection,
            network.hidden_layers,
            network.logit_projection,
        ]
        settings = self.settings
        return create_muon_and_adam(
            network, muon_modules, settings.learning_rate, settings.adam_rate, settings.weight_decay
        )

    def compute_loss(
        self, network: ContextModel, batch: TensorColumns, step: Step
    ) -> dict[str, Tensor]:
        """Estimate the bits/dim. Training subsamples background pixels and reweights them."""
        images, _ = batch
        pixels = images.flatten(1).long()
        wavefront_of_pixel = torch.from_numpy(WAVEFRONT_OF_PIXEL).to(pixels.device)
        counts = count_decoded_intensities(pixels, wavefront_of_pixel)
        neighbors = F.pad(images.flatten(1), (0, 1))[:, network.neighbor_indices]

        is_background = (pixels == 0) & (neighbors[:, :, :COPY_COUNT].amax(2) == 0)
        background_probability = self.settings.blank_share if network.training else 1.0
        probabilities = torch.where(is_background, background_probability, 1.0)
        flat_indices, weights = sample_pixels(probabilities, step.generator)
        image_indices, pixel_indices = torch.unravel_index(flat_indices, pixels.shape)

        logits = network(
            neighbors[image_indices, pixel_indices].long(),
            counts[image_indices, wavefront_of_pixel[pixel_indices]],
            pixel_indices,
        )
        nats = F.cross_entropy(logits, pixels[image_indices, pixel_indices], reduction="none")
        return {"loss": (weights * nats).sum() / pixels.numel() / math.log(2)}

    def build_export(self, network: ContextModel) -> Export:
        return build_codec_export(network, self.dataset)

    def evaluate_export(self, model: Codec, store: DatasetStore) -> list[Metric]:
        images = load_eval_images(self.dataset, store)
        compressed = model.compress(images)
        if not (model.decompress(compressed) == images).all():
            raise ZooError(f"{self.name} is not lossless: {len(images)} images fail a round trip.")
        file_sizes = [len(model.compress(image[None])) for image in images[:SINGLE_IMAGE_COUNT]]
        return [
            Metric(
                "File bits/dim",
                8 * len(compressed) / images.size,
                "",
                self.dataset.describe_split("test, at random", len(images)),
                "One real file, header included.",
            ),
            Metric(
                "One image alone",
                sum(file_sizes) / len(file_sizes),
                "bytes",
                self.dataset.describe_split("test, at random", len(file_sizes)),
                "The mean file size, header included.",
            ),
        ]
