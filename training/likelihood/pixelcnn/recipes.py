"""Recipes of the masked and the gated PixelCNN."""

import math
from collections.abc import Mapping
from typing import Annotated, Self

import torch
import torch.nn.functional as F
from msgspec import Meta
from torch import Tensor, nn

from zoo.networks.likelihood.pixelcnn.background import GatedWithBackground
from zoo.networks.likelihood.pixelcnn.gated import GatedPixelCNN
from zoo.networks.likelihood.pixelcnn.masked import MaskedPixelCNN
from zoo.networks.likelihood.pixelcnn.neighborhood import gather_pixels
from zoo.tasks import PixelCNN
from zoo.tasks.pixelcnn import NO_LABEL

from ...data.augmentation import random_crop_and_flip
from ...data.images import CIFAR10, FASHION_MNIST, MNIST
from ...engine import AnyRecipe, Data, Export, PositiveInt, Step, TensorColumns, UnitInterval
from ..density_recipe import DensityRecipe, DensitySettings
from .discriminative import compute_margin_loss, sample_negative_labels
from .entries import PixelCNNNetwork, build_gated_export, build_masked_export
from .ood_calibration import create_ood_artifact
from .pixel_sampling import sample_pixels_by_priority
from .receptive_field import create_receptive_field_artifact

BACKGROUND_BATCH_FRACTION = 1 / 8  # the background model is small, and needs no more of a batch
BACKGROUND_LOSS_WEIGHT = 0.1
MARGIN_LOSS_WEIGHT = 4.0
FINETUNE_LR_MULTIPLIER = 0.35
AUGMENTED_FRACTION = 0.88  # of the epochs. The others restore the true positions of the images.


class PixelCNNSettings(DensitySettings, frozen=True, kw_only=True):
    layers: PositiveInt
    # Fraction of the pixels of grayscale images that a training step predicts.
    pixel_share: Annotated[float, Meta(ge=0.01, le=1)] = 1.0


class MaskedPixelCNNSettings(PixelCNNSettings, frozen=True, kw_only=True):
    components: PositiveInt = 5  # of an RGB pixel's logistic mixture


class GatedPixelCNNSettings(PixelCNNSettings, frozen=True, kw_only=True):
    width: PositiveInt = 64  # channels of the vertical stack
    layers: PositiveInt = 8
    row_width: PositiveInt = 96  # channels of the horizontal stack
    row_layers: PositiveInt = 3
    # Label dropout probability, so that one network models both p(x) and p(x | class).
    unlabelled_share: UnitInterval = 0.5
    # Additional steps of discriminative fine-tuning, as a fraction of the epochs' steps.
    rival_share: UnitInterval = 0.0
    max_shift: Annotated[int, Meta(ge=0, le=8)] = 0  # of the random translations, in pixels
    # Weight of an additional cross-entropy of whether each pixel is in the upper 128 intensities.
    shape_weight: Annotated[float, Meta(ge=0)] = 0.0


