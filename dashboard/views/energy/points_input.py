"""The controls that choose how an uploaded table of 2-D points is read."""

import numpy as np
import streamlit as st
from numpy.typing import NDArray

from zoo.io.points import AmbiguousNumberError, parse_point_table, select_points

from ... import controls
from ...formatting import escape_markdown

HEADER_OPTIONS = {"auto": "Detect", "header": "Column names", "data": "A point"}
DECIMAL_OPTIONS = {"auto": "Choose", "point": "Point: 1.5", "comma": "Comma: 1,5"}

# The page reruns on every click, and a file of the maximum size takes a second to parse.
_parse_table = st.cache_resource(max_entries=2, scope="session", show_spinner=False)(
    parse_point_table
)


def render_points_input(content: bytes) -> NDArray[np.float64]:
    """Return the points (N, 2) of the file `content`, and show what was read and skipped."""
    summary_area = st.empty()  # next to the upload, above the controls
    first_row = controls.render_selectbox("First row", "first-row", HEADER_OPTIONS)
    point_table = _parse_table(content, {"header": True, "data": False}.get(first_row))
    table, columns = point_table.table, point_table.default_columns
    if len(point_table.numeric_columns) > 2:
        options = {str(i + 1): table.describe_column(i) for i in point_table.numeric_columns}
        x, y = (
            int(
                controls.render_selectbox(
                    f"{axis} column", f"{axis}-column", options, str(index + 1)
                )
            )
            - 1
            for axis, index in zip("xy", columns, strict=True)
        )
        columns = x, y
    try:
        points = select_points(point_table, columns)
    except AmbiguousNumberError:
        choice = controls.render_selectbox("Decimal separator", "decimal", DECIMAL_OPTIONS)
        points = select_points(point_table, columns, {"point": ".", "comma": ","}.get(choice))
    summary_area.caption(escape_markdown(" ".join(points.summary)))
    return points.values
