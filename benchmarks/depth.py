"""python -m benchmarks.depth

Times `predict` against the same network in eager PyTorch, in float32 and channels-last, and
measures the peak memory of large batches. The eager networks are untrained, which does not affect
their speed.
"""

import subprocess
import sys
from functools import partial

import numpy as np
import torch

import zoo
from training.depth.recipes import RECIPES, DepthRecipe
from training.reporting.markdown import format_markdown_table
from zoo.tasks import Classifier

from .backend_comparison import COMPARISON_HEADERS, compare_backends

BATCH_SIZES = (1, 64)
PEAK_MEMORY_SCRIPT = """
import sys, numpy, zoo, benchmarks.measurement
zoo.load(sys.argv[1]).predict(numpy.full((int(sys.argv[2]), 32, 32, 3), 99, "uint8"))
print(benchmarks.measurement.read_memory_mb())
"""


def measure_peak_memory_mb(name: str, image_count: int) -> float:
    """Classify `image_count` images with model `name` in a new process. Linux only."""
    command = [sys.executable, "-c", PEAK_MEMORY_SCRIPT, name, str(image_count)]
    return float(subprocess.check_output(command))


def benchmark_classifier(recipe: DepthRecipe, batch_size: int) -> list[object]:
    images = np.random.default_rng(0).integers(0, 256, (batch_size, 32, 32, 3), np.uint8)
    network = recipe.build_network().eval()
    network.to(memory_format=torch.channels_last)
    cells = compare_backends(
        partial(network, torch.from_numpy(images)),
        lambda backend: partial(zoo.load(recipe.name, backend, task=Classifier).predict, images),
    )
    return [f"`{recipe.name}`", batch_size, *cells]


@torch.inference_mode()
def main() -> None:
    recipes = {recipe.name: recipe for recipe in RECIPES}
    rows = [
        benchmark_classifier(recipes[name], batch_size)
        for name in zoo.list_models()
        if name in recipes
        for batch_size in BATCH_SIZES
    ]
    print(format_markdown_table(("Model", "Batch size", *COMPARISON_HEADERS), rows))
    if sys.platform == "linux":
        small, large = (measure_peak_memory_mb("resnet-20", count) for count in (1000, 10_000))
        print(f"Peak memory is {small:.0f} MB for 1,000 images, and {large:.0f} MB for 10,000.")


if __name__ == "__main__":
    main()
