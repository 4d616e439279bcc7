"""Telling a solid object, such as a garment, from pen strokes."""

import numpy as np
from PIL import Image
from scipy import ndimage

from ...array_types import Pixels
from ..layout import get_border
from .background import COARSE_SIZE, shows_sheet

MAX_THUMBNAIL_SIZE = 64  # in a larger image, a silhouette on the border is a shadow or a desk
MAX_BORDER_DEVIATION = 0.06  # as a fraction of the foreground's contrast
# The limits of handwriting. Widths are fractions of the silhouette's longer side.
MAX_STROKE_WIDTH = 0.38  # where strokes meet
MAX_ASPECT_RATIO = 1.6
MAX_FAINT_FRACTION = 0.3  # of the interior of wide strokes
WIDE_STROKE_WIDTH = 0.1


def shows_solid_object(gray: Pixels) -> bool:
    """Return whether `gray` (H, W) is a wide or textured silhouette on a uniform background."""
    height, width = (max(1, side * COARSE_SIZE // max(gray.shape)) for side in gray.shape)
    coarse = np.asarray(Image.fromarray(gray).resize((width, height), Image.Resampling.BICUBIC))
    difference = coarse - np.median(get_border(coarse))
    is_light = difference.max() >= -difference.min()
    contrast = difference if is_light else -difference
    if contrast.max() <= 0:
        return False
    contrast /= np.quantile(contrast[contrast > 0.3 * contrast.max()], 0.9)
    if np.quantile(np.abs(get_border(contrast)), 0.6) > MAX_BORDER_DEVIATION:
        return False
    labels, _ = ndimage.label(contrast > 0.15)
    silhouette = labels == np.bincount(labels.ravel())[1:].argmax() + 1
    if max(gray.shape) > MAX_THUMBNAIL_SIZE and get_border(silhouette).any():
        return False
    rows, columns = silhouette.nonzero()
    box_height, box_width = np.ptp(rows) + 1, np.ptp(columns) + 1
    size = max(box_height, box_width)
    local_widths = 2 * ndimage.distance_transform_edt(np.pad(silhouette, 1))[1:-1, 1:-1] / size
    interior = contrast[local_widths > WIDE_STROKE_WIDTH]
    if interior.size < 0.05 * size**2 or size < 0.2 * COARSE_SIZE:
        return False
    is_solid = (
        local_widths.max() > MAX_STROKE_WIDTH
        or box_width > MAX_ASPECT_RATIO * box_height
        or (interior < 0.75).mean() > MAX_FAINT_FRACTION
    )
    is_sheet = is_light and max(gray.shape) > MAX_THUMBNAIL_SIZE and shows_sheet(coarse)
    return bool(is_solid and not is_sheet)
