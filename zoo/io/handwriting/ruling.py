"""Removing the lines of ruled and squared paper, without cutting the strokes that cross them."""

import numpy as np
from scipy import ndimage

from ...array_types import Floats
from .background import Mask

MAX_SLOPE = 0.36  # 20 degrees
SAMPLE_COLUMN_COUNT = 40
MIN_COVERAGE = 0.87  # the fraction of its path across the page that a line covers
MAX_THICKNESS_FRACTION = 0.025  # of the longer side
MAX_LINE_COUNT = 100


def remove_ruled_lines(contrast: Floats, page_mask: Mask, min_contrast: float) -> Floats:
    """Return `contrast` (H, W) without the thin, straight lines that cross the whole page."""
    contrast = _remove_horizontal_lines(contrast, page_mask, min_contrast)
    return _remove_horizontal_lines(contrast.T, page_mask.T, min_contrast).T


def _remove_horizontal_lines(contrast: Floats, page_mask: Mask, min_contrast: float) -> Floats:
    """Find lines by a Hough transform. Each has its own slope, which allows for perspective."""
    height, width = contrast.shape
    max_thickness = max(3, round(MAX_THICKNESS_FRACTION * max(height, width)))
    max_shift = round(MAX_SLOPE * width / 2)
    margin = 2 * max_shift + 2 * max_thickness + 2  # keeps every row index below in bounds
    padding = (margin, margin), (0, 0)
    padded, page_mask = np.pad(contrast, padding), np.pad(page_mask, padding)
    columns, positions = np.arange(width), np.linspace(-1, 1, width)
    # shifts[k, x] is the row offset at column x of the line with slope index k.
    shifts = np.outer(np.arange(-max_shift, max_shift + 1), positions).round().astype(np.intp)
    center_rows = np.arange(margin - max_shift, margin + height + max_shift)

    tolerance = 2 * (1 + width // 400) + 1  # rows by which a line may bend
    is_marked = ndimage.maximum_filter1d(padded, tolerance, axis=0) > min_contrast / 2
    page_mask = page_mask | is_marked  # a line can continue into a deep shadow
    marked_counts, page_counts, contrast_sums = votes = np.zeros(
        (3, len(shifts), len(center_rows)), np.float32
    )
    for column in np.linspace(0, width - 1, SAMPLE_COLUMN_COUNT).astype(np.intp):
        values = page_mask[:, column] * np.stack(
            [is_marked[:, column], page_mask[:, column], padded[:, column]]
        )
        windows = np.lib.stride_tricks.sliding_window_view(values, len(center_rows), axis=1)
        votes += windows[:, center_rows[0] + shifts[:, column]]
    is_line = (marked_counts >= MIN_COVERAGE * page_counts) & (
        page_counts >= 0.4 * SAMPLE_COLUMN_COUNT
    )
    scores = np.where(is_line, contrast_sums, 0)

    result = padded.copy()
    offsets = np.arange(-max_thickness, max_thickness + 1)[:, None]
    for _ in range(MAX_LINE_COUNT):
        slope_index, row_index = np.unravel_index(scores.argmax(), scores.shape)
        if scores[slope_index, row_index] <= 0:
            break
        scores[:, max(0, row_index - tolerance) : row_index + tolerance + 1] = 0
        rows = center_rows[row_index] + shifts[slope_index] + offsets
        on_page = page_mask[rows[max_thickness], columns]
        result[rows, columns] = _erase_line(result[rows, columns], on_page, min_contrast)
    return result[margin:-margin]


def _erase_line(band: Floats, on_page: Mask, min_contrast: float) -> Floats:
    """Erase the line along the middle row of `band`, unless it is too thick to be a ruled line.

    A stroke remains where it continues on both sides of the line, or is darker than the line.
    """
    middle = len(band) // 2
    level = float(np.median(band[max(0, middle - 2) : middle + 3, on_page].max(0)))
    if level < min_contrast / 2:
        return band
    runs, _ = ndimage.label(np.quantile(band[:, on_page], 0.6, axis=1) > 0.3 * level)
    (line_rows,) = np.nonzero((runs == runs[middle]) & (runs > 0))
    if not 0 < len(line_rows) <= middle + 1:
        return band
    top, bottom = max(0, line_rows[0] - 2), min(len(band) - 1, line_rows[-1] + 2)
    # A stroke can cross obliquely, so the two sides are compared within a neighborhood.
    above, below = ndimage.maximum_filter1d(band[[top, bottom]], bottom - top + 1, axis=1)
    line = band[top + 1 : bottom]
    erased = band.copy()
    erased[top + 1 : bottom] = np.where(
        line > 1.25 * level + min_contrast / 2, line, np.minimum(line, np.minimum(above, below))
    )
    return erased
