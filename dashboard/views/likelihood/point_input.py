"""The control that selects a 2-D point, with two sliders or a click on the chart."""

from collections.abc import Mapping

import altair as alt
import numpy as np

from zoo.array_types import Points
from zoo.shapes import DOMAIN_LIMIT

from ... import controls, view_state
from .charts_2d import encode_position

CLICK_STEP = 0.2  # clicks snap to multiples of this


def render_point_sliders(default_x: float, default_y: float) -> Points:
    """Return the selected point, of shape (1, 2)."""
    coordinates = [
        controls.render_slider(key, key, -DOMAIN_LIMIT, DOMAIN_LIMIT, default, 0.05)
        for key, default in (("x", default_x), ("y", default_y))
    ]
    return np.array([coordinates], np.float32)


def create_click_layer(size: int) -> alt.Chart:
    """Cover a chart of `size` pixels a side with invisible click targets.

    The browser generates the grid, so it does not appear in the CSV download.
    """
    resolution = round(2 * DOMAIN_LIMIT / CLICK_STEP) - 1
    cell_size = size * CLICK_STEP / (2 * DOMAIN_LIMIT)
    coordinate = f"round(100 * (({{}} + 1) * {CLICK_STEP} - {DOMAIN_LIMIT})) / 100"
    return (
        alt.Chart(alt.sequence(0, resolution**2, as_="cell"))
        .transform_calculate(
            x=coordinate.format(f"datum.cell % {resolution}"),
            y=coordinate.format(f"floor(datum.cell / {resolution})"),
        )
        .mark_square(size=cell_size**2, opacity=0, cursor="crosshair", aria=False, tooltip=False)
        .encode(*encode_position())
        .add_params(alt.selection_point(name="clicked", fields=["x", "y"]))
    )


def move_point(clicked: Mapping[str, float]) -> None:
    """Set the sliders to the `x` and `y` of a click on `create_click_layer`."""
    view_state.update_parameters({key: float(value) for key, value in clicked.items()})
