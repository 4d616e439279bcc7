"""The download buttons under a chart, and the CSV export of its data."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import pandas as pd
import streamlit as st
from PIL import Image

from zoo.array_types import Pixels

from . import view_state
from .backend import BACKEND_KEY, BACKEND_LABELS, get_selected_backend
from .charts import Spec
from .charts.encodings import COLOR_COLUMN, EXTENT_DESCRIPTION, ROW_INDEX_COLUMN
from .charts.titles import LINE_INDEX_COLUMN
from .components.chart_export import render_export_buttons
from .presentation.deck import Slide
from .slides.view_export import export_view
from .view import Tables

DISPLAY_COLUMNS = ["url", COLOR_COLUMN, LINE_INDEX_COLUMN, ROW_INDEX_COLUMN]
FORMULA_START = re.compile(r"^(?=[=+\-@\t\r])")


def collect_chart_tables(spec: Spec) -> dict[str, pd.DataFrame]:
    """Return the tables that `spec` plots, each under its number and the title of its panel.

    Titles and axis extents are layout, and are left out, unless the chart has no other data.
    """
    datasets = {
        name: data for name, data in spec["datasets"].items() if isinstance(data, pd.DataFrame)
    }
    titles: dict[str, str] = {}
    for name, title in _iterate_panel_titles(spec, datasets, ""):
        titles[name] = title if titles.get(name, title) == title else ""  # panels can share a table
    tables = select_data_tables({name: datasets[name] for name in titles})
    names = [name for name in tables if LINE_INDEX_COLUMN not in tables[name]] or list(tables)
    return {
        f"{number} {titles[name]}".strip(): tables[name] for number, name in enumerate(names, 1)
    }


def _get_table_name(node: Spec) -> str:
    return str(node.get("data", {}).get("name", ""))


def _iterate_panel_titles(node: Spec, datasets: Tables, title: str) -> Iterator[tuple[str, str]]:
    """Yield the name of each table under `node`, with the nearest static or dynamic title."""
    text = node.get("title", "")
    text = text["text"] if isinstance(text, dict) else text
    title = (text if isinstance(text, str) else " ".join(text)) or title
    for layer in node.get("layer", ()):
        table = datasets.get(_get_table_name(layer))
        if table is not None and LINE_INDEX_COLUMN in table:
            title = table["heading"].iloc[0]
    if _get_table_name(node) in datasets and node.get("description") != EXTENT_DESCRIPTION:
        yield _get_table_name(node), title
    for key in ("layer", "hconcat", "vconcat"):
        for child in node.get(key, ()):
            yield from _iterate_panel_titles(child, datasets, title)


def select_data_tables(tables: Tables) -> dict[str, pd.DataFrame]:
    """Return the non-empty tables that hold more than images and styling."""
    ignored_columns = {"frame", *DISPLAY_COLUMNS}
    return {
        name: table
        for name, table in tables.items()
        if set(table.columns) - ignored_columns and len(table)
    }


def encode_csv(tables: Mapping[str, pd.DataFrame]) -> bytes:
    """Concatenate `tables` into one CSV file. If there are several, a column names them.

    Text that a spreadsheet would evaluate as a formula is prefixed with an apostrophe.
    """
    parts = {
        name: table.drop(columns=DISPLAY_COLUMNS, errors="ignore").astype(object)
        for name, table in tables.items()
    }
    rows = pd.concat(parts, names=["table"]).reset_index(0)
    rows = rows.map(lambda cell: FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell)
    return rows.iloc[:, int(len(tables) == 1) :].to_csv(index=False).encode("utf-8-sig")


def encode_png_archive(images: Pixels) -> bytes:
    """Return a zip archive with one PNG file per image. The names sort in the order of `images`."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for index, image in enumerate(images):
            with archive.open(f"{index:0{len(str(len(images)))}}.png", "w") as file:
                Image.fromarray(image).save(file, "PNG")
    return buffer.getvalue()


def _format_file_stem(view_id: str) -> str:
    return re.sub(r"\W+", "-", view_id.lower())


def render_html_button() -> None:
    """Offer the displayed view, with its controls, drawings and uploads, as one HTML file."""
    session = view_state.get_session()
    state = session.view
    _, page_path, view_id = next(key for key, other in session.views.items() if other is state)
    backend = BACKEND_LABELS[get_selected_backend()]
    query = state.query | {view_state.VIEW_PARAMETER: [view_id], BACKEND_KEY: [backend]}
    # Drawings and uploads are lists. A lab is not copied: the export trains it from the start.
    objects = {key: value for key, value in state.objects.items() if isinstance(value, list)}
    st.download_button(
        "HTML",
        partial(export_view, Slide("", page_path, query, "", 0), objects),
        f"{_format_file_stem(view_id)}.html",
        "text/html",
        on_click="ignore",
    )


def render_download_buttons(
    view_id: str, frame_captions: Sequence[str], get_tables: Callable[[], Tables]
) -> None:
    """Render the image and CSV buttons. The files are named after `view_id`."""
    file_stem = _format_file_stem(view_id)
    with st.container(width="content"):
        render_export_buttons(file_stem, frame_captions)
    if select_data_tables(get_tables()):
        st.download_button(
            "CSV",
            lambda: encode_csv(select_data_tables(get_tables())),
            f"{file_stem}.csv",
            on_click="ignore",
        )
