"""Uploads that outlive their widget, which Streamlit empties when another view is displayed."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from . import view_state
from .formatting import escape_markdown


def render_uploader(label: str, key: str, accept_multiple_files: bool) -> list[UploadedFile]:
    """Return the files that the displayed view last received under `key`."""
    widget = partial(st.file_uploader, label, accept_multiple_files=accept_multiple_files)
    return _render_retaining_widget(widget, key, f"{key} uploader")


def render_camera(key: str) -> list[UploadedFile]:
    """Like `render_uploader`, with a snapshot as the file."""
    widget = partial(st.camera_input, "Camera", label_visibility="collapsed")
    return _render_retaining_widget(widget, key, f"{key} camera")


def _render_retaining_widget(
    render_widget: Callable[..., object], key: str, widget_name: str
) -> list[UploadedFile]:
    objects, widget_key = view_state.get_objects(), view_state.scope_key(widget_name)

    def store_files() -> None:
        value = st.session_state[widget_key]
        files = value if isinstance(value, list) else [value]
        objects[key] = [file for file in files if isinstance(file, UploadedFile)]

    is_widget_empty = not render_widget(key=widget_key, on_change=store_files)
    files: list[UploadedFile] = objects.get(key, [])
    if files and is_widget_empty:
        description = escape_markdown(files[0].name) if len(files) == 1 else f"{len(files)} files"
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"Using {description}")
            st.button("Remove", f"{widget_key} remove", on_click=objects.pop, args=(key, None))
    for file in files:
        file.seek(0)
    return files
