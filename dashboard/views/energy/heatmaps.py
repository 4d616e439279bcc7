"""Energy surfaces as heatmaps, all on one color scale, and their slices at one x."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from zoo.analysis.energy.surfaces import CANDIDATES
from zoo.analysis.landscape import IDENTITY_SCALER, Y_RANGE, AffineScaler, subtract_minimum_energy
from zoo.array_types import Floats

from ... import charts, palette

MAX_ENERGY = 9.0  # higher energies have the same color


def compute_color_levels(surface: Floats) -> Floats:
    """Convert energies (X, Y) to an image (Y, X) of colormap levels, on a square-root scale."""
    return np.sqrt(surface.T[::-1].astype(np.float32).clip(0) / MAX_ENERGY)


def encode_surface_url(surface: Floats) -> str:
    return charts.encode_colormap_url(compute_color_levels(surface))


def tabulate_surfaces(surfaces: Sequence[Floats] | Floats) -> pd.DataFrame:
    """Return one row per surface, with the columns frame and url."""
    urls = [encode_surface_url(surface) for surface in surfaces]
    return pd.DataFrame({"frame": range(len(urls)), "url": urls})


def tabulate_points(points: NDArray[np.float64]) -> pd.DataFrame:
    return pd.DataFrame(points, columns=["x", "y"])


def encode_axes(scaler: AffineScaler = IDENTITY_SCALER) -> tuple[alt.X, alt.Y]:
    """Return the heatmap's channels, in the data's units."""
    x_domain, y_domain = scaler.extent
    axis = alt.Axis(tickCount=5, grid=False)
    return (
        alt.X("x:Q", title="Input x", axis=axis).scale(domain=x_domain, nice=False),
        alt.Y("y:Q", title="Output y", axis=axis).scale(domain=y_domain, nice=False),
    )


def create_point_layer(
    points: charts.ChartData, scaler: AffineScaler = IDENTITY_SCALER, point_size: int = 22
) -> alt.Chart:
    circles = alt.Chart(points).mark_circle(
        color=palette.DATA,
        stroke="black",
        strokeWidth=0.6,
        size=point_size,
        opacity=1,
        clip=True,
        aria=False,
    )
    return circles.encode(*encode_axes(scaler))


def create_energy_colorbar(length: int, is_relative: bool = True) -> alt.Chart:
    """Create a color bar of `length` pixels. `is_relative`: to the minimum at each x."""
    scale = alt.Scale(
        type="sqrt", domain=(0, MAX_ENERGY), range=palette.ENERGY_RAMP, interpolate="rgb"
    )
    legend = alt.Legend(
        values=[0, 1, 4, MAX_ENERGY],
        labelExpr=f"datum.value + (datum.value == {MAX_ENERGY} ? '+' : '')",
        gradientLength=length,
        gradientThickness=10,
        offset=8,
    )
    title = ["Energy above", "minimum"] if is_relative else "Energy"
    return charts.create_colorbar(title, scale, legend)


def create_energy_heatmap(
    surface: Floats, points: NDArray[np.float64], size: int, is_relative: bool = False
) -> alt.LayerChart:
    """Draw `surface` (X, Y) as a square of `size` pixels, under the data `points` (N, 2)."""
    surfaces = tabulate_surfaces([subtract_minimum_energy(surface) if is_relative else surface])
    return alt.LayerChart(
        layer=[
            charts.create_background_image(surfaces, size),
            create_point_layer(tabulate_points(points)),
            create_energy_colorbar(size // 2, is_relative),
        ]
    )


def create_slice_marker(x: float) -> alt.Chart:
    """Create the heatmap layer that marks the slice at `x`."""
    rule = alt.Chart(pd.DataFrame({"x": [x]})).mark_rule(color=palette.SELECTED, strokeWidth=3)
    return rule.encode(encode_axes()[0])


def encode_slice_axis() -> alt.X:
    return alt.X("y:Q", title="Output y").scale(domain=Y_RANGE, nice=False).axis(tickCount=5)


def create_slice_chart(energies: Floats) -> alt.Chart:
    """Plot `energies` against `CANDIDATES`."""
    return (
        alt.Chart(pd.DataFrame({"y": CANDIDATES, "energy": energies}))
        .mark_line(color=palette.MODEL)
        .encode(encode_slice_axis(), alt.Y("energy:Q", title="Energy"))
    )
