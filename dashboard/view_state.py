"""The state of each view in a session, and its synchronization with the URL.

A control's value is a function of the current view's query parameters, never of Streamlit's widget
state. A widget or a click on a chart only edits those parameters, and each edit becomes one entry
in the browser's history. A run is `load_url`, `select_view`, the view's controls, then `save_url`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlencode
from uuid import uuid4

import streamlit as st

from .backend import BACKEND_KEY
from .compat.streamlit_history import is_history_navigation
from .presentation.deck import RESET_PARAMETER, SLIDE_PARAMETER
from .url_values import Domain, format_values
from .view import Page, View

type Query = dict[str, list[str]]

SESSION_KEY = "view states"
VIEW_PARAMETER = "view"
FRAME_PARAMETER = "frame"  # the replay position, or the state of a diagram
NAVIGATION_PARAMETERS = (VIEW_PARAMETER, SLIDE_PARAMETER, RESET_PARAMETER)
BROWSER_PARAMETERS = (BACKEND_KEY, FRAME_PARAMETER)  # the browser writes these itself


class Parameter(NamedTuple):
    """What one control accepts, and its value in this run."""

    domain: Domain[Any]
    default: object
    value: object


@dataclass
class ViewState:
    """What one view retains while other views are displayed.

    Attributes:
        query: The URL texts of its controls. A control that is missing has its default.
        objects: What a URL cannot hold: drawings, uploads and labs.
        parameters: The controls that its latest run rendered, by query parameter.
        id: Prefix of its widget keys, so that views share no widget.
    """

    query: Query = field(default_factory=dict)
    objects: dict[str, Any] = field(default_factory=dict)
    parameters: dict[str, Parameter] = field(default_factory=dict)
    id: str = field(default_factory=lambda: uuid4().hex[:8])


@dataclass
class Session:
    """The views of one browser tab.

    Attributes:
        page_path: The path of the latest run's URL.
        navigation: The values of `NAVIGATION_PARAMETERS`.
        loaded_query: The other parameters of a new URL, until `select_view` assigns them.
        known_queries: The query that the browser last sent, and those written since. It still
            sends an earlier one if the user acts before a write has arrived.
        views: The state of each view, by slide token, page path and view id.
        view: The state of the displayed view.
        is_edited: Whether the user has changed something that the URL does not show yet.
        load_count: How many URLs were loaded.
        click_count: How many edits came from a chart, not from the widget that displays them.
        save_count: How many URLs were written.
    """

    page_path: str | None = None
    navigation: Query = field(default_factory=dict)
    loaded_query: Query | None = None
    known_queries: list[Query] = field(default_factory=list)
    views: dict[tuple[str, str, str], ViewState] = field(default_factory=dict)
    view: ViewState = field(default_factory=ViewState)
    is_edited: bool = False
    load_count: int = 0
    click_count: int = 0
    save_count: int = 0


def get_session() -> Session:
    return st.session_state.setdefault(SESSION_KEY, Session())


def load_url(page_path: str) -> None:
    """Adopt the browser's query, unless the session has it already or has superseded it."""
    session = get_session()
    query = {
        key: st.query_params.get_all(key)
        for key in st.query_params
        if key not in BROWSER_PARAMETERS
    }
    is_known = page_path == session.page_path and query in session.known_queries
    if is_known and not is_history_navigation():
        del session.known_queries[: session.known_queries.index(query)]
        # A write that is still in transit replaces the whole query, including a backend that the
        # user has selected since. The next write has that backend.
        session.is_edited |= query != session.known_queries[-1]
        return
    session.page_path, session.known_queries = page_path, [query]
    session.navigation = {key: query[key] for key in NAVIGATION_PARAMETERS if key in query}
    session.loaded_query = {key: query[key] for key in query if key not in NAVIGATION_PARAMETERS}
    session.is_edited = False
    session.load_count += 1


def get_navigation_parameter(key: str) -> str:
    """Return the value of one of `NAVIGATION_PARAMETERS`, or "" if it is not set."""
    return get_session().navigation.get(key, [""])[-1]


