"""Streamlit's font and chart theme, which exported slides need to look like the dashboard."""

from pathlib import Path

import streamlit

from .targets import PatchTargetError

FONT_PATTERN = "static/static/media/SourceSansVF-Upright.*.woff2"

_TEXT = {"labelFontWeight": 400, "titleFontWeight": 400, "labelColor": "currentColor"}
# The properties that Streamlit's frontend adds to a spec's config, and that decide the layout.
# Colors are inherited from the page, so that a chart follows a change of theme.
VEGA_THEME = {
    "font": '"Source Sans", sans-serif',
    "background": "transparent",
    "title": {"align": "left", "anchor": "start", "color": "currentColor", "fontWeight": 600},
    "header": _TEXT | {"titleColor": "currentColor"},
    "axis": _TEXT
    | {
        "ticks": False,
        "domain": False,
        "gridColor": "#80808030",
        "labelFlush": True,
        "labelFlushOffset": 1,
        "labelLimit": 100,
        "labelSeparation": 4,
        "labelOverlap": True,
    },
    "legend": _TEXT | {"columnPadding": 8, "rowPadding": 4, "symbolStrokeWidth": 4},
    "view": {"stroke": "transparent", "continuousHeight": 328, "continuousWidth": 375},
    "concat": {"columns": 1},
    "facet": {"columns": 1},
    "mark": {"tooltip": {"content": "encoding"}, "color": "#0068c9"},
    "bar": {"binSpacing": 4, "discreteBandSize": {"band": 0.85}},
    **{name: {"grid": False} for name in ("axisDiscrete", "axisXPoint", "axisXBand")},
}


def read_font() -> bytes:
    """Return the dashboard's font, Source Sans, in WOFF2 format.

    Raises:
        PatchTargetError: If the installed Streamlit has moved the file.
    """
    for path in Path(streamlit.__file__).parent.glob(FONT_PATTERN):
        return path.read_bytes()
    raise PatchTargetError(f"streamlit {streamlit.__version__} has no file {FONT_PATTERN}.")
