"""An ImageNet ResNet with uint8 activations. A `scale` is the float value of one integer step.

ImageNet is not downloadable, so the ranges are calibrated on the images that scikit-image bundles.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import skimage.data
import torch
from PIL import Image
from torch import Tensor, nn

from zoo.imagenet import IMAGE_SIZE
from zoo.io.preprocessing import preprocess_image
from zoo.networks.depth.imagenet_resnet import ImageNetResNet, ResidualBlock

from ...export.quantization import (
    FakeQuantize,
    QuantizedConv2d,
    collect_activation_statistics,
    round_scale_mantissa,
)
from ..quantization import MIN_ACTIVATION_RANGE

CALIBRATION_IMAGE_NAMES = (
    "astronaut",
    "brick",
    "camera",
    "chelsea",
    "coffee",
    "coins",
    "grass",
    "hubble_deep_field",
    "immunohistochemistry",
    "retina",
    "rocket",
    "text",
)
PIXEL_OFFSET = 115  # the mean of the channel means, which stands for each of them in the padding


class LayerStatistics(NamedTuple):
    """The extremes of a layer's output, and the mean (C,) of each of its input channels."""

    minimum: float
    maximum: float
    input_means: Tensor

    @property
    def unsigned_scale(self) -> float:
        return max(self.maximum, MIN_ACTIVATION_RANGE) / 255


Statistics = Mapping[nn.Module, LayerStatistics]


class QuantizedResidualBlock(nn.Module):
    """A `ResidualBlock` from integers of `input_scale` to integers of `output_scale`."""

    def __init__(self, block: ResidualBlock, input_scale: float, statistics: Statistics) -> None:
        super().__init__()
        self.output_scale = statistics[block].unsigned_scale
        # Both multipliers have 4-bit mantissas, so the addition is exact in float32.
        self.projection: nn.Module = nn.Identity()
        if projections := _list_convolutions(block.projection):
            self.projection, self.shortcut_multiplier = _quantize_summand(
                projections[0], input_scale, self.output_scale, statistics
            )
        else:
            self.shortcut_multiplier = _round_mantissa_down(input_scale / self.output_scale)
            self.output_scale = input_scale / self.shortcut_multiplier
        *hidden_layers, last_layer = _list_convolutions(block.branch)
        self.branch, scale = nn.Sequential(), input_scale
        for layer in hidden_layers:
            next_scale = statistics[layer].unsigned_scale
            self.branch.append(_quantize_convolution(layer, scale, next_scale, 0, statistics))
            scale = next_scale
        quantized_layer, self.branch_multiplier = _quantize_summand(
            last_layer, scale, self.output_scale, statistics
        )
        self.branch.append(quantized_layer)
        self.quantize = FakeQuantize()

    def forward(self, x: Tensor) -> Tensor:
        y = self.branch(x).mul_(self.branch_multiplier)
        return self.quantize(y.add_(self.projection(x) * self.shortcut_multiplier))


class QuantizedImageNetResNet(nn.Module):
    """The int8 copy of an `ImageNetResNet`, which shares its float `head`.

    Args:
        network: A network with its batch norm folded.
        calibration_images: uint8 images (N, H, W, 3).
    """

    @torch.no_grad()
    def __init__(self, network: ImageNetResNet, calibration_images: Tensor) -> None:
        super().__init__()
        statistics = _collect_layer_statistics(network, calibration_images)
        (stem,) = _list_convolutions(network.stem)
        scale = statistics[stem].unsigned_scale
        weight = stem.weight / network.pixel_std / scale
        bias = _get_bias(stem) / scale + (weight * (PIXEL_OFFSET - network.pixel_mean)).sum(
            (1, 2, 3)
        )
        self.pixel_offset, self.quantize = PIXEL_OFFSET, FakeQuantize(-PIXEL_OFFSET)
        self.layers = nn.Sequential(
            QuantizedConv2d(weight, bias, stem.stride[0]), network.stem[-1], FakeQuantize()
        )
        for block in network.modules():
            if isinstance(block, ResidualBlock):
                quantized_block = QuantizedResidualBlock(block, scale, statistics)
                self.layers.append(quantized_block)
                scale = quantized_block.output_scale
        self.output_scale = scale
        self.head = network.head

    def forward_features(self, images: Tensor) -> Tensor:
        """Map uint8 `images` (N, H, W, 3) to float feature maps (N, C, H / 32, W / 32)."""
        pixels = self.quantize(images.permute(0, 3, 1, 2).to(torch.float32) - self.pixel_offset)
        return self.layers(pixels) * self.output_scale


def load_calibration_images() -> Tensor:
    """Return the images of `CALIBRATION_IMAGE_NAMES` as uint8 (N, 224, 224, 3)."""
    images = (Image.fromarray(getattr(skimage.data, name)()) for name in CALIBRATION_IMAGE_NAMES)
    arrays = [preprocess_image(image, (IMAGE_SIZE, IMAGE_SIZE, 3), "imagenet") for image in images]
    return torch.from_numpy(np.stack(arrays))


def _collect_layer_statistics(network: ImageNetResNet, images: Tensor) -> Statistics:
    """No range is clipped: the rare large activations of these networks decide the class."""
    rows = collect_activation_statistics(
        (module for module in network.modules() if isinstance(module, nn.Conv2d | ResidualBlock)),
        lambda inputs, output: torch.cat([torch.stack(output.aminmax()), inputs.mean((0, 2, 3))]),
        lambda: [network(image) for image in images.split(1)],
    )
    tables = {module: values.view(len(images), -1) for module, values in rows.items()}
    return {
        module: LayerStatistics(
            float(table[:, 0].min()), float(table[:, 1].max()), table[:, 2:].mean(0)
        )
        for module, table in tables.items()
    }


def _quantize_summand(
    layer: nn.Conv2d, input_scale: float, sum_scale: float, statistics: Statistics
) -> tuple[QuantizedConv2d, float]:
    """Return `layer` with a signed output, and the ratio of that output's scale to `sum_scale`."""
    minimum, maximum = min(statistics[layer].minimum, 0), max(statistics[layer].maximum, 0)
    multiplier = round_scale_mantissa(
        max(maximum - minimum, MIN_ACTIVATION_RANGE) / 255 / sum_scale
    )
    scale = multiplier * sum_scale
    quantized = _quantize_convolution(layer, input_scale, scale, round(minimum / scale), statistics)
    return quantized, multiplier


def _quantize_convolution(
    layer: nn.Conv2d, input_scale: float, scale: float, output_minimum: int, statistics: Statistics
) -> QuantizedConv2d:
    return QuantizedConv2d(
        layer.weight * input_scale / scale,
        _get_bias(layer) / scale,
        layer.stride[0],
        output_minimum,
        statistics[layer].input_means / input_scale,
    )


def _round_mantissa_down(value: float) -> float:
    """Return a number with a 4-bit mantissa, from 8/9 of `value` to `value`."""
    return round_scale_mantissa(value * 8 / 9)


def _list_convolutions(module: nn.Module) -> list[nn.Conv2d]:
    return [layer for layer in module.modules() if isinstance(layer, nn.Conv2d)]


def _get_bias(layer: nn.Conv2d) -> Tensor:
    if layer.bias is None:
        raise TypeError(f"layer must have its batch norm folded in, and is {layer}.")
    return layer.bias
