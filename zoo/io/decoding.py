"""Decoding image files with Pillow. Every failure becomes an `InputError` that names the file."""

import io
import struct
from collections.abc import Callable
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from ..array_types import Pixels
from ..errors import InputError

IMAGE_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF", "PPM")
MAX_PIXELS = 120_000_000
WORKING_SIZE = 512  # larger images are downscaled toward this size before preprocessing
SENSOR_BIT_DEPTHS = (8, 10, 12, 14, 16, 32)
EXIF_TRANSPOSITIONS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# Pillow keeps only the high byte of 16-bit color. The opposite byte order selects the low byte.
LOW_BYTE_RAW_MODES = {
    f"{mode};16{order}": f"{mode};16{opposite_order}"
    for mode in ("RGB", "RGBA")
    for order, opposite_order in ("BL", "LB", "NB")
}

ImageSource = str | PathLike[str] | bytes | IO[bytes] | Image.Image


def decode_rgba(source: ImageSource) -> Image.Image:
    """Decode `source` as 8-bit RGBA, with its EXIF rotation applied and downscaled if large.

    The result's `format` is that of the file.
    """
    return _decode_image(source, _convert_to_rgba)


def decode_grayscale_losslessly(source: ImageSource, image_size: int) -> Image.Image:
    """Decode `source`, which must be one opaque, 8-bit grayscale square of `image_size` pixels."""
    return _decode_image(source, partial(_convert_losslessly, image_size=image_size))


def list_image_suffixes() -> set[str]:
    """Return the lowercase file suffixes of `IMAGE_FORMATS`, each with its leading dot."""
    _register_heif_plugin()
    extensions = Image.registered_extensions()
    return {suffix for suffix, image_format in extensions.items() if image_format in IMAGE_FORMATS}


@cache
def _register_heif_plugin() -> None:
    """Register the plugin on first use, so that importing `zoo` leaves Pillow unchanged."""
    import pillow_heif

    pillow_heif.register_heif_opener()


def _decode_image(
    source: ImageSource, convert: Callable[[Image.Image], Image.Image]
) -> Image.Image:
    """Open `source` and apply `convert`. Pillow decodes lazily, so `convert` can fail too."""
    name = source if isinstance(source, str | PathLike) else getattr(source, "name", "The input")
    if isinstance(source, str | PathLike):
        source = Path(source).expanduser()
    elif isinstance(source, bytes):
        source = io.BytesIO(source)
    elif not isinstance(source, Image.Image) and not hasattr(source, "read"):
        raise InputError(
            f"source must be a path, bytes, a file or a PIL image, not {type(source).__name__}."
        )
    _register_heif_plugin()
    try:
        if isinstance(source, Image.Image):
            return convert(source)
        with Image.open(source, formats=IMAGE_FORMATS) as image:
            image.draft(None, (WORKING_SIZE, WORKING_SIZE))  # decodes a JPEG at a lower resolution
            return convert(image)
    except UnidentifiedImageError:
        raise InputError(f"{name} is not an image in any of: {', '.join(IMAGE_FORMATS)}.") from None
    except (
        OSError,
        EOFError,
        ValueError,
        SyntaxError,
        RuntimeError,
        Image.DecompressionBombError,
    ) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{name} cannot be read: {reason}") from None


def _convert_to_rgba(image: Image.Image) -> Image.Image:
    if not 0 < image.width * image.height <= MAX_PIXELS:
        raise ValueError(f"it has {image.size} pixels, and the limit is {MAX_PIXELS:,}.")
    if image.mode == "F":
        raise ValueError("its pixels are floats of unknown range. Save it with 8 or 16 bits.")
    low_bytes = _decode_low_bytes(image)
    converted = image
    if low_bytes is not None:
        values = np.asarray(image).astype(np.uint16) << 8 | low_bytes
        converted = Image.fromarray(_scale_to_8_bits(values[..., :3]))
        if image.mode == "RGBA":
            converted.putalpha(Image.fromarray(_scale_to_8_bits(values[..., 3])))
    elif image.mode.startswith("I"):  # Pillow would clip the values instead of scaling them
        converted = Image.fromarray(_scale_to_8_bits(np.asarray(image)))
    converted = _apply_orientation(converted.convert("RGBA"), image)
    converted = converted.reduce(max(1, min(converted.size) // WORKING_SIZE))
    converted.format = image.format
    return converted


def _decode_low_bytes(image: Image.Image) -> Pixels | None:
    """Return the low bytes of a 16-bit color file that is not yet loaded, or else None."""
    if not isinstance(image, ImageFile.ImageFile) or not image.tile or image.fp is None:
        return None
    tiles = []
    for tile in image.tile:
        raw_mode, *options = (
            tile.args if isinstance(tile.args, tuple) and tile.args else [tile.args]
        )
        if raw_mode not in LOW_BYTE_RAW_MODES:
            return None
        low_byte_mode = LOW_BYTE_RAW_MODES[str(raw_mode)]
        tiles.append(tile._replace(args=(low_byte_mode, *options) if options else low_byte_mode))
    image.fp.seek(0)
    with Image.open(io.BytesIO(image.fp.read()), formats=IMAGE_FORMATS) as reopened:
        reopened.tile = tiles
        return np.asarray(reopened)


def _scale_to_8_bits(values: NDArray[Any]) -> Pixels:
    """Scale integer `values` from the smallest of `SENSOR_BIT_DEPTHS` that holds their maximum.

    Cameras and scanners store 10, 12 or 14 bits in a 16-bit file, which does not record that.
    """
    used_bits = max(0, int(values.max())).bit_length()
    bit_depth = next(depth for depth in SENSOR_BIT_DEPTHS if depth >= used_bits)
    if bit_depth < 16 and not (values % 257).any():  # a dark 8-bit image, widened to 16 bits
        bit_depth = 16
    return (values.clip(0) >> (bit_depth - 8)).astype(np.uint8)


def _apply_orientation(image: Image.Image, original: Image.Image) -> Image.Image:
    """Transpose `image` by the EXIF orientation of `original`, which must be loaded.

    `ImageOps.exif_transpose` also rewrites the other tags, and raises if one has the wrong type.
    """
    try:
        orientation = original.getexif().get(ExifTags.Base.Orientation, 1)
    except SyntaxError, ValueError, struct.error:  # corrupt metadata does not affect the pixels
        return image
    transposition = EXIF_TRANSPOSITIONS.get(orientation)
    return image if transposition is None else image.transpose(transposition)


def _convert_losslessly(image: Image.Image, image_size: int) -> Image.Image:
    if image.size != (image_size, image_size):
        raise ValueError(
            f"it is not {image_size} x {image_size} pixels, and resizing it would not be lossless."
        )
    # Pillow truncates 16-bit color to 8 bits on load, so inspect the decoder's raw mode first.
    exceeds_8_bits = image.mode.startswith(("I", "F")) or ";16" in str(getattr(image, "tile", ""))
    grayscale, frame_count = image.convert("L"), getattr(image, "n_frames", 1)
    if (
        exceeds_8_bits
        or frame_count > 1
        or grayscale.convert("RGBA").tobytes() != image.convert("RGBA").tobytes()
    ):
        raise ValueError(
            "it is not one opaque 8-bit grayscale image, and converting it would not be lossless."
        )
    return _apply_orientation(grayscale, image)
