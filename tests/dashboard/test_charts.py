import altair as alt
import pandas as pd
import pytest

from dashboard import charts

TABLE = pd.DataFrame({"name": ["b", "a"], "score": [2.0, 1.0], "text": ["two", "one"]})


def build_bar_encodings(*args, **kwargs):
    spec = charts.build_spec(charts.create_labeled_bars(TABLE, *args, **kwargs))
    return [layer["encoding"] for layer in spec["layer"]]


@pytest.mark.parametrize("value", ["score", alt.X("score"), alt.X("score:Q").scale(type="log")])
def test_bars_keep_row_order_and_are_labeled_with_their_value(value):
    bars, labels = build_bar_encodings("name", value, label_format=".2f")
    assert bars["y"]["sort"]["field"] == "row_index" and bars["x"] == labels["x"]
    assert labels["text"] == {"field": "score", "format": ".2f", "type": "quantitative"}


def test_text_labels_are_not_formatted_and_can_have_a_fixed_position():
    _, labels = build_bar_encodings("name", "score", label="text", label_x=8)
    assert labels["text"] == {"field": "text", "type": "nominal"}
    assert labels["x"] == {"value": 8}


def test_axis_extent_is_data_and_not_part_of_the_spec():
    narrow, wide = (
        charts.build_spec(charts.create_axis_extent(pd.DataFrame({"x": [0, end]}), alt.X("x:Q")))
        for end in (1, 100)
    )
    assert wide.pop("datasets")["table-0"]["x"].max() == 100
    del narrow["datasets"]
    assert narrow == wide
