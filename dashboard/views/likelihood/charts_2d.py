"""Chart layers for points and densities on the square domain of the 2-D models."""

import math

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from zoo.array_types import Points
from zoo.shapes import DOMAIN_LIMIT

from ... import charts, palette

MAX_DENSITY = 0.2  # the colormap saturates here


def encode_position(show_axes: bool = True) -> tuple[alt.X, alt.Y]:
    """Encode the columns `x` and `y` on the whole domain."""
    scale = alt.Scale(domain=(-DOMAIN_LIMIT, DOMAIN_LIMIT), nice=False)
    axis = alt.Axis(values=[-4, -2, 0, 2, 4], grid=False) if show_axes else None
    return (
        alt.X("x:Q", title="x", scale=scale, axis=axis),
        alt.Y("y:Q", title="y", scale=scale, axis=axis),
    )


def create_point_table(points: Points) -> pd.DataFrame:
    """Convert `points` (N, 2) to the columns `x` and `y`, rounded to reduce the payload."""
    return pd.DataFrame(np.asarray(points, float).round(3), columns=["x", "y"])


def create_density_table(log_density: NDArray[np.floating]) -> pd.DataFrame:
    """Render `log_density`, given on `make_grid_points`, as a table with one image URL.

    The colormap follows the square root of the density, so that low densities stay visible.
    """
    resolution = math.isqrt(len(log_density))
    sqrt_density = np.exp(log_density.reshape(resolution, resolution).clip(max=0) / 2)
    return pd.DataFrame({"url": [charts.encode_colormap_url(1 - sqrt_density / MAX_DENSITY**0.5)]})


def plot_density(log_density: NDArray[np.floating], size: int) -> alt.Chart:
    """Plot `log_density`, given on `make_grid_points`, as a square of `size` pixels a side."""
    return charts.create_background_image(create_density_table(log_density), size)


def create_density_colorbar(length: int) -> alt.Chart:
    colors = palette.ENERGY_RAMP[::-1]
    scale = alt.Scale(type="sqrt", domain=(0, MAX_DENSITY), range=colors, interpolate="rgb")
    legend = alt.Legend(
        values=[0, 0.01, 0.05, 0.1, MAX_DENSITY], format=".2f", gradientLength=length, offset=8
    )
    return charts.create_colorbar("Density", scale, legend)


def plot_points(
    points: charts.ChartData, color: str, size: int = 10, show_axes: bool = True
) -> alt.Chart:
    """Plot the columns `x` and `y` of `points`, as circles with an area of `size` square pixels."""
    circles = alt.Chart(points).mark_circle(
        color=color, size=size, clip=True, aria=False, tooltip=None
    )
    return charts.reuse_marks(circles.encode(*encode_position(show_axes)))


def plot_marker(point: Points, show_axes: bool = True) -> alt.Chart:
    """Highlight `point`, of shape (1, 2)."""
    marker = alt.Chart(create_point_table(point)).mark_circle(
        color=palette.SELECTED, stroke="white", strokeWidth=2, size=170, opacity=1, clip=True
    )
    return marker.encode(*encode_position(show_axes))
