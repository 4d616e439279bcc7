"""Color encodings, and invisible layers that contribute only a legend or an axis range."""

from collections.abc import Mapping

import altair as alt
import pandas as pd

from .specs import ChartData

COLOR_COLUMN, ROW_INDEX_COLUMN = "color", "row_index"
# With `sort=None`, a chart that is updated in place would keep the order of its first data.
ROW_ORDER = alt.EncodingSortField(ROW_INDEX_COLUMN, op="min")
EXTENT_DESCRIPTION = "axis extent"


def encode_color(field: str, colors: Mapping[str, str], legend: bool = True) -> alt.Color:
    """Color marks by the nominal column `field`. `colors` maps its values to CSS colors."""
    color = alt.Color(f"{field}:N").scale(domain=list(colors), range=list(colors.values()))
    return color.legend(orient="top", title=None, labelLimit=0) if legend else color.legend(None)


def encode_row_color() -> alt.Color:
    """Color each mark with the CSS color in its row's "color" column."""
    return alt.Color(f"{COLOR_COLUMN}:N", scale=None)


def add_row_index(table: pd.DataFrame) -> pd.DataFrame:
    """Add the column by which `ROW_ORDER` sorts a discrete axis."""
    return table.assign(**{ROW_INDEX_COLUMN: range(len(table))})


def reuse_marks(chart: alt.Chart) -> alt.Chart:
    """Key the marks of `chart` by row number, so that new data moves their DOM nodes.

    Without a key, the browser deletes and creates every node. A default tooltip would list the key.
    """
    return chart.transform_window(mark_key="row_number()").encode(key=alt.Key("mark_key:Q"))


def create_colorbar(title: str | list[str], scale: alt.Scale, legend: alt.Legend) -> alt.Chart:
    """Create a layer with only a gradient legend, for image marks, which have no color scale."""
    point = alt.Chart(alt.InlineData([{"level": 0}])).mark_point(size=0, opacity=1, aria=False)
    return point.encode(alt.Fill("level:Q", title=title, scale=scale, legend=legend))


def create_axis_extent(data: ChartData, *channels: alt.X | alt.Y) -> alt.Chart:
    """Create a layer of invisible points that extends the axes in `channels` to cover `data`.

    An explicit scale domain is part of the spec, so changing it recompiles the chart.
    """
    layer = alt.Chart(data, description=EXTENT_DESCRIPTION)
    return layer.mark_point(size=0, aria=False).encode(*channels)
