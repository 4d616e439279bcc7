"""The charts and the mathematics that the two gradient views share."""

import altair as alt
import pandas as pd

from ... import charts
from .common import ARCHITECTURE_COLORS

PANEL_HEIGHT = 330
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
POWER_OF_TEN_LABEL = "format(pow(10, datum.value), abs(datum.value) < 4 ? '~r' : '.0e')"
MATHEMATICS = r"""
Backpropagation through plain blocks multiplies the gradient by every block's Jacobian $J_k$.
Through residual blocks each factor is $I + J_k$, so one term of the product involves no weights:

$$\frac{\partial L}{\partial x_0} = \frac{\partial L}{\partial x_n} \prod_k J_k
\qquad \text{against} \qquad \frac{\partial L}{\partial x_n} \prod_k (I + J_k)$$

Batch normalization fixes the scale of the activations, but not of the gradients (Yang et al. 2019).
"""
CODE = (
    "training/depth/probes.py::collect_layer_statistics",
    "training/depth/probes.py::compute_gradient_cosine_similarity",
)


def format_power_of_ten(exponent: float) -> str:
    """Format 10 ** `exponent`: as "2,500" to two significant digits, or as "10⁷" if extreme."""
    if abs(exponent) < 4:
        return f"{float(f'{10**exponent:.2g}'):,g}"
    return "10" + str(round(exponent)).translate(SUPERSCRIPTS)


def plot_layer_rms(layers: pd.DataFrame, column: str) -> alt.Chart:
    """Plot `column` of `layers`, a log10 RMS, against the layer index, for each architecture."""
    return (
        alt.Chart(layers)
        .mark_line(strokeWidth=2.5, aria=False)
        .encode(
            alt.X("layer:Q", title="Layer, from the input").scale(nice=False),
            _encode_log_rms(column),
            charts.encode_color("architecture", ARCHITECTURE_COLORS),
        )
    )


def create_rms_panel(layers: pd.DataFrame, column: str, title: str) -> alt.Chart:
    """Create an empty panel whose y axis spans `column` of `layers`, and at least two decades."""
    low, high = layers[column].min(), layers[column].max()
    center = (low + high) / 2
    limits = pd.DataFrame({column: [min(low, center - 1), max(high, center + 1)]})
    extent = charts.create_axis_extent(limits, _encode_log_rms(column))
    return extent.properties(height=PANEL_HEIGHT, title=charts.create_title(title))


def plot_similarity(similarities: pd.DataFrame, x: alt.X, subtitle: str = "") -> alt.Chart:
    """Plot the `cosine` column of `similarities` against `x`, for each architecture."""
    title = charts.create_title("Input gradients of nearby images", subtitle)
    return (
        alt.Chart(similarities, height=PANEL_HEIGHT, title=title)
        .mark_line(point=True, strokeWidth=2.5, clip=True)
        .encode(
            x,
            alt.Y("cosine:Q", title="Cosine similarity").scale(domain=(-0.1, 1.02), nice=False),
            charts.encode_color("architecture", ARCHITECTURE_COLORS),
            tooltip=["architecture:N", alt.Tooltip("cosine:Q", format=".2f")],
        )
    )


def _encode_log_rms(column: str) -> alt.Y:
    return (
        alt.Y(f"{column}:Q", title="Root mean square")
        .scale(zero=False, nice=False, padding=6)
        .axis(labelExpr=POWER_OF_TEN_LABEL, tickMinStep=1)
    )
