"""The home page: one tile per topic, with its claim, a chart and a published comparison."""

from collections.abc import Callable

import streamlit as st

from zoo import ZooError

from ..formatting import escape_markdown
from ..layout import render_chart
from ..view import Page, Tile, View, ViewResult
from .depth import overview as depth
from .energy import overview as energy
from .likelihood import overview as likelihood
from .translation import overview as translation

PAGE_LINKS_KEY = "page links"  # session state: each page's `st.Page`, by path

# The link label, the page path and the tile of each topic.
TOPICS: tuple[tuple[str, str, Callable[[], Tile]], ...] = (
    ("Energy and collapse", "energy", energy.create_tile),
    ("Exact likelihood", "autoregressive", likelihood.create_tile),
    ("Sequence to sequence", "seq2seq", translation.create_tile),
    ("Residual networks", "resnet", depth.create_tile),
)


def _render_tile(tile: Tile) -> None:
    render_chart(tile.chart)
    st.markdown(tile.claim)
    st.caption(tile.comparison.metric, help=tile.comparison.source)
    with st.container(horizontal=True):
        st.metric("Ours", tile.comparison.ours)
        st.metric("Published", tile.comparison.published)


def _render_tiles() -> None:
    columns = st.container(key="tiles").columns(len(TOPICS), border=True)
    for column, (label, path, create_tile) in zip(columns, TOPICS, strict=True):
        with column:
            st.page_link(st.session_state[PAGE_LINKS_KEY][path], label=f"**{label}** →")
            try:
                _render_tile(create_tile())
            except ZooError as error:
                st.error(escape_markdown(str(error)))


def render_home() -> ViewResult:
    return ViewResult(
        _render_tiles,
        "Every chart comes from a model that this project trained and exported. The models run on "
        "this computer, and you can load them in your own programs.",
        "The learning curves and our metrics are recorded. The other charts were computed here.",
    )


PAGE = Page(
    "home",
    "Landmark Zoo",
    (
        View(
            id="Home",
            label="Home",
            title="Four landmark ideas of deep learning, running live",
            render=render_home,
            has_controls=False,
        ),
    ),
    has_talk_link=True,
)
