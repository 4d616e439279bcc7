"""The example images that the views use as inputs. `examples/README.md` credits them."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import zoo
from zoo.array_types import Pixels

EXAMPLES_DIRECTORY = Path(__file__).with_name("examples")


def list_example_paths(kind: str) -> dict[str, Path]:
    """Return the files of `kind`, "digit", "photo" (32 pixels) or "scene" (224), by name."""
    paths = sorted(EXAMPLES_DIRECTORY.glob(f"{kind}-*"))
    return {path.stem.removeprefix(f"{kind}-"): path for path in paths}


def load_examples(kind: str, model: zoo.Model) -> Pixels:
    """Return the images of `kind` as one batch, preprocessed for `model`."""
    paths = list_example_paths(kind).values()
    return np.concatenate([zoo.read_image(path, like=model) for path in paths])


def _read_image_grid(file_name: str, image_size: int) -> tuple[Pixels, NDArray[np.intp]]:
    """Split a grid with one class per row into images and class indices."""
    grid = np.asarray(Image.open(EXAMPLES_DIRECTORY / file_name))
    class_count = len(grid) // image_size
    rows = grid.reshape(class_count, image_size, -1, image_size, *grid.shape[2:]).swapaxes(1, 2)
    return np.concatenate(rows), np.arange(class_count).repeat(rows.shape[1])


def load_fashion_mnist_examples() -> tuple[Pixels, NDArray[np.intp]]:
    """Return test images (400, 28, 28) and their labels (400,), sorted by class."""
    return _read_image_grid("garments.png", 28)


@cache
def load_cifar10_examples() -> tuple[Pixels, NDArray[np.intp]]:
    """Return test images (200, 32, 32, 3) and their labels (200,), with classes interleaved."""
    images, labels = _read_image_grid("things.png", 32)
    order = np.arange(len(labels)).reshape(labels.max() + 1, -1).T.ravel()
    return images[order], labels[order]
