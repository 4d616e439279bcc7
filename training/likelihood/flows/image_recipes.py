"""Recipes of the flows on grayscale images."""

import math
from typing import Self

import torch
from torch import Tensor, nn

from zoo import tasks
from zoo.networks.likelihood.flows.affine_coupling import AffineCoupling
from zoo.networks.likelihood.flows.image import ImageFlow, ResidualBlock

from ...data.images import FASHION_MNIST, MNIST
from ...engine import AnyRecipe, Export, PositiveFloat, PositiveInt, Step, TensorColumns
from ..density_recipe import DensityRecipe, DensitySettings
from .image_entries import build_image_flow_export


class ImageFlowSettings(DensitySettings, frozen=True, kw_only=True):
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 0.008
    adam_rate: PositiveFloat = 0.003
    width: PositiveInt = 32  # conditioner channels at half resolution
    couplings: PositiveInt = 6
    coarse_width: PositiveInt = 48  # conditioner channels at quarter resolution
    coarse_couplings: PositiveInt = 6
    dequantising_couplings: PositiveInt = 2


class ImageFlowRecipe(DensityRecipe[ImageFlowSettings, ImageFlow, tasks.ImageFlow]):
    """Trains a flow and its dequantizer on the variational bound, in bits/dim."""

    task = "image-flow"
    evaluation_protocol = (
        "An upper bound, on 8-bit pixels, from one dequantization sample for each image."
    )

    def get_summary(self) -> str:
        return f"A coupling flow that maps Gaussian noise to {self.dataset.credit.name} images."

    def build_network(self) -> ImageFlow:
        return ImageFlow(
            image_size=self.dataset.shape[0],
            fine_width=self.settings.width,
            fine_depth=self.settings.couplings,
            coarse_width=self.settings.coarse_width,
            coarse_depth=self.settings.coarse_couplings,
            dequantization_depth=self.settings.dequantising_couplings,
        )

    def compile_network(self, network: ImageFlow) -> None:
        for module in network.modules():
            if isinstance(module, AffineCoupling) or module is network.dequantizer:
                module.compile(dynamic=False)

    def get_muon_modules(self, network: ImageFlow) -> list[nn.Module]:
        return [module for module in network.modules() if isinstance(module, ResidualBlock)]

    def compute_loss(
        self, network: ImageFlow, batch: TensorColumns, step: Step
    ) -> dict[str, Tensor]:
        images, _ = batch
        noise = torch.randn(
            images.shape, generator=step.generator, device=step.generator.device
        ).to(images.device)
        _, log_prob = network(images, noise)
        return {"loss": -log_prob.mean() / images[0].numel() / math.log(2)}

    def build_export(self, network: ImageFlow) -> Export:
        return build_image_flow_export(network, self.dataset)

    def with_smoke_test_settings(self) -> Self:
        recipe = super().with_smoke_test_settings().with_settings(batch_size=32)
        return recipe.with_settings(width=16, couplings=2, coarse_width=16, coarse_couplings=2)


LONG_RUN_SETTINGS = {
    "batch_size": 250,
    "learning_rate": 0.006,
    "adam_rate": 0.002,
    "weight_decay": 0.03,
    "reports": 12,
}
RECIPES: list[AnyRecipe] = [
    ImageFlowRecipe(
        "flow-mnist",
        ImageFlowSettings(
            epochs=87,
            width=56,
            couplings=8,
            coarse_width=80,
            coarse_couplings=12,
            dequantising_couplings=4,
        ),
        MNIST,
        custom_data_settings=ImageFlowSettings(epochs=11, dequantising_couplings=4),
    ).with_settings(**LONG_RUN_SETTINGS),
    ImageFlowRecipe(
        "flow-fashion",
        ImageFlowSettings(epochs=50, width=48, couplings=8, coarse_width=64),
        FASHION_MNIST,
        custom_data_settings=ImageFlowSettings(epochs=4),
    ).with_settings(**LONG_RUN_SETTINGS),
]
