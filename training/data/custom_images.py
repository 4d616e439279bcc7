"""The loader of `--from` for a directory of images."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from tqdm import tqdm

from zoo.array_types import Pixels
from zoo.io.preprocessing import preprocess_image
from zoo.names import match_names

from .custom import MIN_EXAMPLES, CustomData, compute_holdout_size
from .image_layout import ImageFile, ImageLayout, find_image_layout
from .images import ImageDataset
from .splits import Data
from .store import DataError, DatasetStore

Example = tuple[Pixels, ImageFile]


@dataclass(frozen=True, eq=False)
class CustomImageDataset(ImageDataset):
    """Images in memory. `splits` has (N, *shape) images and (N,) class indices, by split.

    Without a "validation" split, the last training rows are held out.
    """

    splits: Mapping[str, tuple[Pixels, Pixels]]

    def count_images(self, split: str) -> int:
        return len(self.splits[split][0]) if split in self.splits else 0

    def load_train_data(self, store: DatasetStore, validation_size: int) -> Data:
        if "validation" not in self.splits:
            return super().load_train_data(store, validation_size)
        train, validation = (
            tuple(map(torch.from_numpy, self._load_split(store, split)))
            for split in ("train", "validation")
        )
        return Data(train, tuple(column[:validation_size] for column in validation))

    def _get_max_validation_size(self, row_count: int) -> int:
        return compute_holdout_size(row_count)

    def _load_split(self, store: DatasetStore, split: str) -> tuple[Pixels, Pixels]:
        images, class_indices = self.splits[split]
        return images[: store.max_rows], class_indices[: store.max_rows]


def load_image_directory(
    custom_data: CustomData, shape: tuple[int, ...], *, uses_labels: bool, requires_labels: bool
) -> CustomImageDataset:
    """Load the images of `custom_data`, cropped and resized to `shape`.

    Images are deduplicated and ordered by the hash of their pixels, so no training image is tested
    on, and file names have no effect. Without `uses_labels`, or without class directories, the
    dataset has a single class. `requires_labels` demands two or more.
    """
    directory = custom_data.path
    if not directory.is_dir():
        raise DataError(f"{directory} is not a directory. This recipe needs a directory of images.")
    if options := custom_data.format_table_options():
        raise DataError(f"{options[0]} applies to a table, and {directory} is a directory.")
    layout = find_image_layout(directory, uses_labels)
    labels = match_names({file.label for file in layout.files if file.label and uses_labels})
    if requires_labels and len(labels) < 2:
        raise DataError(
            f"{directory} needs one subdirectory for each of two or more classes, and it has "
            f"{len(labels)}."
        )
    examples = _read_distinct_images(layout, shape, uses_labels)
    examples_by_split, origin = _assign_splits(examples)
    train_count = sum(file.split == "train" for _, file in examples)
    if train_count < MIN_EXAMPLES:
        raise DataError(f"{directory} has {train_count} distinct images, and needs {MIN_EXAMPLES}.")
    class_indices: dict[str | None, int] = {label: index for index, label in enumerate(labels)}
    dataset = CustomImageDataset(
        shape=shape,
        preprocessing="photo",
        labels=tuple(labels or [directory.name]),
        credit=custom_data.credit,
        is_flip_invariant=False,
        splits={
            split: (
                np.stack([image for image, _ in members]),
                np.array([class_indices.get(file.label, 0) for _, file in members], np.int64),
            )
            for split, members in examples_by_split.items()
        },
    )
    overview = f"Read {len(examples):,} images from {directory}. {origin}"
    custom_data.report_summary([overview, *_describe_splits(dataset), *layout.describe_skipped()])
    return dataset


def _read_distinct_images(
    layout: ImageLayout, shape: tuple[int, ...], uses_labels: bool
) -> list[Example]:
    """Of an image's copies, one in the training split is kept. The others are skipped."""
    examples_by_hash: dict[bytes, Example] = {}
    files = sorted(layout.files, key=lambda file: file.split != "train")
    for file in tqdm(files, "Reading images", delay=1, leave=False, disable=None):
        image = preprocess_image(file.path, shape, "photo")
        _, first = examples_by_hash.setdefault(hashlib.sha256(image.data).digest(), (image, file))
        if uses_labels and first.label != file.label:
            raise DataError(
                f"{first.path} and {file.path} are the same image in two classes. Remove one."
            )
        if first is not file:
            layout.skipped_paths["a copy of another image"].append(file.path)
    return [examples_by_hash[digest] for digest in sorted(examples_by_hash)]


def _assign_splits(examples: list[Example]) -> tuple[dict[str, list[Example]], str]:
    """Return the examples by split, and a sentence that says where the test split comes from."""
    train, validation, test = (
        [example for example in examples if example[1].split == split]
        for split in ("train", "validation", "test")
    )
    if validation and test:
        return {"train": train, "validation": validation, "test": test}, "Its splits are kept."
    if validation or test:
        origin = f"Its {'test' if test else 'validation'} directory is the test split."
        return {"train": train, "test": validation or test}, origin
    # The last image of a class stays in the training split.
    remaining_counts = Counter(file.label for _, file in train)
    test_size, remainder = compute_holdout_size(len(train)), []
    for example in train:
        if len(test) < test_size and remaining_counts[example[1].label] > 1:
            remaining_counts[example[1].label] -= 1
            test.append(example)
        else:
            remainder.append(example)
    if not test:  # every class has one image
        test, remainder = train[:test_size], train[test_size:]
    return {"train": remainder, "test": test}, f"{len(test):,} are held out as the test split."


def _describe_splits(dataset: CustomImageDataset) -> list[str]:
    lines = []
    for split, (images, class_indices) in dataset.splits.items():
        counts = np.bincount(class_indices, minlength=len(dataset.labels))
        classes = ", ".join(map("{} {:,}".format, dataset.labels, counts, strict=True))
        lines.append(f"{split}: {len(images):,}" + (f" ({classes})" if len(counts) > 1 else ""))
    return lines
