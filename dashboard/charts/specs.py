"""Conversion of an Altair chart to the Vega-Lite spec and named tables that the browser gets."""

from contextvars import ContextVar
from functools import cache
from typing import Any

import altair as alt
import pandas as pd

from ..view import Chart

Spec = dict[str, Any]
ChartData = pd.DataFrame | alt.NamedData

# Streamlit's font sizes follow the page's, which would enlarge a scaled chart's labels twice.
LABEL_CONFIG = {
    "labelFontSize": 13,
    "labelColor": "currentColor",
    "labelOpacity": 0.8,
    "titleFontSize": 14,
    "titleColor": "currentColor",
    "titleOpacity": 0.8,
    "titlePadding": 7,
}
AXIS_CONFIG = LABEL_CONFIG | {"labelPadding": 5}
CHART_CONFIG = {
    **dict.fromkeys(("axis", "axisX", "axisY", "axisXDiscrete"), AXIS_CONFIG),
    "concat": {"spacing": 26},
    "legend": LABEL_CONFIG | {"padding": 2, "offset": 10, "symbolOpacity": 1},
    # The browser would format a description and a tooltip for each point, and use only the first.
    "line": {"aria": False, "tooltip": None},
    "header": {"labelFontSize": 14, "titleFontSize": 14},
    "title": {"fontSize": 15, "subtitleFontSize": 13, "offset": 8},
    "padding": {"left": 2, "right": 6, "top": 2, "bottom": 4},
}
SVG_OPTIONS = {"autosize": "pad", "usermeta": {"embedOptions": {"renderer": "svg"}}}

_tables: ContextVar[dict[str, pd.DataFrame]] = ContextVar("tables")


def _register_table(table: pd.DataFrame) -> dict[str, str]:
    tables = _tables.get()
    name = next((name for name, other in tables.items() if other is table), f"table-{len(tables)}")
    tables[name] = table
    return {"name": name}


@cache
def _enable_named_tables() -> None:
    # Altair's active transformer is global, so toggling it per call would race between sessions.
    alt.data_transformers.register("named", _register_table)  # type: ignore[arg-type]
    alt.data_transformers.enable("named")


def build_spec(chart: Chart) -> Spec:
    """Return the Vega-Lite spec of `chart`, with its DataFrames under the key "datasets".

    Tables are named by position, not by content, so the browser updates a chart without
    recompiling it when only its data changes. Schema validation takes as long as the conversion,
    and is left to the tests.
    """
    _enable_named_tables()
    tables: dict[str, pd.DataFrame] = {}
    _tables.set(tables)
    spec = chart.to_dict(validate=False)
    datasets = spec.get("datasets", {}) | tables
    return spec | SVG_OPTIONS | {"config": CHART_CONFIG, "datasets": datasets}
