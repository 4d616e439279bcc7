"""Runs a dashboard page in this process, without a server or a browser."""

import re
from typing import Any
from unittest import mock

from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Widget

from dashboard import expanders
from dashboard.view_state import SESSION_KEY, Parameter

from .inference_cache import memoize_inference

TILE_PATTERN = re.compile(r'<a href=".*?" aria-label="(.*?)">(.*?)</a>', re.DOTALL)
TIMEOUT_SECONDS = 120


def run_app(path: str, /, **query_parameters: object) -> AppTest:
    """Run the page at the URL path `path` once, with its expanders open, as `rerun_app` does."""
    script = f"from dashboard import routes\nroutes.run_app({path!r})"
    app = AppTest.from_string(script, default_timeout=TIMEOUT_SECONDS)
    app.query_params.update(query_parameters)
    return rerun_app(app)


def rerun_app(app: AppTest) -> AppTest:
    """Run `app` with its pending widget changes, and assert that it raised no exception."""
    # AppTest scans every installed package for components, which takes longer than most pages.
    # The dashboard registers its components inline.
    with (
        mock.patch.object(BidiComponentManager, "discover_and_register_components"),
        mock.patch.object(expanders, "is_open", return_value=True),
        memoize_inference(),
    ):
        app.run()
    assert not app.exception, [exception.value for exception in app.exception]
    return app


def get_parameters(app: AppTest) -> dict[str, Parameter]:
    """Return the domain, default and value of each rendered control, by query parameter."""
    return app.session_state[SESSION_KEY].view.parameters


def find_widget(app: AppTest, label: str) -> Any:
    """Return the one widget that has `label`."""
    [widget] = (node for node in app.main if isinstance(node, Widget) and node.label == label)
    return widget


def find_tiles(app: AppTest) -> dict[str, str]:
    """Return the HTML content of each gallery tile, by label."""
    source = "".join(node.proto.body for node in app.get("html"))
    return dict(TILE_PATTERN.findall(source))