def select_view(page: Page, slide_token: str) -> View:
    """Return the view of `page` that the URL selects, and make its state the current one.

    Args:
        page: The displayed page.
        slide_token: Identifies one showing of a slide, and is empty outside a talk. The state of
            other slides is discarded.
    """
    session = get_session()
    view_id = get_navigation_parameter(VIEW_PARAMETER)
    view = next((view for view in page.views if view.id == view_id), page.default_view)
    if view is page.default_view:
        session.navigation.pop(VIEW_PARAMETER, None)
    session.views = {
        key: state for key, state in session.views.items() if key[0] in ("", slide_token)
    }
    session.view = session.views.setdefault((slide_token, page.path, view.id), ViewState())
    if session.loaded_query is not None:
        session.view.query, session.loaded_query = session.loaded_query, None
    session.view.parameters = {}
    return view


def read_parameter[T](key: str, domain: Domain[T], default: T) -> T:
    """Return the value of query parameter `key`, or `default` if it is missing or invalid."""
    state = get_session().view
    parsed = domain.parse_values(state.query[key]) if key in state.query else None
    value = default if parsed is None else parsed
    state.parameters[key] = Parameter(domain, default, value)
    return value


def save_url(is_complete: bool) -> None:
    """Write the user's edits to the URL, as one history entry.

    Args:
        is_complete: Whether the view rendered all its controls. If so, the parameters that no
            control read are removed.
    """
    session = get_session()
    if not session.is_edited:
        return
    state = session.view
    query = {} if is_complete else dict(state.query)
    for key, parameter in state.parameters.items():
        query.pop(key, None)
        if parameter.value != parameter.default:
            query[key] = format_values(parameter.value)
    session.known_queries.append(session.navigation | query)
    st.query_params.from_dict(session.navigation | query)
    state.query, session.is_edited = query, False
    session.save_count += 1


def edit_parameter(state: ViewState, key: str, value: object) -> None:
    """Record the new `value` of a widget. Its view may no longer be the displayed one."""
    state.query[key] = format_values(value)
    get_session().is_edited = True


def update_parameters(values: Mapping[str, object]) -> None:
    """Set controls of the displayed view by their keys, from a click on its chart."""
    session = get_session()
    for key, value in values.items():
        edit_parameter(session.view, key, value)
    session.click_count += 1


def toggle_option(key: str, option: str, default: Sequence[str]) -> None:
    """Add `option` to the multiple selection `key`, or remove it, from a click on a chart."""
    selected = set(get_session().view.query.get(key, default)) - {""}
    ordered = sorted(selected ^ {option}, key=lambda text: (len(text), text))  # numeric order
    update_parameters({key: ordered})


def navigate(key: str, value: str) -> None:
    """Set one of `NAVIGATION_PARAMETERS`. A view that this selects has its last state."""
    session = get_session()
    session.navigation[key] = [value]
    session.is_edited = True


def open_view(view_id: str, values: Mapping[str, object]) -> None:
    """Display view `view_id` of the same page, with only the controls in `values` set."""
    session = get_session()
    navigate(VIEW_PARAMETER, view_id)
    session.loaded_query = {key: format_values(value) for key, value in values.items()}
    session.click_count += 1


def build_view_url(view_id: str, values: Mapping[str, str]) -> str:
    """Return a relative link to view `view_id` of the same page, with the controls in `values`."""
    backend = {BACKEND_KEY: st.query_params.get_all(BACKEND_KEY)}
    query = {**get_session().navigation, VIEW_PARAMETER: view_id, **values, **backend}
    return f"?{urlencode(query, doseq=True)}"


def reset_view() -> None:
    """Discard the displayed view's control values, drawings, uploads, lab and replay position."""
    session = get_session()
    session.views = {
        key: state for key, state in session.views.items() if state is not session.view
    }
    session.is_edited = True


def get_objects() -> dict[str, Any]:
    """Return the displayed view's storage for what its URL cannot hold."""
    return get_session().view.objects


def scope_key(key: str) -> str:
    """Return a widget key that only the displayed view uses, and that changes on a reset."""
    return f"{key} {get_session().view.id}"


def get_widget_revision() -> str:
    """Return a suffix for widget keys, which changes when anything but a widget sets a value.

    A new key replaces the widget, so the browser cannot send back the value that it had.
    """
    session = get_session()
    return f"{session.load_count}.{session.click_count}"
