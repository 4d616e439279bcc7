"""MNIST, Fashion-MNIST and CIFAR-10, each stored as one `.npz` file of uint8 arrays."""

import io
import tempfile
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import torch

from zoo.array_types import Pixels
from zoo.artifacts.card import DatasetInfo, PreprocessingMode, TensorSpec

from .downloads import download_url
from .splits import Data
from .store import DOWNLOAD_ERRORS, DataError, DatasetStore


@dataclass(frozen=True)
class ImageDataset(ABC):
    """Labelled uint8 images, with a training split and a test split.

    Attributes:
        shape: The shape of one image: (H, W) for greyscale, or (H, W, 3) for RGB.
        preprocessing: The mode in which `zoo.read_image` converts a file to such an image.
        labels: The class names.
        credit: The authors and the terms, for the card.
        is_flip_invariant: Whether a horizontal flip preserves an image's class.
    """

    shape: tuple[int, ...]
    preprocessing: PreprocessingMode
    labels: tuple[str, ...]
    credit: DatasetInfo
    is_flip_invariant: bool

    @property
    def input_spec(self) -> TensorSpec:
        """The card's declaration of a batch of these images."""
        description = "RGB pixels" if len(self.shape) == 3 else "grey levels"
        return TensorSpec(
            "images", "uint8", ("N", *self.shape), description, preprocessing=self.preprocessing
        )

    def load_train_data(self, store: DatasetStore, validation_size: int) -> Data:
        """Return the training split, with up to `validation_size` last rows held out."""
        images, labels = self._load_split(store, "train")
        columns = torch.from_numpy(images), torch.from_numpy(labels).long()
        train_size = len(images) - min(validation_size, self._get_max_validation_size(len(images)))
        return Data(
            train=tuple(column[:train_size] for column in columns),
            validation=tuple(column[train_size:] for column in columns),
        )

    def load_test_split(self, store: DatasetStore) -> tuple[Pixels, Pixels]:
        """Return the test images (N, *shape) and their labels (N,)."""
        return self._load_split(store, "test")

    def describe_split(self, split: str, image_count: int) -> str:
        """Return the text that names a metric's data, such as "MNIST test, 10,000 images"."""
        return f"{self.credit.name} {split}, {image_count:,} images"

    def _get_max_validation_size(self, row_count: int) -> int:
        return row_count // 2

    @abstractmethod
    def _load_split(self, store: DatasetStore, split: str) -> tuple[Pixels, Pixels]: ...


@dataclass(frozen=True)
class PublicImageDataset(ImageDataset):
    """One of torchvision's datasets, downloaded on first use."""

    file_name: str
    torchvision_name: str

    def _load_split(self, store: DatasetStore, split: str) -> tuple[Pixels, Pixels]:
        layout = "an .npz file of the uint8 arrays x_train, y_train, x_test and y_test"
        path = store.fetch_file(self.file_name, self._download, f"{self.credit.name}, as {layout},")
        try:
            with np.load(path) as arrays:
                images, labels = arrays[f"x_{split}"], arrays[f"y_{split}"].reshape(-1)
            if images.dtype != np.uint8 or images.shape != (len(labels), *self.shape):
                raise ValueError(f"x_{split} is {images.dtype} {images.shape}")
        except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
            raise DataError(
                f"{path} is not {layout} with images of shape {self.shape} ({error}). "
                "Delete it to download it again."
            ) from error
        return images[: store.max_rows], labels[: store.max_rows]

    def _download(self) -> bytes:
        from torchvision import datasets  # slow to import, and needed only once

        dataset_class = getattr(datasets, self.torchvision_name)
        arrays = {}
        with tempfile.TemporaryDirectory() as download_directory:
            _download_archives(dataset_class, Path(download_directory))
            for split in ("train", "test"):  # torchvision finds the archives, and only unpacks them
                dataset = dataset_class(download_directory, train=split == "train", download=True)
                arrays[f"x_{split}"] = np.asarray(dataset.data).astype(np.uint8)
                arrays[f"y_{split}"] = np.asarray(dataset.targets).astype(np.uint8)
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        return buffer.getvalue()


def _download_archives(dataset_class: Any, root: Path) -> None:
    """Download what torchvision lists to where it looks. Its own download has no timeout."""
    if not hasattr(dataset_class, "resources"):
        content = download_url(dataset_class.url, dataset_class.tgz_md5)
        (root / dataset_class.filename).write_bytes(content)
        return
    directory = root / dataset_class.__name__ / "raw"
    directory.mkdir(parents=True)
    for file_name, checksum in dataset_class.resources:
        *mirrors, last_mirror = dataset_class.mirrors
        for mirror in mirrors:
            with suppress(*DOWNLOAD_ERRORS):
                content = download_url(mirror + file_name, checksum)
                break
        else:
            content = download_url(last_mirror + file_name, checksum)
        (directory / file_name).write_bytes(content)


FASHION_MNIST_CLASSES = (
    "T-shirt", "trouser", "pullover", "dress", "coat",
    "sandal", "shirt", "sneaker", "bag", "ankle boot",
)  # fmt: skip
CIFAR10_CLASSES = (
    "airplane", "automobile", "bird", "cat", "deer",
    "dog", "frog", "horse", "ship", "truck",
)  # fmt: skip

MNIST = PublicImageDataset(
    shape=(28, 28),
    preprocessing="digit",
    labels=tuple("0123456789"),
    credit=DatasetInfo(
        "MNIST",
        "Yann LeCun, Corinna Cortes and Christopher Burges",
        "Credit the authors. The data is commonly distributed under CC BY-SA 3.0.",
    ),
    is_flip_invariant=False,
    file_name="mnist.npz",
    torchvision_name="MNIST",
)
FASHION_MNIST = PublicImageDataset(
    shape=(28, 28),
    preprocessing="object",
    labels=FASHION_MNIST_CLASSES,
    credit=DatasetInfo("Fashion-MNIST", "Zalando Research", "MIT licence."),
    is_flip_invariant=True,
    file_name="fashion-mnist.npz",
    torchvision_name="FashionMNIST",
)
CIFAR10 = PublicImageDataset(
    shape=(32, 32, 3),
    preprocessing="photo",
    labels=CIFAR10_CLASSES,
    credit=DatasetInfo(
        "CIFAR-10",
        "Alex Krizhevsky, Vinod Nair and Geoffrey Hinton",
        "No licence is stated. Cite Krizhevsky's 2009 report.",
    ),
    is_flip_invariant=True,
    file_name="cifar10.npz",
    torchvision_name="CIFAR10",
)
