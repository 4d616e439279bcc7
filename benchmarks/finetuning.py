"""python -m benchmarks.finetuning [--data DIR]

Trains resnet-20 on 12 images in each of three classes, from random weights and with `--pretrained`,
through the command line and with the default settings. Prints the accuracy of the exported models
on the 3,000 test images of those classes. It takes about seven minutes on one core.

The classes have numbers for names, so fine-tuning starts with an untrained last layer.
"""

import argparse
import os
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from PIL import Image

import zoo
from training import cli
from training.data.cache import get_cache_directory
from training.data.images import CIFAR10, FASHION_MNIST, ImageDataset
from training.data.store import DatasetStore
from training.reporting.markdown import format_markdown_table
from zoo.tasks import Classifier

IMAGES_PER_CLASS = 12
CLASS_TRIPLES = (0, 1, 2), (3, 4, 5), (6, 7, 8)


def measure_accuracies(
    dataset: ImageDataset, classes: tuple[int, ...], store: DatasetStore, directory: Path
) -> tuple[float, float]:
    """Return the test accuracy in percent from random weights, and from the bundled ones."""
    images, labels = (column.numpy() for column in dataset.load_train_data(store, 0).train)
    for label in classes:
        class_directory = directory / "images" / str(label)
        class_directory.mkdir(parents=True)
        for index, image in enumerate(images[labels == label][:IMAGES_PER_CLASS]):
            Image.fromarray(image).save(class_directory / f"{index}.png")
    images, labels = dataset.load_test_split(store)
    is_selected = np.isin(labels, classes)
    test_images = list(map(Image.fromarray, images[is_selected]))

    def measure_accuracy(name: str, *flags: str) -> float:
        arguments = ["resnet-20", "--from", directory / "images", "--out", directory / "zoo"]
        arguments += ["--name", name, "--set", "reports=1", "--jobs", "1", *flags]
        with redirect_stdout(sys.stderr):
            if cli.main(list(map(str, arguments))):
                sys.exit(1)
        model = zoo.load(name, root=directory / "zoo", task=Classifier)
        predictions = np.array(classes)[model.predict(test_images).argmax(1)]
        return 100 * float((predictions == labels[is_selected]).mean())

    return measure_accuracy("random"), measure_accuracy("pretrained", "--pretrained")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=get_cache_directory("data"))
    store = DatasetStore(parser.parse_args().data)
    rows = []
    for dataset in (CIFAR10, FASHION_MNIST):
        for classes in CLASS_TRIPLES:
            with tempfile.TemporaryDirectory() as directory:
                os.environ["LANDMARK_ZOO_CACHE"] = directory  # for the checkpoints
                random, pretrained = measure_accuracies(dataset, classes, store, Path(directory))
            class_names = ", ".join(dataset.labels[index] for index in classes)
            figures = f"{random:.1f}", f"{pretrained:.1f}", f"{pretrained - random:+.1f}"
            rows.append([dataset.credit.name, class_names, *figures])
            print(*rows[-1], file=sys.stderr)
    headers = "Data", "Classes", "Random weights, %", "`--pretrained`, %", "Difference"
    print(format_markdown_table(headers, rows))


if __name__ == "__main__":
    main()
