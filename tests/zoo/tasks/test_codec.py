import io
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import zoo
from dashboard.example_images import load_examples
from tests.support.paths import FORMAT_1_DIRECTORY
from zoo.paths import PROJECT_ROOT

RELEASED_FILE = FORMAT_1_DIRECTORY / "images.lzoo"


@pytest.fixture(scope="module")
def codec():
    return zoo.load("codec-mnist")


@pytest.fixture(scope="module")
def released_images(codec):
    """The content of RELEASED_FILE: digits, black, white, and a pattern of every gray level."""
    pattern = (np.arange(784) ** 3 % 257).astype(np.uint8).reshape(28, 28)
    return np.stack([*load_examples("digit", codec), 0 * pattern, pattern | 255, pattern])


@pytest.mark.parametrize("backend", ["onnx", "torchscript"])
def test_released_file_round_trips_bit_for_bit(backend, released_images):
    codec = zoo.load("codec-mnist", backend)
    assert np.array_equal(codec.decompress(RELEASED_FILE.read_bytes()), released_images)
    assert codec.compress(released_images) == RELEASED_FILE.read_bytes()


def test_released_file_decodes_on_an_older_instruction_set(released_images, tmp_path):
    environment = os.environ | {
        "ATEN_CPU_CAPABILITY": "default",
        "MKL_ENABLE_INSTRUCTIONS": "SSE4_2",
        "OMP_NUM_THREADS": "1",
    }
    command = [sys.executable, "-m", "zoo", "decompress", RELEASED_FILE, "--backend", "torchscript"]
    output_path = tmp_path / "images.npy"
    subprocess.run([*command, "-o", output_path], cwd=PROJECT_ROOT, env=environment, check=True)
    assert np.array_equal(np.load(output_path), released_images)


@pytest.mark.parametrize("image_count", [0, 1, 130])
def test_noise_round_trips(codec, image_count):
    noise = np.random.default_rng(image_count).integers(0, 256, (image_count, 28, 28), np.uint8)
    assert np.array_equal(codec.decompress(codec.compress(noise)), noise)


def test_header_is_16_bytes_and_digits_take_under_one_bit_per_pixel(codec):
    digits = load_examples("digit", codec)
    assert len(codec.compress(digits[:0])) == 16
    assert 8 * len(codec.compress(digits)) / digits.size < 1


def test_every_bit_flip_and_truncation_is_rejected(codec):
    intact = codec.compress(load_examples("digit", codec)[:1])
    value = int.from_bytes(intact)
    flipped = [(value ^ 1 << bit).to_bytes(len(intact)) for bit in range(8 * len(intact))]
    truncated = [intact[:length] for length in range(len(intact))]
    for data in (*flipped, *truncated, intact + bytes(4)):
        with pytest.raises(zoo.DamagedError):
            codec.decompress(data)


def test_file_from_another_model_is_rejected(codec):
    other_codec = zoo.load("codec-mnist")
    other_codec.model_id = b"abc"
    with pytest.raises(zoo.InputError, match="A model other than codec-mnist"):
        codec.decompress(other_codec.compress(np.zeros((1, 28, 28), np.uint8)))


@pytest.mark.parametrize(
    ("mode", "image_size", "color", "is_lossless"),
    [
        ("L", 28, 200, True),
        ("RGB", 28, (200, 200, 200), True),
        ("L", 29, 200, False),
        ("RGB", 28, (200, 200, 201), False),
        ("LA", 28, (200, 254), False),
        ("I;16", 28, 200, False),
    ],
)
def test_image_is_read_losslessly_or_rejected(codec, mode, image_size, color, is_lossless):
    buffer = io.BytesIO()
    Image.new(mode, (image_size, image_size), color).save(buffer, "PNG")
    if is_lossless:
        assert (zoo.read_image(buffer.getvalue(), like=codec) == 200).all()
    else:
        with pytest.raises(zoo.InputError, match="not be lossless"):
            zoo.read_image(buffer.getvalue(), like=codec)
