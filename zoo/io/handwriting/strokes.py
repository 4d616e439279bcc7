"""Giving strokes the saturation and the minimum width that they have in MNIST."""

import numpy as np
from PIL import Image
from scipy import ndimage

from ...array_types import Floats, Pixels
from .background import Mask

RENDER_SIZE = 120  # pixels that the digit spans while its strokes are measured
MIN_STROKE_WIDTH, TARGET_STROKE_WIDTH = 0.085, 0.115  # as fractions of the digit's size
BLACK_POINT, WHITE_POINT = 0.35, 0.65  # as fractions of the strokes' contrast
MAX_INTENSITY = 254


def normalize_strokes(contrast: Floats, digit_size: float) -> Pixels:
    """Render `contrast` (H, W), in which a digit spans `digit_size` pixels, as uint8 strokes.

    The result is resampled so that the digit spans `RENDER_SIZE` pixels.
    """
    scale = RENDER_SIZE / digit_size
    height, width = (max(1, round(scale * side)) for side in contrast.shape)
    image = Image.fromarray(contrast.astype(np.float32))
    resized = np.asarray(image.resize((width, height), Image.Resampling.BICUBIC))
    relative = resized / np.quantile(resized[resized > 0.3 * resized.max()], 0.85)
    mask = relative > BLACK_POINT
    stroke_width = _estimate_stroke_width(relative > 0.5)
    if stroke_width < MIN_STROKE_WIDTH * RENDER_SIZE:
        radius = (TARGET_STROKE_WIDTH * RENDER_SIZE - _estimate_stroke_width(mask)) / 2
        intensity = radius + 1 - ndimage.distance_transform_edt(~mask)
    else:
        intensity = (relative - BLACK_POINT) / (WHITE_POINT - BLACK_POINT)
    return (MAX_INTENSITY * intensity.clip(0, 1)).round().astype(np.uint8)


def _estimate_stroke_width(mask: Mask) -> float:
    """A stroke's distances to its edge are uniform from 0 to half its width."""
    distances = ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1]
    return 4 * (float(distances[mask].mean()) - 0.45)  # a distance is to a pixel's center
