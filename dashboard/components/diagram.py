"""The component that draws a diagram, and steps through it in the browser."""

from pathlib import Path

import streamlit as st

from .. import view_state
from ..backend import BACKEND_KEY
from ..diagrams.scene import Scene, serialize_scene

MODULE_PATH = Path(__file__).with_name("diagram.js")


def render_diagram(scene: Scene) -> None:
    """Draw `scene`. The browser stores its step and its controls in the URL's `frame` parameter."""
    session = view_state.get_session()
    url_state = {
        "parameter": view_state.FRAME_PARAMETER,
        "ignoredParameter": BACKEND_KEY,
        "owner": f"{session.view.id} {session.load_count}",  # a new value discards the state
        "revision": session.save_count,  # new data writes the state to the URL again
    }
    # Outside a shadow root, where the PNG and SVG buttons find it as they find a chart.
    mount = st.components.v2.component(
        "diagram", js=MODULE_PATH.read_text(encoding="utf-8"), isolate_styles=False
    )
    mount(data={"scene": serialize_scene(scene), "urlState": url_state}, key="diagram")
