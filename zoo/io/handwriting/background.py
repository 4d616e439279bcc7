"""Separating strokes from an unevenly lit background of either polarity."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from ...array_types import Floats, Pixels

Mask = NDArray[np.bool_]

# By padding, a dark region wider than this fraction of the longer side is background.
WINDOW_FRACTIONS = {"edge": 0.3, "reflect": 0.55}
COARSE_SIZE = 128
# An image this bright is paper, unless its light marks outweigh its dark ones by this energy.
MIN_PAPER_BRIGHTNESS, PAPER_PRIOR_ENERGY = 60, 1e5
SHEET_ANGLES = np.radians(np.arange(0, 90, 3))
MIN_SHEET_FRACTION = 0.08  # of the image's area
MIN_SHEET_RECTANGULARITY = 0.87  # area over that of the enclosing rectangle; an ellipse has 0.79


class Foreground(NamedTuple):
    """The result of `separate_foreground`."""

    contrast: Floats  # (H, W), as a fraction of the local background's brightness
    page_mask: Mask  # (H, W), false on a desk or in deep shadow
    noise: float  # the standard deviation of `contrast` on the page


def separate_foreground(gray: Pixels, padding: Literal["edge", "reflect"]) -> Foreground:
    """Measure the contrast of each pixel of `gray` (H, W) against its local background.

    With the `padding` "edge", a dark band along the border is background, however narrow.
    """
    if not _is_dark_on_light(gray):
        gray = 255 - gray
    smoothed = ndimage.gaussian_filter(gray.astype(np.float32), 0.6)
    # A morphological closing fills the strokes, and keeps the edges of shadows and of the desk.
    radius = max(1, round(WINDOW_FRACTIONS[padding] * max(gray.shape) / 2))
    padded = np.pad(smoothed, radius, padding)
    background = ndimage.grey_closing(padded, 2 * radius + 1)[radius:-radius, radius:-radius]
    brightness = float(background.max())
    page_mask = background >= 0.6 * brightness
    # The lower bound keeps the division from amplifying the texture of a dark desk.
    contrast = (background - smoothed) / np.maximum(background, 0.45 * brightness + 1)
    # The lower quantiles are background even where strokes cover half of the page.
    # For Gaussian noise, these two are one standard deviation apart.
    low, high = np.quantile(contrast[page_mask], [0.05, 0.25])
    noise = float(high - low)
    return Foreground((contrast - high - noise / 2).clip(0), page_mask, noise)


def _is_dark_on_light(gray: Pixels) -> bool:
    """Return whether the narrow features of `gray` are mostly darker than their surroundings."""
    image = Image.fromarray(gray).resize((COARSE_SIZE,) * 2, Image.Resampling.BOX)
    coarse = np.asarray(image, np.float32)
    if shows_sheet(np.asarray(image)):
        return True
    corners = coarse[[0, 0, -1, -1], [0, -1, 0, -1]]
    if (corners >= coarse.max() - 0.05 * np.ptp(coarse)).sum() >= 3:  # also in a tight crop
        return True
    median = ndimage.median_filter(coarse[4::8, 4::8], 11, mode="nearest").repeat(8, 0).repeat(8, 1)
    # A top-hat ignores the edge of a shadow, and the median ignores the hole of a "0".
    dark = np.minimum(ndimage.black_tophat(coarse, COARSE_SIZE // 3), median - coarse).clip(0)
    light = np.minimum(ndimage.white_tophat(coarse, COARSE_SIZE // 3), coarse - median).clip(0)
    # The center has more weight, because the desk is at the border.
    weights = np.outer(np.hanning(COARSE_SIZE), np.hanning(COARSE_SIZE)) ** 2
    dark_energy, light_energy = (weights * dark**3).sum(), (weights * light**3).sum()
    prior = PAPER_PRIOR_ENERGY if np.median(coarse) > MIN_PAPER_BRIGHTNESS else 0
    return bool(dark_energy + prior > light_energy)


def shows_sheet(gray: Pixels) -> bool:
    """Return whether the largest bright region is a rectangle with darker marks inside it."""
    labels, region_count = ndimage.label(gray > (int(gray.min()) + int(gray.max())) / 2)
    if not region_count:
        return False
    bright = labels == np.bincount(labels.ravel())[1:].argmax() + 1
    sheet = ndimage.binary_fill_holes(bright)
    rows, columns = sheet.nonzero()
    if len(rows) < MIN_SHEET_FRACTION * gray.size or bright.sum() < 0.8 * len(rows):
        return False
    rotated = (columns + 1j * rows)[::3, None] * np.exp(1j * SHEET_ANGLES)
    rectangle_area = (np.ptp(rotated.real, axis=0) * np.ptp(rotated.imag, axis=0)).min()
    interior = gray[ndimage.binary_erosion(sheet, iterations=4)]
    if len(rows) < MIN_SHEET_RECTANGULARITY * rectangle_area or not interior.size:
        return False
    median = np.median(interior)
    return bool(median - interior.min() > max(20, 2 * (interior.max() - median)))
