"""Recipes of the class-conditional TarFlows."""

from functools import partial
from typing import Annotated, Self

import numpy as np
import torch
from msgspec import Meta
from torch import Tensor, nn

from zoo import tasks
from zoo.artifacts.card import Metric
from zoo.errors import InputError
from zoo.networks.likelihood.tarflow import HEAD_DIM, TarFlow
from zoo.tasks.pixelcnn import NO_LABEL
from zoo.tasks.tarflow import MAX_GUIDANCE

from ...data.augmentation import random_crop_and_flip
from ...data.images import CIFAR10, FASHION_MNIST, MNIST
from ...data.store import DatasetStore
from ...engine import (
    AnyRecipe,
    Export,
    ImageRecipe,
    PositiveFloat,
    PositiveInt,
    Step,
    TensorColumns,
    UnitInterval,
    create_muon_and_adam,
)
from ..density_recipe import DensitySettings
from ..quality.metrics import evaluate_class_accuracy, evaluate_sample_quality
from .entries import build_tarflow_export

MAX_SCORED_IMAGES = 2000


class TarFlowSettings(DensitySettings, frozen=True, kw_only=True):
    batch_size: PositiveInt = 250
    learning_rate: PositiveFloat = 0.006
    adam_rate: PositiveFloat = 0.003
    weight_decay: UnitInterval = 0.05
    width: PositiveInt = 128
    blocks: PositiveInt = 4
    layers: PositiveInt = 3  # in each block
    patch_size: PositiveInt = 4
    noise_std: PositiveFloat = 0.1  # of the noise augmentation, on pixels in [-1, 1]
    label_dropout: UnitInterval = 0.25  # so that one network models both p(x) and p(x | class)
    # These two affect sampling only.
    guidance: Annotated[float, Meta(ge=0, le=MAX_GUIDANCE)] = 1.0  # the default of `sample`
    attention_temperature: PositiveFloat = 1.5  # of the reference that guides an unlabelled image

    def __post_init__(self) -> None:
        if self.width % HEAD_DIM:
            raise ValueError(f"width must be a multiple of {HEAD_DIM}, not {self.width}")


class TarFlowRecipe(ImageRecipe[TarFlowSettings, TarFlow, tasks.TarFlow]):
    """Maximizes the density of noised images. The loss is in nats per dimension."""

    task = "tarflow"
    max_grad_norm = 1.0
    uses_labels = True
    supports_cuda_graph = True

    def get_summary(self) -> str:
        return f"A Transformer flow that generates {self.dataset.credit.name} images by class."

    def get_limitations(self) -> str:
        return "log_prob is the density of noised images, and is not comparable with bits/dim."

    def build_network(self) -> TarFlow:
        settings, image_size = self.settings, self.dataset.shape[0]
        if image_size % settings.patch_size or settings.patch_size == image_size:
            raise InputError(
                f"patch_size must be a proper divisor of the image size, {image_size}, "
                f"not {settings.patch_size}."
            )
        return TarFlow(
            image_shape=self.dataset.shape,
            patch_size=settings.patch_size,
            class_count=len(self.dataset.labels),
            width=settings.width,
            block_count=settings.blocks,
            layer_count=settings.layers,
        )

    def compile_network(self, network: TarFlow) -> None:
        for block in network.blocks:
            block.compile(dynamic=False)

    def create_optimizers(self, network: TarFlow) -> list[torch.optim.Optimizer]:
        hidden_modules: list[nn.Module] = [block.layers for block in network.blocks]
        settings = self.settings
        rates = settings.learning_rate, settings.adam_rate
        return create_muon_and_adam(network, hidden_modules, *rates, settings.weight_decay)

    def compute_loss(self, network: TarFlow, batch: TensorColumns, step: Step) -> dict[str, Tensor]:
        images, labels = batch
        generator, device = step.generator, step.generator.device
        if network.training and images.ndim == 4 and self.dataset.is_flip_invariant:
            images = random_crop_and_flip(images, images.size(1), 0, generator)
        noise = torch.randn(images.shape, generator=generator, device=device).to(images.device)
        uniform_noise = torch.rand(len(labels), generator=generator, device=device)
        is_dropped = uniform_noise.to(labels.device) < self.settings.label_dropout
        noised_images = images / 127.5 - 1 + self.settings.noise_std * noise
        _, log_prob = network(noised_images, labels.masked_fill(is_dropped, NO_LABEL))
        return {"loss": -log_prob.mean() / images[0].numel()}

    def build_export(self, network: TarFlow) -> Export:
        settings = self.settings
        return build_tarflow_export(
            network, self.dataset, settings.noise_std, settings.attention_temperature
        )

    def evaluate_export(self, model: tasks.TarFlow, store: DatasetStore) -> list[Metric]:
        images, _ = self.dataset.load_test_split(store)
        images = np.random.default_rng(0).permutation(images)[:MAX_SCORED_IMAGES]
        loss = -float(model.log_prob(images).mean()) / images[0].size
        split = self.dataset.describe_split("test", len(images))
        protocol = (
            f"Chosen at random, with no label. Pixels in [-1, 1] plus noise of standard deviation "
            f"{self.settings.noise_std:g}, so it is not comparable with bits/dim."
        )
        guidance = f"at guidance {model.default_guidance:g}, denoised"
        return [
            Metric("Noised-image NLL", loss, "nats/dim", split, protocol),
            *evaluate_sample_quality(
                self.dataset, store, partial(model.sample, seed=0), f"unconditional, {guidance}"
            ),
            *evaluate_class_accuracy(
                self.dataset,
                store,
                lambda labels: model.sample(len(labels), seed=0, label=labels),
                guidance,
            ),
        ]

    def with_smoke_test_settings(self) -> Self:
        recipe = super().with_smoke_test_settings()
        return recipe.with_settings(width=HEAD_DIM, blocks=2, layers=1, batch_size=32)


RECIPES: list[AnyRecipe] = [
    TarFlowRecipe(
        "tarflow-mnist", TarFlowSettings(epochs=180, reports=12, label_dropout=0.5), MNIST
    ),
    TarFlowRecipe("tarflow-fashion", TarFlowSettings(epochs=53), FASHION_MNIST),
    TarFlowRecipe("tarflow-cifar", TarFlowSettings(epochs=38), CIFAR10),
]
