"""Validating a `device` argument, for each runtime."""

import re
from typing import TYPE_CHECKING

from ..errors import InputError
from .onnxruntime_compat import CPU_PROVIDERS, Providers, import_onnxruntime

if TYPE_CHECKING:
    import torch

_CUDA_PROVIDER = "CUDAExecutionProvider"


def select_providers(device: str) -> Providers:
    """Return ONNX Runtime's execution providers for "cpu", "cuda", "cuda:N" or "auto"."""
    if device == "cpu":
        return CPU_PROVIDERS
    match = re.fullmatch(r"auto|cuda(?::(\d+))?", str(device))
    if not match:
        raise InputError(
            f'device must be "cpu", "cuda", "cuda:N" or "auto" on the ONNX backend, not {device!r}.'
        )
    if _CUDA_PROVIDER in import_onnxruntime().get_available_providers():
        # TF32 has a 10-bit mantissa, which would break the tolerances and the codec's exactness.
        return ((_CUDA_PROVIDER, {"device_id": match[1] or "0", "use_tf32": "0"}), *CPU_PROVIDERS)
    if device == "auto":
        return CPU_PROVIDERS
    raise InputError(
        f"This build of ONNX Runtime cannot use device={device!r}. Replace the package "
        'onnxruntime with onnxruntime-gpu, or pass backend="torchscript".'
    )


def select_torch_device(device: str | torch.device) -> torch.device:
    """Return `device` if PyTorch can allocate on it. "auto" is any accelerator, or else the CPU."""
    import torch

    if device == "auto":
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise InputError(f"PyTorch cannot use device={device!r}: {error}") from None
