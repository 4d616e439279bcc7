"""Horizontal bar charts."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd
from numpy.typing import NDArray

from .. import palette
from .encodings import COLOR_COLUMN, ROW_INDEX_COLUMN, ROW_ORDER, add_row_index, encode_row_color


def create_labeled_bars(
    table: pd.DataFrame,
    category: str | alt.Y,
    value: str | alt.X,
    *,
    value_title: str | None = None,
    label: str | None = None,
    label_format: str = ".1f",
    color: str | alt.Color = palette.MODEL,
    label_x: float | None = None,
    baseline: str | None = None,
    bar_size: float | None = None,
    tooltip: Sequence[str | alt.Tooltip] = (),
    font_size: int = 14,
) -> alt.LayerChart:
    """Create one horizontal bar per row of `table`, in row order, with a label at its end.

    Args:
        table: The data.
        category: Column that names the bars, or a channel with a custom axis.
        value: Column of bar lengths, or a channel with a custom scale or axis.
        value_title: Title of the value axis, if `value` is a column name.
        label: Column of label text. Defaults to the value column.
        label_format: d3 format specifier, applied if the label column is numeric.
        color: A CSS color, or a color channel.
        label_x: Fixed position of the labels, in pixels from the left of the plot area.
        baseline: Column of the values where the bars start. A log scale needs it.
        bar_size: Bar thickness in pixels. Defaults to the band height.
        tooltip: Columns shown on hover.
        font_size: Font size of the labels and category names, in pixels.
    """
    if isinstance(category, str):
        category = alt.Y(f"{category}:N", title=None).axis(labelFontSize=font_size, labelLimit=0)
    if isinstance(value, str):
        value = alt.X(f"{value}:Q", title=value_title).axis(tickCount=6)
    label = label or str(value["shorthand"]).removesuffix(":Q")
    is_numeric = pd.api.types.is_numeric_dtype(table[label])
    text = alt.Text(f"{label}:Q", format=label_format) if is_numeric else alt.Text(f"{label}:N")

    base = alt.Chart(add_row_index(table)).encode(
        category.sort(field=ROW_INDEX_COLUMN, op="min"), tooltip=list(tooltip) or alt.Undefined
    )
    bars = base.mark_bar(
        color=color if isinstance(color, str) else alt.Undefined, height=bar_size or alt.Undefined
    ).encode(
        x=value,
        x2=baseline or alt.Undefined,
        color=alt.Undefined if isinstance(color, str) else color,
    )
    labels = base.mark_text(
        align="left", dx=6 if label_x is None else 0, fontSize=font_size, color="currentColor"
    ).encode(text, x=value if label_x is None else alt.XValue(label_x))
    return bars + labels


def create_probability_bars(
    names: Sequence[str], probabilities: NDArray[Any], color: str
) -> alt.Chart:
    """Create one bar per class on an axis from 0 to 100 %. `probabilities` is (len(names),)."""
    table = pd.DataFrame({"name": names, "probability": probabilities, COLOR_COLUMN: color})
    return (
        alt.Chart(add_row_index(table))
        .mark_bar()
        .encode(
            alt.X("probability", title="Probability").scale(domain=(0, 1)).axis(format="%"),
            alt.Y("name", sort=ROW_ORDER, title=None),
            encode_row_color(),
            tooltip=["name", alt.Tooltip("probability", format=".1%")],
        )
    )