def estimate_log_probs(
    network: PixelCNNNetwork,
    images: Tensor,
    labels: Tensor,
    pixel_indices: Tensor,
    weights: Tensor,
    shape_weight: float = 0.0,
) -> Tensor:
    """Estimate log p(image | label) (N,), in nats, from a weighted sample of the pixels.

    `shape_weight` scales the log-probability of each pixel's top bit, which affects the gradient
    and not the value. It needs a categorical head.
    """
    distribution = network(images, labels, pixel_indices)
    pixels = gather_pixels(images, pixel_indices)
    log_probs = network.head.log_prob(distribution, pixels)
    if shape_weight:
        top_bit_logits = distribution.float().view(-1, 2, 128).logsumexp(2)
        top_bit_log_probs = top_bit_logits.log_softmax(1).gather(1, pixels // 128)
        log_probs = log_probs + shape_weight * (top_bit_log_probs - top_bit_log_probs.detach())
    image_indices = pixel_indices // (images.shape[1] * images.shape[2])
    return log_probs.new_zeros(len(images)).index_add(0, image_indices, weights * log_probs.sum(1))


def convert_to_bits_per_dim(nats_per_image: Tensor, images: Tensor) -> Tensor:
    """Convert `nats_per_image` to bits for each value of one of `images`."""
    return nats_per_image / (images[0].numel() * math.log(2))


class PixelCNNRecipe[S: PixelCNNSettings, N: nn.Module](DensityRecipe[S, N, PixelCNN]):
    """The likelihood loss that both architectures share."""

    task = "pixelcnn"
    evaluation_protocol = "Exact, on 8-bit pixels, with no label given."

    def sample_pixels(self, images: Tensor, is_training: bool, step: Step) -> tuple[Tensor, Tensor]:
        """Return the indices and weights of the pixels to predict. Validation and RGB use all."""
        fraction = self.settings.pixel_share if is_training and images.ndim == 3 else 1
        return sample_pixels_by_priority(images, fraction, step.generator)

    def compute_bits_per_dim(
        self,
        network: PixelCNNNetwork,
        images: Tensor,
        labels: Tensor,
        step: Step,
        shape_weight: float = 0.0,
    ) -> Tensor:
        """Return the mean negative log-likelihood of `images` given `labels`, in bits/dim."""
        pixel_indices, weights = self.sample_pixels(images, network.training, step)
        log_probs = estimate_log_probs(
            network, images, labels, pixel_indices, weights, shape_weight
        )
        return convert_to_bits_per_dim(-log_probs.mean(), images)


class MaskedPixelCNNRecipe(PixelCNNRecipe[MaskedPixelCNNSettings, MaskedPixelCNN]):
    """Trains an unconditional masked PixelCNN by maximum likelihood."""

    def get_summary(self) -> str:
        return f"A PixelCNN with masks A and B that generates {self.dataset.credit.name} images."

    def build_network(self) -> MaskedPixelCNN:
        settings = self.settings
        return MaskedPixelCNN(
            self.dataset.shape, settings.width, settings.layers, settings.components
        )

    def compile_network(self, network: MaskedPixelCNN) -> None:
        for block in network.blocks:  # Inductor 2.11 fails an assertion on the whole network
            block.compile(dynamic=False)

    def get_muon_modules(self, network: MaskedPixelCNN) -> list[nn.Module]:
        return [network.input_projection, network.blocks, network.output_projection]

    def compute_loss(
        self, network: MaskedPixelCNN, batch: TensorColumns, step: Step
    ) -> dict[str, Tensor]:
        images, labels = batch
        return {"loss": self.compute_bits_per_dim(network, images, labels, step)}

    def build_export(self, network: MaskedPixelCNN) -> Export:
        return build_masked_export(network, self.dataset)

    def create_extra_artifacts(
        self, network: MaskedPixelCNN, model: PixelCNN, data: Data
    ) -> Mapping[str, bytes]:
        return create_receptive_field_artifact(network, self.dataset.shape)

    def with_smoke_test_settings(self) -> Self:
        return super().with_smoke_test_settings().with_settings(batch_size=16, width=16, layers=2)


class GatedPixelCNNRecipe(PixelCNNRecipe[GatedPixelCNNSettings, GatedWithBackground]):
    """Trains a class-conditional gated PixelCNN, and its background model for OOD detection."""

    uses_labels = True

    def get_summary(self) -> str:
        return f"A gated PixelCNN that generates {self.dataset.credit.name} images pixel by pixel."

    def build_network(self) -> GatedWithBackground:
        gated = GatedPixelCNN(
            image_size=self.dataset.shape[0],
            class_count=len(self.dataset.labels),
            vertical_width=self.settings.width,
            vertical_depth=self.settings.layers,
            horizontal_width=self.settings.row_width,
            horizontal_depth=self.settings.row_layers,
        )
        return GatedWithBackground(gated)

    def compile_network(self, network: GatedWithBackground) -> None:
        network.gated.compile(dynamic=False)

    def get_muon_modules(self, network: GatedWithBackground) -> list[nn.Module]:
        gated = network.gated
        return [
            gated.stem,
            gated.local_conv,
            gated.left_projection,
            gated.histogram_projection,
            *(layer.conv for layer in gated.vertical_stack),
            gated.vertical_projection,
            gated.horizontal_stack,
            network.background.mlp,
        ]

    @property
    def finetune_fraction(self) -> float:
        has_negative_labels = len(self.dataset.labels) > 1
        return self.settings.rival_share if has_negative_labels else 0.0

    def get_phase(self, progress: float) -> tuple[bool, bool]:
        """Return whether images are shifted, and whether the fine-tuning has begun."""
        return self.settings.max_shift > 0 and progress < AUGMENTED_FRACTION, progress > 1

    def compute_lr_multiplier(self, progress: float) -> float:
        """Repeat the schedule, with a lower peak, during fine-tuning."""
        if progress < 1:
            return super().compute_lr_multiplier(progress)
        finetune_progress = (progress - 1) / self.finetune_fraction
        return FINETUNE_LR_MULTIPLIER * super().compute_lr_multiplier(finetune_progress)

    def compute_loss(
        self, network: GatedWithBackground, batch: TensorColumns, step: Step
    ) -> dict[str, Tensor]:
        images, labels = batch
        is_augmented, is_finetuning = self.get_phase(step.progress)
        if network.training and is_augmented:
            padded = F.pad(images, [self.settings.max_shift] * 4)
            images = random_crop_and_flip(padded, images.size(1), 0, step.generator, flip=False)
        if network.training and is_finetuning:
            metrics = self.compute_finetune_loss(network.gated, images, labels, step)
        else:
            dropout_probability = self.settings.unlabelled_share if network.training else 1.0
            is_dropped = (
                torch.rand(len(labels), generator=step.generator, device=step.generator.device)
                < dropout_probability
            )
            input_labels = labels.masked_fill(is_dropped.to(labels.device), NO_LABEL)
            bits_per_dim = self.compute_bits_per_dim(
                network.gated, images, input_labels, step, self.settings.shape_weight
            )
            metrics = {"loss": bits_per_dim}
        subset_size = math.ceil(
            len(images) * (BACKGROUND_BATCH_FRACTION if network.training else 1)
        )
        background_loss = self.compute_bits_per_dim(
            network.background, images[:subset_size], labels[:subset_size], step
        )
        # This term has the background loss's gradient but value 0, so "loss" stays in bits/dim.
        gradient_only = background_loss - background_loss.detach()
        loss = metrics["loss"] + BACKGROUND_LOSS_WEIGHT * gradient_only
        return metrics | {"loss": loss, "background": background_loss}

    def compute_finetune_loss(
        self, network: GatedPixelCNN, images: Tensor, labels: Tensor, step: Step
    ) -> dict[str, Tensor]:
        """Return the negative log-likelihood plus a margin loss against negative labels.

        The first quarter of the batch is unlabeled, so that p(x) keeps training.
        """
        unlabeled_count, shape_weight = len(images) // 4, self.settings.shape_weight
        negative_labels = sample_negative_labels(
            images, labels, len(self.dataset.labels), step.generator
        )
        labeled_images = images[unlabeled_count:]
        pixel_indices, weights = self.sample_pixels(labeled_images, True, step)
        positive_log_probs, negative_log_probs = (
            estimate_log_probs(
                network,
                labeled_images,
                input_labels[unlabeled_count:],
                pixel_indices,
                weights,
                shape_weight,
            )
            for input_labels in (labels, negative_labels)
        )
        margin_loss = compute_margin_loss(positive_log_probs, negative_log_probs)
        loss = convert_to_bits_per_dim(
            MARGIN_LOSS_WEIGHT * margin_loss - positive_log_probs.mean(), images
        )
        if unlabeled_count:
            no_labels = torch.full_like(labels[:unlabeled_count], NO_LABEL)
            unconditional_loss = self.compute_bits_per_dim(
                network, images[:unlabeled_count], no_labels, step, shape_weight
            )
            loss = loss.lerp(unconditional_loss, unlabeled_count / len(images))
        return {"loss": loss, "shortfall": margin_loss}  # a stored key of history.json

    def build_export(self, network: GatedWithBackground) -> Export:
        return build_gated_export(network, self.dataset)

    def create_extra_artifacts(
        self, network: GatedWithBackground, model: PixelCNN, data: Data
    ) -> Mapping[str, bytes]:
        validation_images = data.validation[0].cpu().numpy()
        return {
            **create_receptive_field_artifact(network.gated, self.dataset.shape),
            **create_ood_artifact(model, validation_images),
        }

    def count_parameters(self, network: GatedWithBackground) -> int:
        """Count the PixelCNN's parameters, without the background model's."""
        return sum(parameter.numel() for parameter in network.gated.parameters())

    def with_smoke_test_settings(self) -> Self:
        recipe = super().with_smoke_test_settings()
        return recipe.with_settings(batch_size=16, width=8, layers=2, row_width=16, row_layers=1)


LONG_RUN_SETTINGS = {"batch_size": 125, "adam_rate": 0.003, "weight_decay": 0.05, "reports": 12}
RECIPES: list[AnyRecipe] = [
    GatedPixelCNNRecipe(
        "pixelcnn-gated-mnist",
        GatedPixelCNNSettings(
            epochs=36,
            width=96,
            layers=12,
            row_width=128,
            unlabelled_share=0.7,
            rival_share=0.04,
            max_shift=2,
            shape_weight=1.0,
        ),
        MNIST,
        custom_data_settings=GatedPixelCNNSettings(epochs=4, pixel_share=0.42, rival_share=0.15),
    ).with_settings(**LONG_RUN_SETTINGS),
    GatedPixelCNNRecipe(
        "pixelcnn-gated-fashion", GatedPixelCNNSettings(epochs=3, pixel_share=0.64), FASHION_MNIST
    ),
    MaskedPixelCNNRecipe(
        "pixelcnn-mnist",
        MaskedPixelCNNSettings(epochs=22, width=128, layers=10),
        MNIST,
        custom_data_settings=MaskedPixelCNNSettings(epochs=3, width=64, layers=6, pixel_share=0.42),
    ).with_settings(**LONG_RUN_SETTINGS),
    MaskedPixelCNNRecipe(
        "pixelcnn-cifar",
        MaskedPixelCNNSettings(epochs=32, learning_rate=0.008, width=176, layers=10),
        CIFAR10,
        custom_data_settings=MaskedPixelCNNSettings(epochs=4, width=96, layers=5),
    ).with_settings(**LONG_RUN_SETTINGS | {"adam_rate": 0.002}),
]
