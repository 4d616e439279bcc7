"""The base recipe of the PixelCNNs and the image flows, which minimize bits per dimension."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self

import torch
from torch import nn

from zoo.artifacts.card import Metric
from zoo.tasks.density import TEST_BITS_METRIC, ImageDensity

from ..data.custom import CustomData
from ..data.store import DatasetStore
from ..engine import (
    ImageRecipe,
    ImageSettings,
    PositiveFloat,
    PositiveInt,
    Pretrained,
    UnitInterval,
    create_muon_and_adam,
)
from .quality.metrics import evaluate_sample_quality


class DensitySettings(ImageSettings, frozen=True, kw_only=True):
    width: PositiveInt
    batch_size: PositiveInt = 16
    learning_rate: PositiveFloat = 0.01  # of Muon
    adam_rate: PositiveFloat = 0.004  # learning rate of the parameters that Muon does not train
    weight_decay: UnitInterval = 0.01
    held_out: PositiveInt = 500
    reports: PositiveInt = 10


@dataclass(frozen=True)
class DensityRecipe[S: DensitySettings, N: nn.Module, M: ImageDensity](ImageRecipe[S, N, M]):
    """Trains with Muon and Adam, and evaluates test bits/dim and sample quality.

    Attributes:
        custom_data_settings: The defaults with `--from`, if `settings` would take hours on a CPU.
    """

    custom_data_settings: S | None = None

    evaluation_protocol: ClassVar[str]  # how the test bits/dim are computed, for the card
    max_grad_norm = 1.0
    supports_cuda_graph = True

    @abstractmethod
    def get_muon_modules(self, network: N) -> list[nn.Module]:
        """Return the submodules of `network` whose weight matrices Muon trains."""

    def get_limitations(self) -> str:
        shape = self.dataset.shape
        color_mode = "RGB" if len(shape) == 3 else "grayscale"
        return (
            f"For {shape[0]} x {shape[0]} {color_mode} images only. A high likelihood does not "
            "show that an image is in distribution: simple images, such as blank ones, can score "
            "best."
        )

    def with_custom_data(self, custom_data: CustomData) -> Self:
        settings = self.custom_data_settings or self.settings
        return ImageRecipe.with_custom_data(replace(self, settings=settings), custom_data)

    def with_initial_model(self, model: Pretrained) -> Self:
        """Inherit every setting of the architecture, since the defaults depend on the data."""
        settings = model.card.training.settings
        overrides = {name: settings[name] for name in settings.keys() - {"held_out"}}
        return super().with_initial_model(replace(model, overrides=overrides))

    def create_optimizers(self, network: N) -> list[torch.optim.Optimizer]:
        return create_muon_and_adam(
            network,
            self.get_muon_modules(network),
            self.settings.learning_rate,
            self.settings.adam_rate,
            self.settings.weight_decay,
        )

    def evaluate_export(self, model: M, store: DatasetStore) -> list[Metric]:
        images, _ = self.dataset.load_test_split(store)
        bits_per_dim = float(model.bits_per_dim(images).mean())
        split = self.dataset.describe_split("test", len(images))
        return [
            Metric(TEST_BITS_METRIC, bits_per_dim, "", split, self.evaluation_protocol),
            *evaluate_sample_quality(self.dataset, store, partial(model.sample, seed=0)),
        ]
