"""Selecting the connected components that form the digit, without specks or page edges."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ...array_types import Floats
from ..layout import get_border
from .background import Mask

RELATIVE_THRESHOLD = 0.3  # of the highest contrast
MIN_DIGIT_FRACTION = 0.05  # of the image's longer side
BORDER_FRACTION = 0.06  # of each side
MAX_COMPONENT_COUNT = 60
# A component joins the digit if it is a stroke nearby, or a fragment adjacent to it. These are
# fractions of the digit's size.
MIN_STROKE_LENGTH, MAX_STROKE_GAP, MAX_FRAGMENT_GAP = 0.22, 0.3, 0.05
EIGHT_NEIGHBORS = np.ones((3, 3), bool)


def select_digit(contrast: Floats, min_contrast: float) -> Floats:
    """Return `contrast` (H, W) with everything but the digit set to 0."""
    # A speck can be darker than a pencil stroke, so the first pass only finds the strokes' level.
    mask = _select_components(contrast, max(min_contrast, 0.15 * float(contrast.max())))
    if mask.any():
        level = float(np.quantile(contrast[mask], 0.95))
        mask = _select_components(contrast, max(min_contrast, RELATIVE_THRESHOLD * level))
    if mask.any() and _is_edge_remnant(mask, contrast):
        return np.zeros_like(contrast)
    return contrast * ndimage.binary_dilation(mask)


def _crop_center[T: np.generic](image: NDArray[T]) -> NDArray[T]:
    height, width = image.shape
    return image[height * 3 // 10 : height * 7 // 10 + 1, width * 3 // 10 : width * 7 // 10 + 1]


def _is_edge_remnant(mask: Mask, contrast: Floats) -> bool:
    """Return whether `mask` is a faint or straight mark near the border of a blank page."""
    points = np.argwhere(mask)
    margins = np.minimum(points, mask.shape - points) / mask.shape
    if margins.min() > BORDER_FRACTION:
        return False
    minor_variance, major_variance = np.linalg.eigvalsh(np.cov(points.T, bias=True))
    is_straight, is_faint = major_variance > 12 * minor_variance, np.median(contrast[mask]) < 0.25
    return bool(is_straight and is_faint if _crop_center(mask).any() else is_straight or is_faint)


def remove_page_edges(contrast: Floats, min_contrast: float) -> Floats:
    """Erase the components that touch the border, and are long or thin, and avoid the center."""
    threshold = max(min_contrast, 0.15 * float(contrast.max()))
    labels, component_count = ndimage.label(contrast > threshold, EIGHT_NEIGHBORS)
    height, width = labels.shape
    border = get_border(labels)
    is_edge = np.zeros(component_count + 1, bool)
    boxes = [box for box in ndimage.find_objects(labels) if box]
    for label in np.setdiff1d(border[border > 0], _crop_center(labels)):
        box = boxes[label - 1]
        mask = labels[box] == label
        is_long = mask.shape[0] > 0.8 * height or mask.shape[1] > 0.8 * width
        is_edge[label] = is_long or (border == label).sum() > 0.6 * max(mask.shape)
    return np.where(ndimage.binary_dilation(is_edge[labels], iterations=2), 0, contrast)


def _select_components(contrast: Floats, threshold: float) -> Mask:
    """Return the dominant component above `threshold`, with those that belong to it."""
    labels, component_count = ndimage.label(contrast > threshold, EIGHT_NEIGHBORS)
    if not component_count:
        return labels > 0
    boxes = [box for box in ndimage.find_objects(labels) if box]
    sizes = np.array([max(axis.stop - axis.start for axis in box) for box in boxes])
    centrality = np.outer(*(np.hanning(side + 2)[1:-1] + 0.15 for side in labels.shape))
    masses = np.bincount(labels.ravel(), (contrast * contrast * centrality).ravel())[1:]
    main, *candidates = np.argsort(-np.sqrt(masses) * sizes)[:MAX_COMPONENT_COUNT]
    mask = labels == main + 1
    while True:
        rows, columns = mask.nonzero()
        digit_size = max(np.ptp(rows), np.ptp(columns)) + 1
        if not candidates:
            break
        distances = ndimage.distance_transform_edt(~mask)
        joined = []
        for index in candidates:
            gap = distances[boxes[index]][labels[boxes[index]] == index + 1].min()
            is_stroke = sizes[index] >= MIN_STROKE_LENGTH * digit_size
            if gap <= (MAX_STROKE_GAP if is_stroke else MAX_FRAGMENT_GAP) * digit_size:
                joined.append(index)
        if not joined:
            break
        mask |= np.isin(labels, np.add(joined, 1))
        candidates = [index for index in candidates if index not in joined]
    return mask & (digit_size >= MIN_DIGIT_FRACTION * max(labels.shape))
