import pytest
import torch

from training.engine.hardware import select_hardware


@pytest.mark.parametrize(
    ("has_cuda", "has_mps", "capabilities", "expected"),
    [
        (True, True, {}, ("cuda", True)),
        (False, True, {"avx512_bf16": True}, ("mps", False)),
        (False, False, {"avx512_bf16": True}, ("cpu", True)),
        (False, False, {"avx2": True}, ("cpu", False)),
    ],
)
def test_bfloat16_is_used_only_where_native(monkeypatch, has_cuda, has_mps, capabilities, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: has_cuda)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: True)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: has_mps)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    hardware = select_hardware()
    assert (hardware.device.type, hardware.bfloat16) == expected
