"""Chart titles."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from .. import palette

LINE_INDEX_COLUMN = "heading_line"


def create_title(text: str | Sequence[str], subtitle: str | Sequence[str] = "") -> alt.Title:
    """Create a title whose text does not depend on the controls."""
    return alt.Title(
        text,
        subtitle=subtitle or alt.Undefined,
        subtitleColor=palette.REFERENCE,
        frame="group",
    )


def create_dynamic_title(
    text: str, notes: Sequence[str] = (), color: str = "", font_size: int = 15
) -> alt.Chart:
    """Create a text layer that looks like a title, with one subtitle line per item of `notes`.

    An `alt.Title` is part of the spec, so changing it recompiles the chart. This text is data.
    """
    lines = [text, *notes]
    offsets = [  # pixels above the plot area
        9 + 16 * lines_below + 2 * (lines_below == len(notes) > 0)
        for lines_below in range(len(notes), -1, -1)
    ]
    is_note = f"datum.{LINE_INDEX_COLUMN} > 0"
    table = pd.DataFrame({"heading": lines, LINE_INDEX_COLUMN: range(len(lines))})
    marks = alt.Chart(table).mark_text(
        align="left",
        baseline="bottom",
        dy=alt.expr(f"-{offsets}[datum.{LINE_INDEX_COLUMN}]"),
        fontSize=alt.expr(f"{is_note} ? 13 : {font_size}"),
        fontWeight=alt.expr(f"{is_note} ? 400 : 600"),
        color=alt.expr(f"{is_note} ? '{palette.REFERENCE}' : '{color or 'currentColor'}'"),
    )
    return marks.encode(text="heading:N", x=alt.XValue(0), y=alt.YValue(0))
