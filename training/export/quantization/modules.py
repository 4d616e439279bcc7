"""Scriptable modules that simulate 8-bit arithmetic in float32."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .weights import quantize_filters


class ActivationQuantizer(nn.Module):
    """Rounds to 256 evenly spaced values that span [`minimum`, `maximum`], a range that has 0."""

    def __init__(self, minimum: float, maximum: float) -> None:
        super().__init__()
        self.scale = float(np.float32((maximum - minimum) / 255))
        self.zero_point = round(-minimum / self.scale)

    def forward(self, x: Tensor) -> Tensor:
        return torch.fake_quantize_per_tensor_affine(x, self.scale, self.zero_point, 0, 255)


class FakeQuantize(nn.Module):
    """Rounds, in place, to the 256 integers from `minimum`. With `minimum` 0, it includes a ReLU.

    Its scale is 1: the neighbouring layers have the activation scale folded into their weights.
    """

    def __init__(self, minimum: int = 0) -> None:
        super().__init__()
        self.minimum, self.maximum = float(minimum), float(minimum + 255)

    def forward(self, x: Tensor) -> Tensor:
        return x.clamp_(self.minimum, self.maximum).round_()


class QuantizedConv2d(nn.Module):
    """A convolution from integer activations to integer activations, identical in every runtime.

    Each filter is integers times a scale with a 4-bit mantissa. Every partial sum is then exact in
    float32, so PyTorch's float kernels match ONNX Runtime's integer ones bit for bit. Otherwise one
    tie, rounded differently, would be amplified through fifty layers.

    Args:
        weight: The filters (out_channels, in_channels, K, K), in output units per input unit.
        bias: The biases (out_channels,), in output units.
        stride: The stride. The padding is K // 2.
        output_minimum: The smallest of the 256 output values.
        input_means: If given, the mean (in_channels,) of each input channel. The biases then
            cancel the mean error of the rounded filters (Nagel et al. 2019).
    """

    weight: Tensor
    bias: Tensor

    def __init__(
        self,
        weight: Tensor,
        bias: Tensor,
        stride: int,
        output_minimum: int = 0,
        input_means: Tensor | None = None,
    ) -> None:
        super().__init__()
        self.stride, self.padding = stride, weight.size(2) // 2
        self.quantize = FakeQuantize(output_minimum)
        if input_means is not None:
            rounded_weight, _ = quantize_filters(weight, bias)
            bias = bias + (weight - rounded_weight).sum((2, 3)) @ input_means
        weight, bias = quantize_filters(weight, bias)
        self.register_buffer("weight", weight)  # buffers, which `round_weights` leaves unchanged
        self.register_buffer("bias", bias)

    def forward(self, x: Tensor) -> Tensor:
        return self.quantize(F.conv2d(x, self.weight, self.bias, self.stride, self.padding))
