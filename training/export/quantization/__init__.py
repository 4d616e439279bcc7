"""Int8 quantization, of convolutions and of matmuls.

1. `calibration` measures activation ranges on calibration data. The scales are then fixed: a scale
   computed from the batch would make a row's result depend on the other rows.
2. `modules` simulates the quantization in float32, so eager PyTorch and TorchScript compute what
   ONNX Runtime does.
3. `weights` rounds the weights, once for both formats.
4. `lowering` rewrites the simulated operators of the ONNX graph as integer ones.

`dynamic` replaces steps 1 to 3 for networks with outlier activations.
"""

from .calibration import collect_activation_statistics, select_calibration_rows
from .convert import quantize_matmul_inputs, replace_with_int8_entries
from .dynamic import Int8Embedding, Int8Linear, compute_smoothing_scales
from .modules import ActivationQuantizer, FakeQuantize, QuantizedConv2d
from .weights import limit_pair_sums, round_scale_mantissa, round_weights

__all__ = [
    "ActivationQuantizer",
    "FakeQuantize",
    "Int8Embedding",
    "Int8Linear",
    "QuantizedConv2d",
    "collect_activation_statistics",
    "compute_smoothing_scales",
    "limit_pair_sums",
    "quantize_matmul_inputs",
    "replace_with_int8_entries",
    "round_scale_mantissa",
    "round_weights",
    "select_calibration_rows",
]
