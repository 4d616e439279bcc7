"""Rounds weights before either format is written, so that both store exactly the same values."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from ...engine import WeightStorage

INT8_MAX = 127
# x86 processors without VNNI add the products of two adjacent weights in 16 bits. With uint8
# activations, that saturates if the sum of the two weights exceeds this magnitude.
MAX_PAIR_SUM = 128
MAX_BIAS = 2**19  # in units of the scale; keeps a convolution's sums exact in float32
SCALE_RESOLUTION = 2.0**-24  # every scale from `round_scale_mantissa` is a multiple of this


@torch.no_grad()
def round_weights(
    weights: Iterable[nn.Parameter], storage: WeightStorage, prevent_saturation: bool = False
) -> None:
    """Round `weights` in place to values that `storage` represents exactly.

    int8 has one scale for each matrix or kernel, and stores vectors as float16. Set
    `prevent_saturation` if integer kernels will run the weights.
    """
    for weight in weights:
        if storage == "int8" and weight.ndim > 1 and weight.any():
            # A float16 scale has so few mantissa bits that its multiples are exact in float32.
            scale = (weight.abs().max() / INT8_MAX).half().float()
            integers = (weight / scale).round().clamp(-INT8_MAX, INT8_MAX)
            weight.copy_((limit_pair_sums(integers) if prevent_saturation else integers) * scale)
        elif storage != "float32":
            weight.copy_(weight.half())


def limit_pair_sums(integers: Tensor) -> Tensor:
    """Shrink, in place, the smaller weight of each pair whose sum exceeds `MAX_PAIR_SUM`.

    `integers` is (outputs, inputs). Few pairs of a trained matrix are affected.
    """
    first, second = _split_pairs(integers)
    excess = first + second - (first + second).clamp(-MAX_PAIR_SUM, MAX_PAIR_SUM)
    is_first_smaller = first.abs() < second.abs()
    first -= excess * is_first_smaller
    second -= excess * ~is_first_smaller
    return integers


def quantize_filters(weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
    """Round a convolution's `weight` (O, I, K, K) and `bias` (O,) with one scale for each filter.

    Each scale is the smallest that satisfies `INT8_MAX`, `MAX_PAIR_SUM` and `MAX_BIAS`.
    """
    channels_last = weight.permute(0, 2, 3, 1).flatten(1)  # the order in the runtime's memory
    first, second = _split_pairs(channels_last)
    bounds = [
        channels_last / INT8_MAX,
        (first + second) / (MAX_PAIR_SUM - 1),  # rounding can add 1 to a pair
        bias[:, None] / MAX_BIAS,
    ]
    min_scales = torch.cat(bounds, 1).abs().amax(1)
    scales = torch.tensor([round_scale_mantissa(scale) for scale in min_scales.tolist()])
    filter_scales = scales.view(-1, 1, 1, 1)
    return (weight / filter_scales).round() * filter_scales, (bias / scales).round() * scales


def quantize_rows(weight: Tensor, rms_level: float) -> tuple[Tensor, Tensor]:
    """Round `weight` (outputs, inputs) to int8, and return it with one scale for each row.

    Each row's root mean square maps to `rms_level`, or lower if `INT8_MAX` or `MAX_PAIR_SUM`
    requires it. The integers then compress to about log2(4.1 * `rms_level`) bits each.
    """
    first, second = _split_pairs(weight)
    bounds = [
        weight / INT8_MAX,
        (first + second) / (MAX_PAIR_SUM - 1),  # rounding can add 1 to a pair
        weight.square().mean(1, keepdim=True).sqrt() / rms_level,
    ]
    scales = torch.cat(bounds, 1).abs().amax(1).clamp(min=SCALE_RESOLUTION)
    return (weight / scales.unsqueeze(1)).round().to(torch.int8), scales


def round_scale_mantissa(scale: float) -> float:
    """Round `scale` up to the next number with a 4-bit mantissa."""
    mantissa, exponent = math.frexp(max(scale, 16 * SCALE_RESOLUTION))
    return math.ldexp(math.ceil(16 * mantissa), exponent - 4)


def _split_pairs(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Return views of the first and the second weight of each adjacent pair in a row."""
    return matrix[:, :-1:2], matrix[:, 1::2]
