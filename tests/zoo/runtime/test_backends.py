import warnings

import numpy as np
import pytest

import zoo
from dashboard.example_images import load_examples


@pytest.mark.parametrize(
    ("backend", "thread_count"), [("onnx", 1), ("onnx", 2), ("torchscript", 1)]
)
def test_results_do_not_depend_on_batch_size_or_memory_layout(backend, thread_count, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", str(thread_count))
    model = zoo.load("resnet-20", backend)
    assert model.backend.worker_count == thread_count
    photos = np.tile(load_examples("photo", model), (9, 1, 1, 1))
    photos.flags.writeable = False
    probabilities = model.predict(photos)
    assert len(probabilities) > model.max_batch_size
    assert model.predict(photos[::-1])[::-1] == pytest.approx(probabilities, abs=1e-5)
    assert model.predict(photos[:1]) == pytest.approx(probabilities[:1], abs=1e-5)
    assert model.predict(photos[:0]).shape == (0, 10)


def test_pytorch_without_torchscript_is_reported(monkeypatch):
    monkeypatch.delattr("torch.jit.load")
    with pytest.raises(zoo.ZooError, match=r"has no TorchScript.*torch<2\.16"):
        zoo.load("hopfield", "torchscript")


def test_torchscript_backend_restores_the_warning_filters():
    pytest.importorskip("torch")  # which adds filters of its own
    filters = list(warnings.filters)
    zoo.load("hopfield", "torchscript")
    assert warnings.filters == filters
