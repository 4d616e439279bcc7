"""The ImageNet networks of He et al., "Deep Residual Learning for Image Recognition" (2015).

As in torchvision and timm, a bottleneck block downsamples in its 3 x 3 convolution.
"""

import torch
from torch import Tensor, nn

from ..layers import LayerList

STAGE_WIDTHS = (64, 128, 256, 512)
BLOCK_COUNTS = {  # by depth, for each stage
    18: (2, 2, 2, 2),
    34: (3, 4, 6, 3),
    50: (3, 4, 6, 3),
    101: (3, 4, 23, 3),
    152: (3, 8, 36, 3),
}
MIN_BOTTLENECK_DEPTH = 50
CHANNEL_MEANS, CHANNEL_STDS = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of pixels in [0, 1]


def _build_conv_norm(
    in_channels: int, out_channels: int, kernel_size: int, stride: int = 1
) -> list[nn.Module]:
    conv = nn.Conv2d(in_channels, out_channels, kernel_size, stride, kernel_size // 2, bias=False)
    return [conv, nn.BatchNorm2d(out_channels)]


class ResidualBlock(nn.Module):
    """A basic block of `width` channels, or a bottleneck block with 4 * `width` output channels."""

    def __init__(self, in_channels: int, width: int, stride: int, is_bottleneck: bool) -> None:
        super().__init__()
        self.out_channels = 4 * width if is_bottleneck else width
        if is_bottleneck:
            self.branch = nn.Sequential(
                *_build_conv_norm(in_channels, width, 1),
                nn.ReLU(inplace=True),
                *_build_conv_norm(width, width, 3, stride),
                nn.ReLU(inplace=True),
                *_build_conv_norm(width, self.out_channels, 1),
            )
        else:
            self.branch = nn.Sequential(
                *_build_conv_norm(in_channels, width, 3, stride),
                nn.ReLU(inplace=True),
                *_build_conv_norm(width, width, 3),
            )
        self.projection: nn.Module = nn.Identity()
        if in_channels != self.out_channels:  # the paper's option B
            self.projection = nn.Sequential(
                *_build_conv_norm(in_channels, self.out_channels, 1, stride)
            )

    def forward(self, x: Tensor) -> Tensor:
        return (self.branch(x) + self.projection(x)).relu()

    def shortcut(self, x: Tensor) -> Tensor:
        """Return the block's output without its residual branch."""
        return self.projection(x).relu()


class ImageNetResNet(nn.Module):
    """A network of `depth` layers, from images (N, H, W, 3) in [0, 255] to logits."""

    output_stride = 32  # pixels for each position of the last feature map
    pixel_mean: Tensor
    pixel_std: Tensor

    def __init__(self, depth: int, class_count: int) -> None:
        super().__init__()
        channels = STAGE_WIDTHS[0]
        self.stem = nn.Sequential(
            *_build_conv_norm(3, channels, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)
        )
        blocks = []
        for stage, (width, count) in enumerate(zip(STAGE_WIDTHS, BLOCK_COUNTS[depth], strict=True)):
            for index in range(count):
                stride = 2 if stage > 0 and index == 0 else 1
                blocks.append(ResidualBlock(channels, width, stride, depth >= MIN_BOTTLENECK_DEPTH))
                channels = blocks[-1].out_channels
        self.blocks: LayerList = nn.Sequential(*blocks)
        self.final_activation = nn.Identity()
        self.head = nn.Linear(channels, class_count)
        for name, values in (("pixel_mean", CHANNEL_MEANS), ("pixel_std", CHANNEL_STDS)):
            self.register_buffer(name, 255 * torch.tensor(values).view(3, 1, 1))

    def forward_stem(self, images: Tensor) -> Tensor:
        """Normalize `images` (N, H, W, 3) and apply the first layer: (N, 64, H / 4, W / 4)."""
        pixels = images.permute(0, 3, 1, 2).to(self.head.weight.dtype)
        return self.stem((pixels - self.pixel_mean) / self.pixel_std)

    def forward_features(self, images: Tensor) -> Tensor:
        """Return the feature maps before global average pooling: (N, C, H / 32, W / 32)."""
        return self.blocks(self.forward_stem(images))

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.forward_features(images).mean((2, 3)))
