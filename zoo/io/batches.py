"""Accepting image files and PIL images wherever a model takes a batch of pixels."""

from collections.abc import Sequence
from io import IOBase
from os import PathLike
from typing import Any

import numpy as np
from PIL import Image

from ..array_types import Pixels
from ..artifacts.card import TensorSpec
from .decoding import ImageSource
from .preprocessing import preprocess_image

# A uint8 batch, which is used as it is, or one or more images to decode and preprocess.
Images = Pixels | ImageSource | Sequence[ImageSource]

_SOURCE_TYPES = str, PathLike, bytes, IOBase, Image.Image


def read_image_sources(spec: TensorSpec, value: object) -> object:
    """Return `value` as a batch for the image input `spec`, if it is one or more `ImageSource`.

    Any other value is returned unchanged.
    """
    sources: Sequence[Any] = value if isinstance(value, list | tuple) else [value]
    if not spec.preprocessing or not all(isinstance(item, _SOURCE_TYPES) for item in sources):
        return value
    shape = tuple(map(int, spec.shape[1:]))
    batch = np.empty((len(sources), *shape), np.uint8)
    for index, source in enumerate(sources):
        batch[index] = preprocess_image(source, shape, spec.preprocessing)
    return batch
