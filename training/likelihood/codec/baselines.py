"""Compares the codec's file sizes with those of general-purpose lossless formats."""

import bz2
import io
import lzma
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from zoo.array_types import Pixels
from zoo.tasks import Codec

from ...data.images import MNIST
from ...reporting.study import Study, StudyContext, Table
from .recipe import EVAL_IMAGE_COUNT, SINGLE_IMAGE_COUNT, load_eval_images

# The display name of each format, with its Pillow format name and options.
IMAGE_FORMATS: dict[str, tuple[str, dict[str, Any]]] = {
    "PNG": ("PNG", {"optimize": True}),
    "Lossless WebP": ("WEBP", {"lossless": True, "quality": 100, "method": 6}),
    "JPEG XL": ("JXL", {"lossless": True, "effort": 9, "use_container": False}),
}
STREAM_COMPRESSORS: dict[str, Callable[[Pixels], bytes]] = {
    "bzip2": lambda images: bz2.compress(images.tobytes()),
    "xz": lambda images: lzma.compress(images.tobytes(), preset=9 | lzma.PRESET_EXTREME),
}
MAX_WEBP_HEIGHT = 2**14 - 1
MAX_GRID_COLUMNS = 40


def _encode_image(image: Pixels, pillow_format: str, options: dict[str, Any]) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, pillow_format, **options)
    return buffer.getvalue()


def _tile_images(images: Pixels) -> dict[str, Pixels]:
    """Tile `images` (N, H, W) without padding. The keys are values of the `layout` column."""
    image_count = len(images)
    column_count = max(n for n in range(1, MAX_GRID_COLUMNS + 1) if image_count % n == 0)
    grid_rows = np.split(images, image_count // column_count)
    return {
        "one tall sheet": np.vstack(list(images)),
        "one square sheet": np.vstack([np.hstack(list(row)) for row in grid_rows]),
    }


def _measure_sizes(codec: Codec, images: Pixels) -> Iterator[tuple[str, str, float]]:
    """Yield a format, a layout of the images, and the mean bytes for each image."""
    import pillow_jxl  # noqa: F401  (registers JPEG XL with Pillow)

    subset = images[:SINGLE_IMAGE_COUNT]
    for name, compress in {codec.card.name: codec.compress, **STREAM_COMPRESSORS}.items():
        yield name, "one stream", len(compress(images)) / len(images)
        yield name, "alone", float(np.mean([len(compress(image[None])) for image in subset]))
    grids = _tile_images(images)
    for name, (pillow_format, options) in IMAGE_FORMATS.items():
        encode = partial(_encode_image, pillow_format=pillow_format, options=options)
        yield name, "alone", float(np.mean([len(encode(image)) for image in subset]))
        for layout, grid in grids.items():
            if pillow_format != "WEBP" or len(grid) <= MAX_WEBP_HEIGHT:
                yield name, layout, len(encode(grid)) / len(images)


def compute_size_tables(context: StudyContext) -> dict[str, Table]:
    """Measure each format's size for MNIST test images, in bytes per image and in bits/dim."""
    images = load_eval_images(MNIST, context.store)
    codec = context.load_model("codec-mnist", Codec)
    rows = [
        {"format": name, "layout": layout, "bytes": size, "bits_per_dim": 8 * size / images[0].size}
        for name, layout, size in _measure_sizes(codec, images)
    ]
    return {"sizes": rows}


STUDY = Study(
    "codec-rivals",
    f"Sizes of whole files at high effort settings: {EVAL_IMAGE_COUNT:,} random MNIST test digits "
    f"as one stream or image grid, and the first {SINGLE_IMAGE_COUNT} of them in one file each.",
    compute_size_tables,
    model_names=["codec-mnist"],
)
