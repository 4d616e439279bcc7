import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from dashboard.example_images import list_example_paths
from zoo.io.images import find_image_files
from zoo.io.preprocessing import preprocess_image

IMAGES_DIRECTORY = Path(__file__).parent / "images"
PHOTO = Image.open(list_example_paths("photo")["ship"]).convert("RGB")


def read_photo(source):
    return preprocess_image(source, (32, 32, 3), "photo")


def encode_image(image, image_format, **options):
    buffer = io.BytesIO()
    image.save(buffer, image_format, **options)
    return buffer.getvalue()


def encode_16_bit_rgb_png(values):
    def encode_chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = struct.pack(">IIBBBBB", *values.shape[1::-1], 16, 2, 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in values)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(encode_chunk, chunks))


@pytest.mark.parametrize("name", ["exif-resolution-as-text.jpg", "exif-software-as-rational.jpg"])
def test_exif_tag_of_the_wrong_type_is_ignored(name):
    expected = read_photo(IMAGES_DIRECTORY / "exif-clean.jpg")
    assert np.array_equal(read_photo(IMAGES_DIRECTORY / name), expected)


@pytest.mark.parametrize("image_format", ["PNG", "TIFF", "WEBP"])
def test_orientation_is_applied_once(image_format):
    exif = Image.Exif()
    exif[0x0112] = 6
    content = encode_image(PHOTO.rotate(90), image_format, exif=exif, lossless=True)
    assert np.array_equal(read_photo(content), PHOTO)


def test_corrupt_exif_is_ignored():
    assert np.array_equal(read_photo(encode_image(PHOTO, "PNG", exif=b"Exif\0\0junk")), PHOTO)


@pytest.mark.parametrize("bit_depth", [8, 10, 12, 14, 16])
def test_bit_depth_is_inferred_from_the_values(bit_depth):
    gray = PHOTO.convert("L")
    for dtype, image_format in ((np.uint16, "PNG"), (np.int32, "TIFF")):
        widened = Image.fromarray(np.asarray(gray, dtype) << (bit_depth - 8))
        assert np.array_equal(read_photo(encode_image(widened, image_format)), read_photo(gray))
    color = encode_16_bit_rgb_png(np.asarray(PHOTO, np.uint16) << (bit_depth - 8))
    assert np.array_equal(read_photo(color), PHOTO)


def test_dark_16_bit_image_is_not_brightened():
    dark = np.asarray(PHOTO.convert("L")) // 20
    widened = Image.fromarray(dark.astype(np.uint16) * 257)
    assert np.array_equal(read_photo(widened), read_photo(Image.fromarray(dark)))


def test_heic_is_found_and_read(tmp_path):
    path = tmp_path / "IMG_0001.HEIC"
    pillow_heif.from_pillow(PHOTO.resize((128, 128))).save(path, quality=95)
    assert find_image_files(tmp_path) == [path]
    assert np.abs(read_photo(path).astype(int) - PHOTO).mean() < 5
