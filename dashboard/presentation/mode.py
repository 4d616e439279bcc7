"""Presentation mode, which shows one slide or one view without its explanation."""

from pathlib import Path

import streamlit as st

from .. import view_state
from ..components import register_component
from .deck import RESET_PARAMETER, SLIDE_PARAMETER, Slide, load_slides

STYLE_PATH = Path(__file__).with_name("style.css")
SINGLE_VIEW = "view"  # the value of SLIDE_PARAMETER that presents a view outside a talk


def get_slide_number() -> int | None:
    """Return the 1-based slide number in the URL, or None if it is missing or invalid."""
    valid_numbers = {str(number): number for number in range(1, len(load_slides()) + 1)}
    return valid_numbers.get(view_state.get_navigation_parameter(SLIDE_PARAMETER))


def get_current_slide() -> Slide | None:
    return load_slides()[number - 1] if (number := get_slide_number()) else None


def is_presenting() -> bool:
    is_single_view = view_state.get_navigation_parameter(SLIDE_PARAMETER) == SINGLE_VIEW
    return is_single_view or bool(get_slide_number())


def present_current_view() -> None:
    view_state.navigate(SLIDE_PARAMETER, SINGLE_VIEW)


def get_slide_token() -> str:
    """Return a string that changes with every slide change and every reset. "" outside a talk."""
    number = get_slide_number()
    return f"{number} {view_state.get_navigation_parameter(RESET_PARAMETER)}" if number else ""


def render_presenter_controls() -> None:
    """Apply the presentation style, and mount the buttons, shortcuts and speaker notes."""
    st.html(STYLE_PATH)
    slides = [
        {
            "url": slide.build_url(number),
            "pagePath": slide.page_path,
            "title": slide.title,
            "notes": slide.notes,
        }
        for number, slide in enumerate(load_slides() if get_slide_number() else [], 1)
    ]
    data = {"slides": slides, "slideParameter": SLIDE_PARAMETER, "resetParameter": RESET_PARAMETER}
    register_component("presenter_controls")(key="presenter-controls", data=data)
