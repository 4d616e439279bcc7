"""Hyperparameters of the CIFAR networks. Field names are `--set` keys, and are stored in cards."""

from typing import Annotated

from msgspec import Meta

from zoo.networks.depth.resnet import ResNetConfig

from ..engine import ImageSettings, PositiveFloat, PositiveInt, UnitInterval


class DepthSettings(ImageSettings, frozen=True, kw_only=True):
    depth: PositiveInt
    residual: bool
    batch_norm: bool = True
    pre_activation: bool = False
    epochs: PositiveInt = 45
    batch_size: PositiveInt = 128
    learning_rate: PositiveFloat = 0.15
    weight_decay: UnitInterval = 5e-4
    small_crop_share: UnitInterval = 0.7  # fraction of steps on 24 x 24 crops, at half the cost
    held_out: Annotated[int, Meta(ge=0)] = 0  # validation split size; 0 records the test curve
    reports: PositiveInt = 45

    def __post_init__(self) -> None:
        if self.depth < 8 or self.depth % 6 != 2:
            raise ValueError(f"depth must be 6n + 2, such as 20, 32 or 56, not {self.depth}")

    @property
    def network_config(self) -> ResNetConfig:
        return ResNetConfig(self.depth, self.residual, self.batch_norm, self.pre_activation)
