"""What the charts and their CSV files contain."""

import io
import zipfile

import altair as alt
import numpy as np
import pandas as pd
import pytest

import zoo
from dashboard import charts, downloads, layout
from dashboard.example_images import load_examples
from tests.support.app import find_widget, run_app

LONG_SENTENCE = (
    "When my little sister came home from school yesterday afternoon, she told us that she wanted "
    "to learn how to play the piano and the violin too."
)


@pytest.fixture
def render_view(monkeypatch):
    """`render_view(path, **query)` returns the app, the chart's spec and the parsed CSV file."""
    specs, files = [], []

    def record_spec(chart):
        specs.append(charts.build_spec(chart))
        return specs[-1]

    def record_file(view_id, frame_captions, get_tables):
        files.append(downloads.encode_csv(downloads.select_data_tables(get_tables())))

    def render(path, **query):
        return run_app(path, **query), specs[-1], pd.read_csv(io.BytesIO(files[-1]))

    monkeypatch.setattr(layout, "build_spec", record_spec)
    monkeypatch.setattr(layout, "render_download_buttons", record_file)
    return render


@pytest.mark.parametrize(
    ("path", "view_id", "key_columns", "value_column"),
    [
        ("depth", "The paradox", ["architecture", "depth", "epoch"], "training_error_percent"),
        ("translation", "Translate", ["model", "sentence", "position"], "probability"),
        ("translation", "Attention", ["target_position", "source_position"], "weight"),
        ("collapse", "The wall", ["architecture", "loss", "seed"], "status"),
    ],
)
def test_csv_has_one_row_per_observation(render_view, path, view_id, key_columns, value_column):
    _, _, table = render_view(path, view=view_id)
    assert not table.duplicated(key_columns).any()
    assert table[[*key_columns, value_column]].notna().all(axis=None)
    assert not {"table", "x", "y", "heading"} & set(table)
    assert not table.astype(str).stack().str.match(r"\d{3} ").any()


def test_csv_names_each_panel_and_omits_layout_tables():
    def create_panel(value):
        return alt.Chart(pd.DataFrame({"x": [value]})).mark_point().encode(x="x")

    extent = charts.create_axis_extent(pd.DataFrame({"x": [0, 9]}), alt.X("x"))
    chart = create_panel(1).properties(title="Static") | (
        create_panel(2) + extent + charts.create_dynamic_title("Dynamic")
    )
    content = downloads.encode_csv(downloads.collect_chart_tables(charts.build_spec(chart)))
    assert content.decode("utf-8-sig").splitlines() == ["table,x", "1 Static,1", "2 Dynamic,2"]


def test_grid_labels_each_tile_with_the_status_of_its_own_run(render_view):
    app, spec, outcomes = render_view("collapse")
    [tiles] = (table for table in spec["datasets"].values() if "url" in table)
    columns = ["architecture", "loss", "status"]
    expected = outcomes[outcomes["seed"] == 0][columns]
    assert sorted(tiles[columns].to_numpy().tolist()) == sorted(expected.to_numpy().tolist())
    assert any("A **stalled** one" in text.value for text in app.markdown)


@pytest.mark.parametrize("path", ["choose", "compression"])
def test_first_bar_is_the_longest_and_rows_set_the_order(render_view, path):
    _, spec, table = render_view(path)
    encoding = spec.get("hconcat", [spec])[-1]["layer"][0]["encoding"]
    assert encoding["y"]["sort"] == {"field": "row_index", "op": "min"}
    lengths = table[encoding["x"]["field"]]
    assert lengths.is_monotonic_decreasing and lengths.iloc[0] > 0


def test_beam_search_offers_each_sentence_and_keeps_its_height(render_view):
    query = {"view": "The beam", "model": "seq2seq-transformer", "text": f"Hello. {LONG_SENTENCE}"}
    app, short_spec, _ = render_view("translation", **query)
    assert find_widget(app, "Sentence").options == ["1. Hello.", f"2. {LONG_SENTENCE}"]
    _, long_spec, table = render_view("translation", **query, sentence=2)
    assert table["step"].max() > 20 and long_spec["height"] == short_spec["height"]


def test_ensembles_are_compared_with_the_published_gains_of_as_many_models():
    published = run_app("translation", view="Ensembles").table[0].value["Published"]
    assert [text.replace("\\", "").split(",")[0] for text in published] == ["+2.7", "+2.55"]


def test_decompressed_png_files_can_be_compressed_again():
    codec = zoo.load("codec-mnist")
    images = load_examples("digit", codec)
    archive = zipfile.ZipFile(io.BytesIO(downloads.encode_png_archive(images)))
    files = [io.BytesIO(archive.read(name)) for name in sorted(archive.namelist())]
    decoded = np.concatenate([zoo.read_image(file, like=codec) for file in files])
    assert np.array_equal(decoded, images)
