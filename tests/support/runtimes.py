"""Backends on other runtimes, over the files of a model or of `landmark-zoo export`."""

import runpy
import sys
from functools import cache
from pathlib import Path

import onnx
import torch

import zoo
from zoo.runtime.parity import Comparison, check_outputs_match, load_golden


class _FileBackend:
    worker_count = 1

    def __init__(self, directory):
        self.directory = directory
        self._get_function = cache(self.load_function)

    def run(self, entry, batches):
        return list(map(self._get_function(entry), batches))


class Pt2Backend(_FileBackend):
    name = "pt2"

    def __init__(self, directory):
        super().__init__(directory)
        driver_path = directory / "driver.py"
        self._driver = runpy.run_path(str(driver_path)) if driver_path.exists() else {}

    def load_function(self, entry):
        path = self.directory / f"{entry.name}.pt2"
        function = self._driver.get(entry.name) or torch.export.load(path).module()
        return lambda inputs: [
            output.numpy() for output in function(*map(torch.tensor, inputs.values()))
        ]


class OpenVINOBackend(_FileBackend):
    """OpenVINO's int8 kernels round differently, so they are off unless `use_int8` is set."""

    name = "openvino"

    def __init__(self, directory: Path, use_int8: bool = False) -> None:
        super().__init__(directory)
        self._config = {"INFERENCE_PRECISION_HINT": "f32", "LP_TRANSFORMS_MODE": use_int8}

    def load_function(self, entry):
        sys.modules["openvino_telemetry"] = None  # OpenVINO then uses a stub, and sends nothing
        import openvino

        model = openvino.compile_model(self.directory / entry.onnx_file, "CPU", self._config)
        return lambda inputs: list(model(inputs).values())


class OpenCVBackend(_FileBackend):
    name = "opencv"

    def load_function(self, entry):
        import cv2

        network = cv2.dnn.readNetFromONNX(str(self.directory / entry.onnx_file))

        def run_network(inputs):
            for name, array in inputs.items():
                network.setInput(array, name)
            return network.forward([spec.name for spec in entry.outputs])

        return run_network


def assert_backend_matches(model, backend, entry, inputs, expected):
    actual = zoo.Model(model.card, model.store, backend).run(entry.name, **inputs)
    description = f"{model.card.name} on {backend.name} and its reference"
    check_outputs_match(model, entry, [Comparison(inputs, actual, expected)], description)


def assert_graphs_are_portable(model, directory):
    """Check each graph in `directory` in OpenVINO, and each without a loop in OpenCV too."""
    for entry in model.card.entries:
        graph = onnx.load(directory / entry.onnx_file, load_external_data=False).graph
        backends = [OpenVINOBackend(directory)]
        if not any(node.op_type == "Loop" for node in graph.node):
            backends.append(OpenCVBackend(directory))
        for backend in backends:
            assert_backend_matches(model, backend, entry, *load_golden(model, entry))
