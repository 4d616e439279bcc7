"""Weight-only int8 quantization. Arithmetic stays in float32, so the flow stays invertible."""

import copy

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zoo.networks.likelihood.tarflow import TarFlow

from ...export.quantization.weights import INT8_MAX, SCALE_RESOLUTION

HIDDEN_MAX_LEVEL = 47  # of the Transformers' weights, which then compress to 6 bits each


class WeightOnlyInt8Linear(nn.Module):
    """`linear` with an int8 weight (outputs, inputs), and one scale for each row.

    Each row's largest magnitude maps to `max_level`. An ONNX runtime folds the dequantization
    when it loads the graph.
    """

    weight: Tensor
    weight_scale: Tensor

    def __init__(self, linear: nn.Linear, max_level: int) -> None:
        super().__init__()
        weight = linear.weight.detach()
        scale = (weight.abs().amax(1) / max_level).clamp(min=SCALE_RESOLUTION)
        self.register_buffer("weight", (weight / scale.unsqueeze(1)).round().to(torch.int8))
        self.register_buffer("weight_scale", scale)
        self.bias = linear.bias

    def dequantize_weight(self) -> Tensor:
        return self.weight * self.weight_scale.unsqueeze(1)

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, self.dequantize_weight(), self.bias)

    def compute_input_gradient(self, output_gradient: Tensor) -> Tensor:
        return output_gradient @ self.dequantize_weight()


def quantize_network(network: TarFlow) -> TarFlow:
    """Return a copy of `network` with a `WeightOnlyInt8Linear` in place of each `nn.Linear`."""
    quantized = copy.deepcopy(network)
    for name, module in network.named_modules():
        if isinstance(module, nn.Linear):
            # The small input and output projections set pixel values, so they use all the levels.
            max_level = HIDDEN_MAX_LEVEL if ".layers." in name else INT8_MAX
            quantized.set_submodule(name, WeightOnlyInt8Linear(copy.deepcopy(module), max_level))
    return quantized
