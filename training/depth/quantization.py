"""A trained ResNet with uint8 activations. A `scale` is the float value of one integer step."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from zoo.networks.depth.resnet import PIXEL_MEAN, PIXEL_STD, BasicBlock, CifarResNet

from ..export.quantization import (
    FakeQuantize,
    QuantizedConv2d,
    collect_activation_statistics,
    round_scale_mantissa,
)

CLIPPED_FRACTION = 0.1  # of the calibration images may exceed a layer's activation range somewhere
MIN_ACTIVATION_RANGE = 1e-3
CALIBRATION_BATCH_SIZE = 64


class QuantizedBlock(nn.Module):
    """A `BasicBlock` from integers of scale `input_scale` to integers of scale `output_scale`."""

    __constants__ = ("residual",)

    def __init__(
        self, block: BasicBlock, input_scale: float, ranges: Mapping[nn.Module, float]
    ) -> None:
        super().__init__()
        conv1, relu, conv2 = block.branch
        hidden_scale, self.output_scale = ranges[relu] / 255, ranges[block] / 255
        self.residual = block.residual
        self.conv1 = _quantize_convolution(conv1, input_scale, hidden_scale)
        if not block.residual:
            self.conv2 = _quantize_convolution(conv2, hidden_scale, self.output_scale)
            return
        # Both multipliers have 4-bit mantissas, so the addition is exact in float32.
        self.shortcut_multiplier = round_scale_mantissa(input_scale / self.output_scale)
        self.output_scale = input_scale / self.shortcut_multiplier
        self.branch_multiplier = round_scale_mantissa(ranges[conv2] / 127 / self.output_scale)
        branch_scale = self.output_scale * self.branch_multiplier
        self.conv2 = _quantize_convolution(conv2, hidden_scale, branch_scale, output_minimum=-128)
        self.quantize = FakeQuantize()
        self.shortcut: nn.Module = nn.Identity()
        if block.added_channels:  # a 1 x 1 convolution, unlike Pad, keeps the runtime's NHWC layout
            identity = torch.eye(block.out_channels, block.out_channels - block.added_channels)
            bias = torch.zeros(block.out_channels)
            self.shortcut = QuantizedConv2d(identity[:, :, None, None], bias, stride=2)

    def forward(self, x: Tensor) -> Tensor:
        y = self.conv2(self.conv1(x))
        if self.residual:
            y = y.mul_(self.branch_multiplier)
            y = self.quantize(y.add_(self.shortcut(x) * self.shortcut_multiplier))
        return y


class QuantizedResNet(nn.Module):
    """The int8 copy of a `CifarResNet`, which shares its float `head`.

    Args:
        network: A network with its batch norm folded, and without pre-activation.
        calibration_images: uint8 images (N, H, W, 3).
    """

    @torch.no_grad()
    def __init__(self, network: CifarResNet, calibration_images: Tensor) -> None:
        super().__init__()
        ranges = _calibrate_activation_ranges(network, calibration_images)
        scale = ranges[network.stem] / 255
        self.pixel_mean, self.quantize = PIXEL_MEAN, FakeQuantize(-PIXEL_MEAN)
        self.layers = nn.Sequential(_quantize_convolution(network.stem[0], 1 / PIXEL_STD, scale))
        for block in network.get_blocks():
            quantized_block = QuantizedBlock(block, scale, ranges)
            self.layers.append(quantized_block)
            scale = quantized_block.output_scale
        self.output_scale = scale
        self.head = network.head

    def forward_features(self, images: Tensor) -> Tensor:
        """Map uint8 `images` (N, H, W, 3) to float feature maps (N, 64, H / 4, W / 4)."""
        pixels = self.quantize(images.permute(0, 3, 1, 2).to(torch.float32) - self.pixel_mean)
        return self.layers(pixels) * self.output_scale


def _quantize_convolution(
    layer: nn.Module, input_scale: float, output_scale: float, output_minimum: int = 0
) -> QuantizedConv2d:
    if not isinstance(layer, nn.Conv2d) or layer.bias is None:
        raise TypeError(f"layer must be a Conv2d with its batch norm folded in, and is {layer}.")
    weight, bias = layer.weight * input_scale / output_scale, layer.bias / output_scale
    return QuantizedConv2d(weight, bias, layer.stride[0], output_minimum)


def _calibrate_activation_ranges(network: CifarResNet, images: Tensor) -> dict[nn.Module, float]:
    """Return the output magnitude of each module that `CLIPPED_FRACTION` of `images` exceed."""
    peaks = collect_activation_statistics(
        network.modules(),
        lambda _, output: output.abs().flatten(1).amax(1),
        lambda: [network(batch) for batch in images.split(CALIBRATION_BATCH_SIZE)],
    )
    return {
        module: max(MIN_ACTIVATION_RANGE, float(values.quantile(1 - CLIPPED_FRACTION)))
        for module, values in peaks.items()
    }
