"""Expanders that are empty until they are opened.

KaTeX, the syntax highlighter and data grids would otherwise slow every page load and every rerun.
"""

from collections.abc import Callable, Mapping

import streamlit as st


def is_open(label: str) -> bool:
    return st.session_state[label]


@st.fragment  # so that opening one does not run the view's model again
def render_expanders(contents: Mapping[str, Callable[[], object]]) -> None:
    """Render one expander for each label of `contents`, and call the function of each open one."""
    for label, render_content in contents.items():
        with st.expander(label, key=label, on_change="rerun"):
            if is_open(label):
                render_content()
