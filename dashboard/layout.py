"""The layout that all views share: tabs, title, chart, controls, explanation and errors."""

import textwrap
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from zoo import ZooError

from . import view_state
from .backend import render_backend_selector
from .charts import build_spec
from .components.player import render_player
from .downloads import collect_chart_tables, render_download_buttons, render_html_button
from .expanders import render_expanders
from .formatting import escape_markdown
from .presentation import mode
from .presentation.deck import load_slides
from .source_code import read_source
from .view import Chart, ClickHandler, Comparison, MissingInputError, Page, Tables, View, ViewResult

STYLE_PATH = Path(__file__).with_name("style.css")
FLICKER_WORKAROUND_PATH = Path(__file__).with_name("compat") / "vega_image_flicker.html"
HEADLINE_FONT_SIZES = (2.0, 1.6, 1.3, 1.0)  # rem
HEADLINE_WIDTH, MAX_HEADLINE_HEIGHT = 53, 8  # rem; a higher headline scrolls
CHARACTER_WIDTH, LINE_HEIGHT = 0.47, 1.3  # multiples of the font size


def render_top_bar() -> DeltaGenerator:
    """Render the elements that persist across pages, and return the container for the tabs."""
    st.html(STYLE_PATH)
    with st.container(key="top-bar", horizontal=True, vertical_alignment="center"):
        tab_container = st.container()
        render_backend_selector()
    # Always present: inserting it would shift later elements, which the browser would remount.
    with st.container(key="presentation"):
        st.html(FLICKER_WORKAROUND_PATH, unsafe_allow_javascript=True)
        if mode.is_presenting():
            mode.render_presenter_controls()
    return tab_container


def render_page(page: Page, tab_container: DeltaGenerator) -> None:
    """Render the tabs of `page` in `tab_container`, and then the selected view."""
    view = view_state.select_view(page, mode.get_slide_token())
    with tab_container:
        if len(page.views) > 1:
            _render_tabs(page, view)
        elif page.has_talk_link:
            url = load_slides()[0].build_url(1)
            st.link_button("Start the talk", url, icon=":material/play_arrow:")
        else:
            st.space("stretch")
    render_view(view)


def _render_tabs(page: Page, selected_view: View) -> None:
    labels = {view.id: view.label for view in page.views}
    key = f"tabs {page.path} {view_state.get_widget_revision()}"
    session = view_state.get_session()
    load_count = session.load_count

    def handle_change() -> None:
        # A lab's first timer run also calls the handlers of the previous URL's widgets.
        if session.load_count == load_count:
            view_state.navigate(view_state.VIEW_PARAMETER, st.session_state[key])

    st.pills(
        "View",
        list(labels),
        default=selected_view.id,
        required=True,
        format_func=labels.__getitem__,
        key=key,
        on_change=handle_change,
        label_visibility="collapsed",
    )


def render_view(view: View) -> None:
    """Render `view`. A `ZooError` is displayed instead of the chart."""
    slide = mode.get_current_slide()
    st.subheader(
        escape_markdown(slide.title if slide and slide.title else view.title), anchor=False
    )
    left, right = st.columns([7, 2], gap="medium") if view.has_controls else [st.container()] * 2
    chart_area = left.container(key="chart-area")
    try:
        with right.container(key="controls") if view.has_controls else right:
            result = view.render()
        view_state.save_url(is_complete=True)
        with chart_area:
            if result.headline:
                _render_headline(result.headline)
            tables = render_chart(result.chart, result.on_click)
            if result.frame_captions:
                render_player(result.frame_captions, result.initial_frame)
        if not mode.is_presenting():
            tables = tables if result.table is None else {view.id: result.table}
            get_tables = result.get_live_tables if tables is None else partial(dict, tables)
            _render_explanation(view, result, get_tables)
        if result.complete:
            result.complete()
            st.rerun()
    except ZooError as error:
        view_state.save_url(is_complete=False)
        render_alert = chart_area.info if isinstance(error, MissingInputError) else chart_area.error
        render_alert(escape_markdown(str(error)))
        if not mode.is_presenting():
            _render_reset_button(key="reset after error")


def _render_headline(text: str) -> None:
    """Show `text` in the largest font at which a slide has room for all its lines."""
    for font_size in HEADLINE_FONT_SIZES:
        line_length = int(HEADLINE_WIDTH / (CHARACTER_WIDTH * font_size))
        line_count = sum(len(textwrap.wrap(line, line_length)) or 1 for line in text.splitlines())
        height = LINE_HEIGHT * font_size * line_count
        if height <= MAX_HEADLINE_HEIGHT:
            break
    variables = (
        f"--headline-font-size: {font_size}rem; "
        f"--headline-height: {min(height, MAX_HEADLINE_HEIGHT):.2f}rem"
    )
    st.html(f"<style>.st-key-chart-area {{ {variables} }}</style>")
    st.container(key="headline").text(text)


def render_chart(
    chart: Chart | Callable[[], None], on_click: ClickHandler | None = None
) -> Tables | None:
    """Render `chart`, and return its data tables. A callable is called, and gives None."""
    if callable(chart):
        chart()
        return None
    spec = build_spec(chart)
    tables = collect_chart_tables(spec)
    if on_click is None:
        st.vega_lite_chart(spec=spec, width="content")
        return tables

    # After Back, the chart must not remember the selection, or the same click would do nothing.
    session = view_state.get_session()
    state, key = session.view, view_state.scope_key(f"clickable chart {session.load_count}")

    def handle_selection() -> None:
        if session.view is state:  # the chart stays on screen while the next view loads
            for fields in st.session_state[key]["selection"]["clicked"]:
                on_click(fields)

    st.vega_lite_chart(spec=spec, width="content", key=key, on_select=handle_selection)
    return tables


def _render_reset_button(key: str = "reset") -> None:
    st.button("Reset this view", key, on_click=view_state.reset_view)


def _render_explanation(
    view: View, result: ViewResult, get_tables: Callable[[], Tables] | None
) -> None:
    st.container(key="explanation").markdown(result.explanation)
    st.caption(result.provenance)
    with st.container(key="tools", horizontal=True, vertical_alignment="center"):
        st.button("Present this view", on_click=mode.present_current_view)
        if view.has_controls or result.frame_captions:
            _render_reset_button()
        if get_tables:
            render_download_buttons(view.id, result.frame_captions, get_tables)
        render_html_button()
    if result.render_details:
        result.render_details()
    contents: dict[str, Callable[[], object]] = dict(result.expanders)
    if view.mathematics:
        contents["The mathematics"] = partial(st.markdown, view.mathematics)
    if view.code:
        contents["The code"] = partial(_render_listings, view.code)
    if comparisons := result.comparisons:
        contents["Comparison with published results"] = partial(_render_comparisons, comparisons)
    render_expanders(contents)


def _render_listings(references: Sequence[str]) -> None:
    listings = (
        f"`{reference.partition('::')[0]}`\n```python\n{read_source(reference)}\n```"
        for reference in references
    )
    st.markdown("\n\n".join(listings))


def _render_comparisons(comparisons: Sequence[Comparison]) -> None:
    table = pd.DataFrame(comparisons).rename(columns=str.capitalize).map(escape_markdown)
    st.table(table.set_index("Metric"))
