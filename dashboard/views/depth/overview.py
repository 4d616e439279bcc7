"""The home page's tile for the depth topic."""

import altair as alt
import pandas as pd

from zoo.analysis.depth.degradation import (
    TRAINING,
    find_best_comparable_curve,
    select_deepest_curves,
)

from ... import charts
from ...view import TILE_SIZE, Tile
from .common import ARCHITECTURE_COLORS
from .degradation import compare_with_published, load_run_groups


def create_tile() -> Tile:
    groups = list(load_run_groups().values())
    curves = {
        f"{curve.architecture}-{curve.depth}": curve for curve in select_deepest_curves(groups[0])
    }
    table = pd.concat(curve.history.assign(network=name) for name, curve in curves.items())
    colors = {name: ARCHITECTURE_COLORS[curve.architecture] for name, curve in curves.items()}
    chart = (
        alt.Chart(table, width=TILE_SIZE - 30, height=TILE_SIZE - 70)
        .mark_line(strokeWidth=3)
        .encode(
            alt.X("epoch:Q", title="Epoch").scale(nice=False).axis(tickCount=4),
            alt.Y(f"{TRAINING}:Q", title="Training error (%)").axis(tickCount=4),
            charts.encode_color("network", colors),
        )
    )
    return Tile(
        chart,
        "A deep plain network barely trains, and skip connections fix that.",
        compare_with_published(find_best_comparable_curve(groups)),
    )
