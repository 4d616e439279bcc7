"""python -m benchmarks.runtimes

Times the bundled classifiers' `predict` on the ONNX backend, and on OpenVINO with its int8 kernels
and the file of `landmark-zoo export --format onnx`. Both use every core.
"""

import tempfile
from pathlib import Path

import numpy as np

import zoo
from dashboard.example_images import load_cifar10_examples
from tests.support.runtimes import OpenVINOBackend
from training.conversion import convert_model
from training.reporting.markdown import format_markdown_table
from zoo.tasks import Classifier

from .measurement import format_milliseconds, measure_median_seconds

MODEL_NAMES = "resnet-20", "resnet-32", "resnet-56"
BATCH_SIZES = 1, 64


def main() -> None:
    images, _ = load_cifar10_examples()
    rows = []
    with tempfile.TemporaryDirectory() as output_directory:
        for name in MODEL_NAMES:
            model = zoo.load(name, task=Classifier)
            directory = convert_model(model, "onnx", Path(output_directory), force=False)
            backend = OpenVINOBackend(directory, use_int8=True)
            models = model, Classifier(model.card, model.store, backend)
            difference = np.abs(models[0].predict(images) - models[1].predict(images)).max()
            for batch_size in BATCH_SIZES:
                times = [
                    measure_median_seconds(item.predict, images[:batch_size]) for item in models
                ]
                cells = map(format_milliseconds, times)
                rows.append([f"`{name}`", batch_size, *cells, f"{difference:.3f}"])
    headers = "Model", "Batch size", "ONNX Runtime, ms", "OpenVINO, ms", "Largest difference"
    print(format_markdown_table(headers, rows))


if __name__ == "__main__":
    main()
