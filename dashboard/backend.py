"""The inference backend that a session has selected."""

import streamlit as st

BACKEND_KEY = "backend"
BACKEND_LABELS = {"onnx": "ONNX Runtime", "torchscript": "TorchScript"}  # also the URL values
DEFAULT_BACKEND = "onnx"  # omitted from the URL


def _resynchronize_selection() -> None:
    """If the request's query disagrees with its selection, send the selection to the browser.

    They disagree if the URL changed between an edit and its request: by the server's write of an
    earlier edit, or by Back. On Back itself, Streamlit ignores the assignment and reads the URL.
    """
    if backend := st.session_state.get(BACKEND_KEY):
        url_label = st.query_params.get(BACKEND_KEY, BACKEND_LABELS[DEFAULT_BACKEND])
        if url_label != BACKEND_LABELS[backend]:
            st.session_state[BACKEND_KEY] = backend  # updates both the URL and the widget


def render_backend_selector() -> None:
    _resynchronize_selection()
    st.segmented_control(
        "Backend",
        list(BACKEND_LABELS),
        default=DEFAULT_BACKEND,
        required=True,
        format_func=BACKEND_LABELS.__getitem__,
        key=BACKEND_KEY,
        bind="query-params",
        label_visibility="collapsed",
    )


def get_selected_backend() -> str:
    """Return "onnx" or "torchscript"."""
    return st.session_state[BACKEND_KEY]
