"""The list of pages, and the navigation menu."""

from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from . import view_state
from .compat import altair_patches, streamlit_patches
from .layout import render_page, render_top_bar
from .presentation import mode
from .view import Page
from .views import catalogue, depth, energy, home, likelihood, translation

MENU: dict[str, tuple[Page, ...]] = {
    "": (home.PAGE, catalogue.PAGE),
    "Energy": energy.PAGES,
    "Likelihood": likelihood.PAGES,
    "Sequences": (translation.PAGE,),
    "Depth": (depth.PAGE,),
}
PAGES = tuple(page for pages in MENU.values() for page in pages)
PAGES_BY_PATH = {page.path: page for page in PAGES} | {
    page.menu_path: replace(page, default_view_id="") for page in PAGES if page.menu_path
}


def _render_page_or_slide(page: Page, tab_container: DeltaGenerator) -> None:
    """During a talk the current slide selects the page, whatever the URL path is."""
    if slide := mode.get_current_slide():
        page = PAGES_BY_PATH.get(slide.page_path, page)
    render_page(page, tab_container)


def run_app(default_path: str = home.PAGE.path) -> None:
    """Render the page that the URL selects. The root URL selects `default_path`."""
    streamlit_patches.apply_patches()
    altair_patches.apply_patches()
    st.set_page_config(page_icon="🏔️", layout="wide")

    def render_selected_page(page: Page) -> None:
        _render_page_or_slide(page, tab_container)

    links = {
        path: st.Page(
            partial(render_selected_page, page),
            title=page.title,
            url_path=path,
            default=path == default_path,
            visibility="visible" if path == (page.menu_path or page.path) else "hidden",
        )
        for path, page in PAGES_BY_PATH.items()
    }
    st.session_state[home.PAGE_LINKS_KEY] = links
    menu = {
        section: [links[path] for page in pages for path in (page.menu_path, page.path) if path]
        for section, pages in MENU.items()
    }
    selected_page = st.navigation(menu, position="top")
    view_state.load_url(selected_page.url_path)
    tab_container = render_top_bar()
    selected_page.run()
