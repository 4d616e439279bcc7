"""`device=`, as far as a machine without a GPU can check it."""

import pickle

import pytest

import zoo
from zoo.runtime.devices import select_providers
from zoo.runtime.onnxruntime_compat import import_onnxruntime
from zoo.runtime.parity import check_golden_outputs


@pytest.mark.parametrize("backend", ["onnx", "torchscript"])
def test_auto_runs_on_whatever_is_available(backend):
    model = zoo.load("flow-moons", backend, device="auto")
    check_golden_outputs(pickle.loads(pickle.dumps(model)))


@pytest.mark.parametrize("backend", ["onnx", "torchscript"])
@pytest.mark.parametrize("device", ["cuda:99", "gpu"])
def test_unavailable_device_is_rejected(backend, device, monkeypatch):
    monkeypatch.setattr(import_onnxruntime(), "get_available_providers", list)
    with pytest.raises(zoo.InputError, match=device):
        zoo.load("flow-moons", backend, device=device)


def test_cuda_provider_gets_the_device_index_and_no_tf32(monkeypatch):
    providers = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(import_onnxruntime(), "get_available_providers", lambda: providers)
    assert select_providers("cuda:1")[0] == (providers[0], {"device_id": "1", "use_tf32": "0"})
    assert [name for name, _ in select_providers("auto")] == providers
