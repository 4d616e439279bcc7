"""Scriptable layers that store int8 weights, and quantize each input row with its own scale.

They suit networks whose activations vary too widely for one calibrated range. No scale is shared
between rows, so a row's result never depends on the rest of its batch.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .weights import quantize_rows


class Int8Linear(nn.Module):
    """An `nn.Linear` without bias. Its float weight is `weight * weight_scale[:, None]`.

    Args:
        weight: The float weight (outputs, inputs).
        rms_level: The integer that each row's root mean square maps to. See `quantize_rows`.
        is_input_signed: False if the input is never negative, which doubles its resolution.
    """

    __constants__ = ("is_input_signed",)
    weight: Tensor
    weight_scale: Tensor

    def __init__(self, weight: Tensor, rms_level: float, is_input_signed: bool = True) -> None:
        super().__init__()
        self.is_input_signed = is_input_signed
        self.zero_point = 128 if is_input_signed else 0
        self.input_scale = float(torch.tensor(1 / (255 - self.zero_point)))  # exact in float32
        integers, scales = quantize_rows(weight, rms_level)
        self.register_buffer("weight", integers)
        self.register_buffer("weight_scale", scales)

    def forward(self, x: Tensor) -> Tensor:
        return self.multiply(x, self.weight, self.weight_scale)

    def multiply(self, x: Tensor, weight: Tensor, weight_scale: Tensor) -> Tensor:
        """Apply the int8 `weight` to `x`, in the form that `lower_int8_linears` recognizes."""
        magnitudes = x.abs() if self.is_input_signed else x
        peaks = magnitudes.amax(-1, keepdim=True) + 1e-20  # a row of zeros must stay finite
        quantized = torch.fake_quantize_per_tensor_affine(
            x / peaks, self.input_scale, self.zero_point, 0, 255
        )
        return F.linear(quantized, weight.float()) * weight_scale * peaks


class Int8Embedding(Int8Linear):
    """An `nn.Embedding` that is also an output projection. Each column has a scale too.

    Args:
        weight: The float matrix (vocab_size, embedding_dim).
        rms_level: As for `Int8Linear`.
        smoothing_scales: The result of `compute_smoothing_scales` for the output projection.
    """

    weight_column_scale: Tensor

    def __init__(self, weight: Tensor, rms_level: float, smoothing_scales: Tensor) -> None:
        super().__init__(weight * smoothing_scales, rms_level)
        self.register_buffer("weight_column_scale", 1 / smoothing_scales)

    def forward(self, x: Tensor) -> Tensor:
        """Map the ids `x` (...) to embeddings (..., embedding_dim)."""
        rows = self.weight[x].float() * self.weight_scale[x].unsqueeze(-1)
        return rows * self.weight_column_scale

    def project(self, x: Tensor, ids: Tensor | None = None) -> Tensor:
        """Map `x` (..., embedding_dim) to the logits of `ids`, or of the whole vocabulary."""
        x = x * self.weight_column_scale
        if ids is None:
            return self.multiply(x, self.weight, self.weight_scale)
        return self.multiply(x, self.weight.index_select(0, ids), self.weight_scale[ids])


def compute_smoothing_scales(input_rms: Tensor, weight: Tensor) -> Tensor:
    """Return SmoothQuant's scales (Xiao et al. 2023), one for each input channel of `weight`.

    Dividing the input by them and multiplying the columns of `weight` by them keeps the product,
    and shares each outlier channel equally between the two. `input_rms` is (inputs,).
    """
    weight_rms = weight.square().mean(0).sqrt()
    # The offsets bound the scale of a channel that calibration rarely activates.
    scales = ((input_rms + 0.1 * input_rms.mean() + 1e-8) / (weight_rms + 1e-8)).sqrt()
    return scales / scales.log().mean().exp()
