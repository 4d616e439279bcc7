"""Converting a photograph, scan or drawing of one digit to an image in the style of MNIST."""

import numpy as np
from PIL import Image

from ...array_types import Floats, Pixels
from ..layout import center_foreground, fit_to_top, get_border
from .background import Foreground, separate_foreground
from .components import remove_page_edges, select_digit
from .objects import shows_solid_object
from .ruling import remove_ruled_lines
from .strokes import normalize_strokes

DIGIT_FRACTION = 20 / 28  # of the image size that an MNIST digit spans
MIN_WORKING_SIZE, MAX_WORKING_SIZE = 112, 640  # of the longer side, in pixels
MIN_CONTRAST = 0.07  # of a stroke, as a fraction of the background's brightness
NOISE_MULTIPLE = 5  # a stroke's contrast exceeds this many standard deviations of the noise
MAX_NOISE = 0.08  # an image with more has no uniform background


def extract_digit(gray: Pixels, image_size: int, center: bool) -> Pixels | None:
    """Return the digit in `gray` (H, W) as white strokes on a black square of `image_size`.

    A blank page gives a black image. An image with no uniform background is only resized.
    If `center` is false, the strokes keep their position and relative size.
    The result is None if `gray` shows a solid object: reduced to strokes, it could pass as a digit.
    """
    if center and shows_solid_object(gray):
        return None
    resized = _resize_to_working_size(gray)
    foreground = separate_foreground(resized, "edge")
    if foreground.noise > MAX_NOISE:
        return fit_to_top(gray, image_size)
    digit = _isolate_digit(foreground, has_page_edges=True)
    # In a cropped image, a dark band on the border is a stroke, not a desk.
    is_cropped = get_border(digit).any()
    if is_cropped or not center:
        digit = _isolate_digit(separate_foreground(resized, "reflect"), not is_cropped)
    if not digit.any():
        return np.zeros((image_size, image_size), np.uint8)
    if not center:
        digit_size = DIGIT_FRACTION * max(digit.shape)
        return fit_to_top(normalize_strokes(digit, digit_size), image_size)
    rows, columns = digit.nonzero()
    cropped = digit[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    digit_size = max(cropped.shape)
    strokes = normalize_strokes(np.pad(cropped, digit_size // 8 + 1), digit_size)
    return center_foreground(strokes, image_size, round(DIGIT_FRACTION * image_size), by_mass=True)


def _isolate_digit(foreground: Foreground, has_page_edges: bool) -> Floats:
    min_contrast = max(MIN_CONTRAST, NOISE_MULTIPLE * foreground.noise)
    contrast = remove_ruled_lines(foreground.contrast, foreground.page_mask, min_contrast)
    if has_page_edges:
        contrast = remove_page_edges(contrast, min_contrast)
    return select_digit(contrast, min_contrast)


def _resize_to_working_size(gray: Pixels) -> Pixels:
    longer_side = max(gray.shape)
    scale = min(max(longer_side, MIN_WORKING_SIZE), MAX_WORKING_SIZE) / longer_side
    height, width = (max(1, round(scale * side)) for side in gray.shape)
    return np.asarray(Image.fromarray(gray).resize((width, height), Image.Resampling.BICUBIC))
