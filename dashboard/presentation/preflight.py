"""The preflight check: renders slides without a browser, which also warms the model cache."""

from collections.abc import Iterator, Mapping
from importlib.util import resolve_name
from typing import Any

from streamlit import get_option
from streamlit.logger import set_log_level
from streamlit.testing.v1 import AppTest

from zoo.names import create_unknown_name_error

from ..backend import BACKEND_KEY, BACKEND_LABELS
from ..url_values import Choice, Domain, Pattern
from ..view import Page
from ..view_state import FRAME_PARAMETER, SESSION_KEY
from .deck import Slide

TIMEOUT_SECONDS = 300
SCRIPT = "from {module} import run_app; run_app({path!r})"
BROWSER_DOMAINS: dict[str, Domain[Any]] = {
    BACKEND_KEY: Choice(list(BACKEND_LABELS.values())),
    FRAME_PARAMETER: Pattern(r"[a-z]*\d+(-[a-z]*\d+)*"),  # "40", or "2-shortcut1" in a diagram
}


def load_pages() -> Mapping[str, Page]:
    """Import the pages outside a server, and return them by path."""
    get_option("logger.level")  # loads the configuration, which would later reset the level
    set_log_level("error")  # importing them would warn that no server is running
    from .. import routes

    return routes.PAGES_BY_PATH


def create_app(slide: Slide) -> AppTest:
    """Return an app that renders `slide` without a browser when it is run."""
    script = SCRIPT.format(module=resolve_name("..routes", __package__), path=slide.page_path)
    app = AppTest.from_string(script, default_timeout=TIMEOUT_SECONDS)
    app.query_params.update(slide.query_params)
    return app


def check_slide(slide: Slide) -> Iterator[str]:
    """Render `slide`, and yield a message for each error and each invalid part of its link."""
    pages = load_pages()
    if (path := slide.page_path) not in pages:
        yield str(create_unknown_name_error("page", path, pages))
        return
    view_ids = [view.id for view in pages[path].views]
    query_params = dict(slide.query_params)
    if (view_id := query_params.pop("view", view_ids)[0]) not in view_ids:
        yield str(create_unknown_name_error(f"view of /{path}", view_id, view_ids))
        return
    app = create_app(slide).run()
    errors = [alert.value.replace("\\", "") for alert in (*app.exception, *app.error, *app.warning)]
    yield from errors
    parameters = app.session_state[SESSION_KEY].view.parameters
    domains = {key: parameter.domain for key, parameter in parameters.items()} | BROWSER_DOMAINS
    for key, requested in query_params.items():
        if key not in domains:
            if not errors:  # an error may have stopped the view before it rendered this control
                yield f"This view has no parameter {key!r}."
        elif any(domains[key].parse_values([text]) is None for text in requested):
            yield f"{key} cannot be {', '.join(requested)!r} in this view."
