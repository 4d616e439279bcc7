"""The composite shapes that several diagrams use."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .. import palette
from .scene import (
    FOREGROUND,
    Anchor,
    Box,
    Dynamic,
    Heatmap,
    Line,
    Point,
    Shape,
    Text,
    encode_tensor,
)

GRAY_RAMP = ("#000000", "#ffffff")
CHARACTER_WIDTH = 0.52  # on average, as a multiple of the font size
NOTE_SIZE, NOTE_OPACITY = 14, 0.75


def compute_symmetric_domain(*arrays: ArrayLike, quantile: float = 1) -> tuple[float, float]:
    """Return (-m, m), where m is the `quantile` of the magnitudes in `arrays`, ignoring NaN."""
    magnitudes = np.abs(np.concatenate([np.ravel(array) for array in arrays]))
    limit = float(f"{np.nanquantile(magnitudes, quantile):.2g}") or 1.0
    return -limit, limit


def fit_font_size(text: str, width: float, max_size: float) -> float:
    """Return the largest font size, up to `max_size`, at which `text` fits in `width`."""
    return round(min(max_size, width / (CHARACTER_WIDTH * max(len(text), 1))), 1)


def format_number(value: float | np.floating, decimals: int = 0) -> str:
    return f"{value:z,.{decimals}f}".replace("-", "−")


def format_probability(probability: float) -> str:
    return f"{probability:.0%}" if probability >= 0.01 else "<1%"


def create_arrow(*points: Point, color: Dynamic[str] = palette.REFERENCE) -> Line:
    return Line(points, color)


def create_note(x: float, y: float, text: Dynamic[str], anchor: Anchor = "middle") -> Text:
    """Return small, secondary text."""
    return Text(x, y, text, NOTE_SIZE, anchor=anchor, opacity=NOTE_OPACITY)


def create_heading(x: float, y: float, text: Dynamic[str], color: str = FOREGROUND) -> Text:
    return Text(x, y, text, 18, color, "start", is_bold=True)


def create_node(
    center: Point, width: float, height: float, label: str, color: str, tooltip: str = ""
) -> list[Shape]:
    """Return a box with the lines of `label` centered in it."""
    (x, y), size = center, 16
    return [
        Box(x - width / 2, y - height / 2, width, height, color, tooltip=tooltip),
        Text(x, y - 0.6 * size * label.count("\n"), label, size),
    ]


def create_operator(center: Point, symbol: str, color: str, radius: float = 16) -> list[Shape]:
    """Return a circle around the arithmetic operator `symbol`."""
    x, y = center
    return [
        Box(x - radius, y - radius, 2 * radius, 2 * radius, color, 0.15, 2, radius),
        Text(x, y, symbol, 1.5 * radius, color, is_bold=True),
    ]


def create_vector_tile(
    center: Point,
    size: float,
    vector: ArrayLike,
    name: str,
    domain: tuple[float, float],
    group: str = "",
) -> Heatmap:
    """Return a square heatmap that has the elements of `vector` in row-major order."""
    values = np.asarray(vector, np.float32)
    side = math.ceil(math.sqrt(len(values)))
    square = np.pad(values, (0, side**2 - len(values)), constant_values=np.nan).reshape(side, side)
    x, y, tensor = center[0] - size / 2, center[1] - size / 2, encode_tensor(square)
    return Heatmap(x, y, size, size, tensor, name, domain, palette.SIGNED_RAMP, group=group)


def create_color_legend(x: float, y: float, low: Dynamic[str], high: Dynamic[str]) -> list[Shape]:
    """Return the ramp of signed values, centered on (`x`, `y`), between two labels."""
    values = encode_tensor(np.linspace(-1, 1, 41)[None])
    return [
        Heatmap(x - 40, y - 5, 80, 10, values, "", (-1, 1), palette.SIGNED_RAMP),
        create_note(x - 46, y, low, "end"),
        create_note(x + 46, y, high, "start"),
    ]


def create_probability_rows(
    corner: Point,
    width: float,
    row_height: float,
    rows: Sequence[tuple[str, float]],
    color: str,
) -> list[Shape]:
    """Return one labeled horizontal bar for each (label, probability). The first is emphasized."""
    shapes: list[Shape] = []
    x, top = corner
    has_percentages = width >= 84
    for index, (label, probability) in enumerate(rows):
        y, height = top + index * row_height, row_height - 3
        size = fit_font_size(label, width - (42 if has_percentages else 6), 0.6 * row_height)
        tooltip = f"p({label}) = {probability:.3g}"
        shapes += [
            Box(x, y, width, height, palette.REFERENCE, 0.12, 0, 3, tooltip=tooltip),
            Box(x, y, width * float(probability), height, color, 0.45, 0, 3),
            Text(x + 4, y + height / 2, label, size, anchor="start", is_bold=index == 0),
        ]
        if has_percentages:
            percentage = format_probability(probability)
            shapes.append(Text(x + width - 3, y + height / 2, percentage, 13, anchor="end"))
    return shapes
