"""Selects the training device, and the precision that is fast on it."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # parameters of glibc's mallopt


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bfloat16: bool

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    def __str__(self) -> str:
        precision = "bfloat16" if self.bfloat16 else "float32"
        if self.device.type == "cuda":
            return f"{torch.cuda.get_device_name(self.device)}, {precision}"
        if self.device.type == "mps":
            return f"Apple GPU, {precision}"
        cpu_name = torch.cpu.get_capabilities().get("cpu_name") or platform.machine()
        thread_count = torch.get_num_threads()
        return f"{cpu_name}, {thread_count} CPU thread{'s' * (thread_count > 1)}, {precision}"


FLOAT32_CPU = Hardware(torch.device("cpu"), bfloat16=False)


def select_hardware() -> Hardware:
    """Prefer CUDA, then MPS, then the CPU.

    bfloat16 is used only where it is native: emulated, it is much slower than float32.
    """
    if torch.cuda.is_available():
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return Hardware(torch.device("cuda"), has_bfloat16)
    if torch.backends.mps.is_available():
        return Hardware(torch.device("mps"), bfloat16=False)
    capabilities = torch.cpu.get_capabilities()
    has_bfloat16 = bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return Hardware(torch.device("cpu"), has_bfloat16)


def retain_freed_memory() -> None:
    """Stop glibc from unmapping each large freed tensor, which page-faults in the next step."""
    if platform.libc_ver()[0] == "glibc":
        for parameter in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(parameter, 2**30)


@contextmanager
def flush_denormals() -> Iterator[None]:
    """Treat denormal floats as 0 inside the block. A CPU computes with them many times slower.

    They are common in the gradients of a trained network that fits a few examples exactly.
    """
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
