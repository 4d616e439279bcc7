from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from scipy import ndimage

import zoo
from dashboard.example_images import list_example_paths
from training.data.simulated_uploads import CONDITIONS, simulate_upload
from zoo.io.preprocessing import preprocess_image

IMAGES_DIRECTORY = Path(__file__).parent / "images"
DIGITS = [np.asarray(Image.open(path)) for path in list_example_paths("digit").values()]
CLEAN_THREE = Image.open(IMAGES_DIRECTORY / "three-clean.png")


def read_digit(source, center=True):
    return preprocess_image(source, (28, 28), "digit", center)


def compute_similarity(first, second):
    first, second = (ndimage.gaussian_filter(x.astype(float), 1.5).ravel() for x in (first, second))
    return first @ second / np.sqrt((first @ first) * (second @ second))


@pytest.mark.parametrize("path", sorted(IMAGES_DIRECTORY.glob("three-*")), ids=lambda p: p.name)
def test_three_is_classified(path):
    model = zoo.load("pixelcnn-gated-mnist")
    assert model.class_log_probs(zoo.read_image(path, like=model)).argmax() == 3


@pytest.mark.parametrize(("index", "condition"), list(enumerate(CONDITIONS["digit"])))
def test_simulated_upload_gives_the_clean_digit(index, condition):
    digit = DIGITS[index % len(DIGITS)]
    upload = simulate_upload(digit, condition, np.random.default_rng(index))
    assert compute_similarity(read_digit(upload), digit) > 0.88


def add_speck(image):
    image = image.copy()
    ImageDraw.Draw(image).circle((225, 120), 4, 0)
    return image


def add_hand_shadow(image):
    shadow = Image.new("L", image.size, 255)
    ImageDraw.Draw(shadow).ellipse((90, 100, 250, 500), 140)
    return Image.fromarray((np.asarray(image) * (np.asarray(shadow) / 255)).astype(np.uint8))


@pytest.mark.parametrize(
    "transform",
    [
        add_speck,
        add_hand_shadow,
        ImageOps.invert,
        lambda image: ImageOps.expand(image, 130, 50),
        lambda image: image.crop(image.point(lambda value: 255 * (value < 128)).getbbox()),
        lambda image: image.point(lambda value: 170 + value // 4),
    ],
    ids=["speck", "hand shadow", "chalk", "sheet on a desk", "tight crop", "faint pencil"],
)
def test_surroundings_do_not_change_the_digit(transform):
    similarity = compute_similarity(read_digit(transform(CLEAN_THREE)), read_digit(CLEAN_THREE))
    # The narrow tip of a hard shadow is indistinguishable from a stroke.
    assert similarity > (0.92 if transform is add_hand_shadow else 0.97)


@pytest.mark.parametrize("index", range(len(DIGITS)))
def test_tightly_cropped_digit_is_complete(index):
    image = Image.fromarray(DIGITS[index]).resize((140, 140), Image.Resampling.BICUBIC)
    cropped = image.crop(image.point(lambda value: 255 * (value > 128)).getbbox())
    assert compute_similarity(read_digit(ImageOps.invert(cropped)), DIGITS[index]) > 0.88


@pytest.mark.parametrize("condition", ["plain paper", "ruled paper", "shadow", "desk edge"])
def test_blank_page_gives_a_black_image(condition):
    upload = simulate_upload(np.zeros((28, 28), np.uint8), condition, np.random.default_rng(0))
    assert not read_digit(upload).any()


@pytest.mark.parametrize("size", [(1, 1), (1, 900), (900, 2), (5, 5)])
def test_degenerate_size_is_read(size):
    pixels = np.random.default_rng(0).integers(0, 256, size, np.uint8)
    for center in (True, False):
        assert read_digit(Image.fromarray(pixels), center).shape == (28, 28)


@pytest.mark.parametrize("row_count", [14, 28])
@pytest.mark.parametrize("scale", [1, 10])
def test_top_half_keeps_its_position(row_count, scale):
    top_half = DIGITS[3].copy()
    top_half[14:] = 0
    image = Image.fromarray(top_half[:row_count]).resize((28 * scale, row_count * scale))
    actual = read_digit(image if scale == 1 else ImageOps.invert(image), center=False)
    assert compute_similarity(actual, top_half) > 0.97
    assert not actual[16:].any()
