"""Finding the splits and the classes of an image directory, as torchvision's users lay it out."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from zoo.io.directories import list_files
from zoo.io.images import find_image_files

from .store import DataError

SPLITS_BY_DIRECTORY = {
    **dict.fromkeys(("train", "training", "trainset"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "testset"), "test"),
}
MAX_LISTED_PATHS = 3


class ImageFile(NamedTuple):
    path: Path
    split: str
    label: str | None  # the name of its class directory


@dataclass
class ImageLayout:
    """The image `files` under `directory`, and the paths that were skipped, by reason."""

    directory: Path
    files: list[ImageFile] = field(default_factory=list)
    skipped_paths: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))

    def describe_skipped(self) -> list[str]:
        return [
            f"Skipped {len(paths):,} ({reason}): "
            + ", ".join(str(path.relative_to(self.directory)) for path in paths[:MAX_LISTED_PATHS])
            + (", ..." if len(paths) > MAX_LISTED_PATHS else "")
            for reason, paths in self.skipped_paths.items()
        ]


def find_image_layout(directory: Path, uses_labels: bool) -> ImageLayout:
    """Assign each image to a split and a class, by the path `[split/][class/].../image`.

    Raises:
        DataError: If a link is broken, or if `uses_labels` is set and the classes are inconsistent.
    """
    layout = ImageLayout(directory)
    parents = {path: path.relative_to(directory).parts[:-1] for path in find_image_files(directory)}
    for path in list_files(directory):
        if not path.exists():
            raise DataError(f"{path} is a broken link. Repair or remove it.")
        if path not in parents:
            layout.skipped_paths["not an image"].append(path)
    # An unpacked archive often has one directory around everything.
    root = directory
    while len(names := _get_first_names(parents)) == 1 and min(map(len, parents.values())) > 1:
        parents = {path: parts[1:] for path, parts in parents.items()}
        root /= names.pop()
    for path in sorted(root.iterdir()):
        if path.is_dir() and path.name[0] not in "._" and path.name not in names:
            layout.skipped_paths["a directory without images"].append(path)

    splits = [split for name in names if (split := _get_split(name))]
    # Among many directories, "bullet train" and "test tube" are classes.
    has_splits = "train" in splits and len(set(splits)) > 1 and 2 * len(splits) >= len(names)
    for path, parts in parents.items():
        split = "train"
        if has_splits:
            split = _get_split(parts[0]) if parts else ""
            parts = parts[1:]
        if split:
            layout.files.append(ImageFile(path, split, parts[0] if parts else None))
        else:
            layout.skipped_paths["outside the split directories"].append(path)
    if uses_labels:
        _validate_labels(layout)
    return layout


def _get_first_names(parents: dict[Path, tuple[str, ...]]) -> set[str]:
    return {parts[0] for parts in parents.values() if parts}


def _get_split(name: str) -> str:
    """Return "train" for a name such as "Train", "seg_train" or "train2017", and "" for a class."""
    words = re.findall(r"[a-z]+", name.lower())
    return next((SPLITS_BY_DIRECTORY[word] for word in words if word in SPLITS_BY_DIRECTORY), "")


def _validate_labels(layout: ImageLayout) -> None:
    labels = {file.label for file in layout.files if file.split == "train"} - {None}
    if labels and not any(file.label for file in layout.files if file.split == "test"):
        for file in layout.files:  # a competition's test images have no labels
            if file.split == "test":
                layout.skipped_paths["a test image without a class"].append(file.path)
        layout.files = [file for file in layout.files if file.split != "test"]
    for path, _, label in layout.files:
        if labels and label is None:
            raise DataError(
                f"{layout.directory} has one subdirectory for each class, and {path.name} is in "
                f"none. Move {path} into a class, or out of the directory."
            )
        if label is not None and label not in labels:
            raise DataError(f"{path} is in the class {label!r}, which has no training images.")
