"""Custom Streamlit components. Each is an HTML file and a JavaScript module of the same name."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st


def read_asset(file_name: str) -> str:
    return Path(__file__).with_name(file_name).read_text(encoding="utf-8")


def register_component(name: str) -> Callable[..., object]:
    """Return the function that mounts component `name`.

    The registry belongs to the running server, so a component is registered on every use.
    """
    return st.components.v2.component(
        name,
        html=read_asset(f"{name}.html"),
        js=read_asset(f"{name}.js"),
        css=read_asset("components.css"),
    )
