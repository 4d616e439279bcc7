import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

import zoo
from dashboard.example_images import list_example_paths

PHOTO = Image.open(list_example_paths("photo")["ship"]).resize((320, 320), Image.Resampling.BICUBIC)


@pytest.fixture(scope="module")
def photo_model():
    return zoo.load("resnet-20")


@pytest.fixture(scope="module")
def digit_model():
    return zoo.load("rbm-mnist")


def encode_image(image, image_format="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, image_format, **options)
    return buffer.getvalue()


def encode_with_exif_rotation():
    exif = Image.Exif()
    exif[0x0112] = 6  # orientation: rotate 90 degrees clockwise
    return encode_image(PHOTO.rotate(90), "JPEG", exif=exif, quality=95)


def draw_seven(mode, background, foreground, image_size=(400, 300), position=(220, 30)):
    image = Image.new(mode, image_size, background)
    x, y = position
    ImageDraw.Draw(image).line([(x, y), (x + 90, y), (x + 30, y + 140)], foreground, 16)
    return image


def compute_mean_absolute_error(actual, expected):
    return np.abs(actual.astype(int) - expected).mean()


@pytest.mark.parametrize(
    "create_content",
    [
        encode_with_exif_rotation,
        lambda: encode_image(PHOTO.convert("CMYK"), "JPEG", quality=95),
        lambda: encode_image(PHOTO.quantize(256)),
        lambda: encode_image(PHOTO.convert("RGBA"), "WEBP", lossless=True),
        lambda: encode_image(ImageOps.expand(PHOTO, (200, 0), "red")),
        lambda: encode_image(PHOTO.resize((3000, 3000)), "JPEG"),
    ],
    ids=["exif", "cmyk", "palette", "rgba", "wide", "large"],
)
def test_photo_does_not_depend_on_its_encoding(photo_model, create_content):
    actual = zoo.read_image(create_content(), like=photo_model)
    assert compute_mean_absolute_error(actual, zoo.read_image(PHOTO, like=photo_model)) < 3


def test_16_bit_values_are_scaled_and_not_clipped(photo_model):
    image_8_bit = PHOTO.convert("L")
    image_16_bit = Image.fromarray(np.asarray(image_8_bit).astype(np.uint16) * 257)
    actual = zoo.read_image(encode_image(image_16_bit), like=photo_model)
    assert np.array_equal(actual, zoo.read_image(encode_image(image_8_bit), like=photo_model))


@pytest.mark.parametrize(
    "image",
    [
        draw_seven("RGB", (215, 210, 200), (20, 20, 90)),
        draw_seven("L", 255, 0, image_size=(900, 1400), position=(60, 1100)),
        Image.fromarray((np.linspace(0.5, 1, 400) * draw_seven("L", 240, 40)).astype(np.uint8)),
        draw_seven("RGBA", (0, 0, 0, 0), "black"),
        draw_seven("RGBA", (0, 0, 0, 0), "white"),
    ],
)
def test_digit_does_not_depend_on_background_or_position(digit_model, image):
    expected = zoo.read_image(draw_seven("L", 0, 255), like=digit_model)
    actual = zoo.read_image(encode_image(image), like=digit_model)
    assert compute_mean_absolute_error(actual, expected) < 4
    assert np.ptp(expected[0].nonzero()[0]) == 19


def test_preprocessed_image_is_unchanged(photo_model, digit_model):
    for kind, model in (("photo", photo_model), ("digit", digit_model)):
        for path in list_example_paths(kind).values():
            assert np.array_equal(zoo.read_image(path, like=model)[0], Image.open(path))


def test_uniform_image_has_no_foreground(digit_model):
    assert not zoo.read_image(Image.new("L", (50, 9), 255), like=digit_model).any()


@pytest.mark.parametrize(
    ("create_source", "message"),
    [
        (lambda: b"", "not an image"),
        (lambda: b"x,y\n1,2\n", "not an image"),
        (lambda: encode_image(PHOTO)[:2000], "cannot be read.*truncated"),
        (lambda: encode_image(Image.new("1", (12000, 11000))), "limit"),
        (lambda: "no such file.png", "no such file.png cannot be read"),
        (lambda: np.zeros((32, 32, 3)), "not ndarray"),
    ],
    ids=["empty", "text", "truncated", "oversized", "missing", "array"],
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_invalid_source_is_rejected(photo_model, create_source, message):
    with pytest.raises(zoo.InputError, match=message):
        zoo.read_image(create_source(), like=photo_model)
