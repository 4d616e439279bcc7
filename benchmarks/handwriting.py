"""python -m benchmarks.handwriting [--data DIR] [-n IMAGES]

Measures `read_image` and `is_outlier` on simulated uploads of random test images. Every condition
uses the same digits, so each accuracy is comparable with the clean one.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image

import zoo
from dashboard.views.likelihood.image_input import convert_drawing_to_image
from training.data.images import FASHION_MNIST, MNIST, ImageDataset
from training.data.simulated_uploads import (
    CANVAS,
    CANVAS_SIZE,
    CONDITIONS,
    SCENES,
    compute_skeleton,
    read_simulated_uploads,
)
from training.data.store import DatasetStore
from training.reporting.markdown import format_markdown_table
from zoo.array_types import Pixels
from zoo.io.preprocessing import preprocess_image
from zoo.tasks import PixelCNN

SEED = 1  # the calibration uses 0


def sample_test_images(
    dataset: ImageDataset, store: DatasetStore, image_count: int
) -> tuple[Pixels, Pixels]:
    images, labels = dataset.load_test_split(store)
    indices = np.random.default_rng(SEED).permutation(len(images))[:image_count]
    return images[indices], labels[indices]


def read_arrays(images: list[Pixels], mode: str) -> Pixels:
    return np.stack([preprocess_image(Image.fromarray(image), (28, 28), mode) for image in images])


def draw_on_canvas(digit: Pixels) -> Pixels:
    """Trace the skeleton of `digit`, and render it with the dashboard's own code."""
    points = np.argwhere(compute_skeleton(digit, CANVAS_SIZE))[:, ::-1] / CANVAS_SIZE
    return np.asarray(convert_drawing_to_image(list(points[:, None])))


def measure_digits(store: DatasetStore, image_count: int) -> dict[str, tuple[float, ...]]:
    """Return, by condition, the accuracy, its ratio to the clean one, and the fraction flagged."""
    model, rng = zoo.load("pixelcnn-gated-mnist"), np.random.default_rng(SEED)
    digits, labels = sample_test_images(MNIST, store, image_count)

    def measure_images(images: Pixels) -> tuple[float, float]:
        is_correct = model.class_log_probs(images).argmax(1) == labels
        return float(is_correct.mean()), float(model.is_outlier(images).mean())

    uploads = {
        condition: measure_images(
            read_arrays([draw_on_canvas(digit) for digit in digits], "digit")
            if condition == CANVAS
            else read_simulated_uploads(digits, [condition], "digit", rng)
        )
        for condition in CONDITIONS["digit"]
    }
    mean = tuple(np.mean(list(uploads.values()), axis=0))
    results = {"clean": measure_images(digits), **uploads, "all but clean": mean}
    return {
        condition: (accuracy, accuracy / results["clean"][0], flagged_fraction)
        for condition, (accuracy, flagged_fraction) in results.items()
    }


def measure_verdicts(store: DatasetStore, image_count: int) -> dict[str, tuple[float, ...]]:
    """Return, by image set, the fractions that the MNIST and the Fashion-MNIST model flag."""
    rng = np.random.default_rng(SEED)
    digits, _ = sample_test_images(MNIST, store, image_count)
    garments, _ = sample_test_images(FASHION_MNIST, store, image_count)
    sizes = rng.choice([28, 64, 200], image_count)
    noise = [rng.integers(0, 256, (size, size), np.uint8) for size in sizes]
    fractions: dict[str, list[float]] = {}
    for model_name, mode in (
        ("pixelcnn-gated-mnist", "digit"),
        ("pixelcnn-gated-fashion", "object"),
    ):
        model = zoo.load(model_name, task=PixelCNN)
        image_sets = {
            "MNIST": read_arrays(list(digits), mode),
            "Fashion-MNIST": read_arrays(list(garments), mode),
            "garments, as JPEGs or enlarged on white": read_simulated_uploads(
                garments, CONDITIONS["object"], mode, rng
            ),
            "uniform noise": read_arrays(noise, mode),
            "blank pages, in every scene": read_simulated_uploads(
                0 * digits, list(SCENES), mode, rng
            ),
        }
        for name, images in image_sets.items():
            fractions.setdefault(name, []).append(float(model.is_outlier(images).mean()))
    return {name: tuple(values) for name, values in fractions.items()}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.handwriting", description=__doc__)
    parser.add_argument("--data", type=Path, default=DatasetStore().directory, metavar="DIR")
    parser.add_argument("-n", type=int, default=30, help="images for each row (default: 30)")
    options = parser.parse_args()
    store = DatasetStore(options.data)
    for headers, measure in (
        (("Images", "Flagged by the MNIST model", "By the Fashion-MNIST model"), measure_verdicts),
        (("Digits", "Accuracy", "Of the clean accuracy", "Flagged"), measure_digits),
    ):
        rows = [
            [name, *(f"{100 * value:.1f} %" for value in values)]
            for name, values in measure(store, options.n).items()
        ]
        print(format_markdown_table(headers, rows), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
