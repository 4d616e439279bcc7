"""Recipes that fine-tune an imported ImageNet ResNet on custom images."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Self

import torch
from msgspec import Meta
from torch import Tensor

from zoo.array_types import Pixels
from zoo.artifacts.card import DatasetInfo
from zoo.imagenet import IMAGE_SIZE, PUBLISHED_RESNETS
from zoo.networks.depth.imagenet_resnet import BLOCK_COUNTS, ImageNetResNet

from ...data.augmentation import random_crop_and_flip
from ...data.images import ImageDataset
from ...data.store import DataError, DatasetStore
from ...engine import ImageSettings, PositiveFloat, PositiveInt, Step, TensorColumns, UnitInterval
from ..classifier_recipe import ClassifierRecipe, compute_classification_metrics

MIN_STEPS = 60  # pretrained weights need far fewer than the engine's default
HEAD_LR_MULTIPLIER = 10


class ImageNetDataset(ImageDataset):
    """Describes ImageNet-1k, which cannot be downloaded without registration."""

    def _load_split(self, store: DatasetStore, split: str) -> tuple[Pixels, Pixels]:
        raise DataError(
            "ImageNet is not downloadable, so this recipe needs --from DIR. To fine-tune published "
            "weights, run `landmark-zoo import` first, and add --pretrained."
        )


IMAGENET = ImageNetDataset(
    shape=(IMAGE_SIZE, IMAGE_SIZE, 3),
    preprocessing="imagenet",
    labels=tuple(map(str, range(1000))),  # an import replaces them with the class names
    credit=DatasetInfo(
        "ImageNet-1k",
        "Olga Russakovsky, Jia Deng and others (2015)",
        "The images are for non-commercial research and education.",
    ),
    is_flip_invariant=True,
)


class ImageNetSettings(ImageSettings, frozen=True, kw_only=True):
    depth: PositiveInt
    epochs: PositiveInt = 5
    batch_size: PositiveInt = 16
    learning_rate: PositiveFloat = 1e-3
    weight_decay: UnitInterval = 0.01
    crop_padding: Annotated[int, Meta(ge=0, lt=IMAGE_SIZE)] = 16  # in pixels
    reports: PositiveInt = 5

    def __post_init__(self) -> None:
        if self.depth not in BLOCK_COUNTS:
            raise ValueError(f"depth must be one of {list(BLOCK_COUNTS)}, not {self.depth}")


@dataclass(frozen=True)
class ImageNetRecipe(ClassifierRecipe[ImageNetSettings, ImageNetResNet]):
    """Trains every layer with AdamW, and the head at a higher learning rate."""

    def get_summary(self) -> str:
        dataset_name = self.dataset.credit.name
        return f"A residual network of {self.settings.depth} layers for {dataset_name}."

    def build_network(self) -> ImageNetResNet:
        return ImageNetResNet(self.settings.depth, len(self.dataset.labels))

    def create_optimizers(self, network: ImageNetResNet) -> list[torch.optim.Optimizer]:
        rate = self.settings.learning_rate
        groups: list[dict[str, Any]] = [
            {"params": [*network.stem.parameters(), *network.blocks.parameters()]},
            {"params": [*network.head.parameters()], "lr": HEAD_LR_MULTIPLIER * rate},
        ]
        return [
            torch.optim.AdamW(groups, rate, weight_decay=self.settings.weight_decay, fused=True)
        ]

    def compute_loss(
        self, network: ImageNetResNet, batch: TensorColumns, step: Step
    ) -> dict[str, Tensor]:
        images, labels = batch
        if network.training:
            padding, flip = self.settings.crop_padding, self.dataset.is_flip_invariant
            images = random_crop_and_flip(images, IMAGE_SIZE, padding, step.generator, flip)
        return compute_classification_metrics(network(images), labels)

    def with_min_steps(self, batches_per_epoch: int) -> Self:
        required_epochs = math.ceil(MIN_STEPS / max(1, batches_per_epoch))
        return self.with_settings(epochs=max(self.settings.epochs, required_epochs))


RECIPES = [
    ImageNetRecipe(resnet.model_name, ImageNetSettings(depth=depth), IMAGENET)
    for depth, resnet in PUBLISHED_RESNETS.items()
]
