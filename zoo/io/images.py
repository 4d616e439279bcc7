"""Finding image files, and reading them as model inputs."""

from pathlib import Path

from ..array_types import Pixels
from ..errors import InputError
from ..model import Model
from .decoding import IMAGE_FORMATS, ImageSource, list_image_suffixes
from .directories import list_files
from .preprocessing import preprocess_image

__all__ = ["IMAGE_FORMATS", "ImageSource", "find_image_files", "read_image"]


def read_image(source: ImageSource, *, like: Model, center: bool = True) -> Pixels:
    """Read `source` as a batch of one image, preprocessed like the training data of `like`.

    `source` is a path, bytes, a binary file or a PIL image. The result is uint8, of shape
    (1, H, W) or (1, H, W, 3). For a model of digits or garments, `center=False` keeps the
    foreground's position and relative size, as `PixelCNN.complete` needs for a partial image.
    """
    for entry in like.card.entries:
        for spec in entry.inputs:
            if spec.preprocessing:
                shape = tuple(map(int, spec.shape[1:]))
                return preprocess_image(source, shape, spec.preprocessing, center)[None]
    raise InputError(f"{like.card.name} does not take images.")


def find_image_files(directory: Path) -> list[Path]:
    """Return the image files under `directory`, recursively, sorted, and without hidden files."""
    suffixes = list_image_suffixes()
    paths = [path for path in list_files(directory) if path.suffix.lower() in suffixes]
    if not paths:
        raise InputError(f"There are no images in {directory}.")
    return paths
