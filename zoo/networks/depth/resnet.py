"""The CIFAR-10 networks of He et al., "Deep Residual Learning for Image Recognition" (2015).

The pre-activation block is from their "Identity Mappings in Deep Residual Networks" (2016).
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn

from ..layers import LayerList
from ..state_dict import rename_state_dict_keys

STAGE_CHANNELS = (16, 32, 64)
PIXEL_MEAN, PIXEL_STD = 120, 64  # on the uint8 scale


@dataclass(frozen=True)
class ResNetConfig:
    """The architecture of a `CifarResNet`.

    Attributes:
        depth: number of weight layers, 6n + 2 for n blocks in each stage.
        residual: whether blocks have skip connections. False gives the plain network.
        batch_norm: whether to use batch normalization. Without it, convolutions have biases.
        pre_activation: whether normalization and ReLU come before each convolution.
    """

    depth: int
    residual: bool
    batch_norm: bool = True
    pre_activation: bool = False

    def build_conv(self, in_channels: int, out_channels: int, stride: int = 1) -> nn.Conv2d:
        """Build a 3 x 3 convolution with He initialization."""
        conv = nn.Conv2d(in_channels, out_channels, 3, stride, padding=1, bias=not self.batch_norm)
        nn.init.kaiming_normal_(conv.weight, nonlinearity="relu")
        if conv.bias is not None:
            nn.init.zeros_(conv.bias)
        return conv

    def build_norm(self, channels: int) -> list[nn.Module]:
        return [nn.BatchNorm2d(channels)] if self.batch_norm else []

    def build_norm_relu(self, channels: int) -> list[nn.Module]:
        # Without a normalization before it, an in-place ReLU could overwrite the shortcut.
        return [*self.build_norm(channels), nn.ReLU(inplace=self.batch_norm)]


class BasicBlock(nn.Module):
    """Two 3 x 3 convolutions, with a parameter-free skip connection if `config.residual`.

    A block with more `out_channels` than `in_channels` halves the height and the width.
    """

    def __init__(self, in_channels: int, out_channels: int, config: ResNetConfig) -> None:
        super().__init__()
        self.residual = config.residual
        self.out_channels, self.added_channels = out_channels, out_channels - in_channels
        layers = [
            config.build_conv(in_channels, out_channels, stride=2 if self.added_channels else 1),
            *config.build_norm_relu(out_channels),
            config.build_conv(out_channels, out_channels),
        ]
        if config.pre_activation:
            self.branch = nn.Sequential(*config.build_norm_relu(in_channels), *layers)
        else:
            self.branch = nn.Sequential(*layers, *config.build_norm(out_channels))
        self.activation = nn.Identity() if config.pre_activation else nn.ReLU(inplace=True)

    def forward(self, x: Tensor) -> Tensor:
        y = self.branch(x)
        if self.residual:
            y = y.add_(self.shortcut(x))  # the only difference from the plain network
        return self.activation(y)

    def shortcut(self, x: Tensor) -> Tensor:
        """Return `x`, subsampled and zero-padded to the output's shape (the paper's option A)."""
        if self.added_channels == 0:
            return x
        return F.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, 0, self.added_channels))


class CifarResNet(nn.Module):
    """A plain or residual network from uint8 images (N, H, W, 3) to logits (N, class_count)."""

    output_stride = 4  # pixels for each position of the last feature map

    def __init__(self, config: ResNetConfig, class_count: int) -> None:
        super().__init__()
        blocks_per_stage = (config.depth - 2) // 6
        stem_channels, head_channels = STAGE_CHANNELS[0], STAGE_CHANNELS[-1]
        block_channels = [channels for channels in STAGE_CHANNELS for _ in range(blocks_per_stage)]
        self.stem = nn.Sequential(
            config.build_conv(3, stem_channels),
            *([] if config.pre_activation else config.build_norm_relu(stem_channels)),
        )
        self.blocks: LayerList = nn.Sequential(
            *(
                BasicBlock(in_channels, out_channels, config)
                for in_channels, out_channels in pairwise([stem_channels, *block_channels])
            )
        )
        self.final_activation = nn.Sequential(
            *(config.build_norm_relu(head_channels) if config.pre_activation else [])
        )
        self.head = nn.Linear(head_channels, class_count)
        # TorchScript cannot read module-level constants.
        self.pixel_mean, self.pixel_std = PIXEL_MEAN, PIXEL_STD

    def get_blocks(self) -> list[BasicBlock]:
        """Return `self.blocks` as a typed list."""
        return [block for block in self.blocks if isinstance(block, BasicBlock)]

    def forward_stem(self, images: Tensor) -> Tensor:
        """Normalize `images` (N, H, W, 3) and apply the first convolution: (N, 16, H, W)."""
        pixels = images.permute(0, 3, 1, 2).to(self.head.weight.dtype)
        return self.stem((pixels - self.pixel_mean) / self.pixel_std)

    def forward_features(self, images: Tensor) -> Tensor:
        """Return the feature maps before global average pooling: (N, 64, H / 4, W / 4)."""
        return self.final_activation(self.blocks(self.forward_stem(images)))

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.forward_features(images).mean((2, 3)))

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:
        # Pre-activation networks saved by version 0.5 store the final normalization as "last".
        rename_state_dict_keys(state_dict, prefix, {"last": "final_activation"})
        super()._load_from_state_dict(state_dict, prefix, *args)
