"""The training loop and buttons of the live labs, which need PyTorch."""

import threading
from collections.abc import Callable
from typing import Protocol

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from . import view_state
from .charts import Spec
from .view import Tables

FRAME_INTERVAL_SECONDS = 0.1
LOCK_KEY = "frame lock"
LIVE_CHART_KEY = "live chart"  # the session and `get_tables`, from which an export records a run


class TrainingSession(Protocol):
    """The part of `training.lab.Lab` that the animation uses."""

    @property
    def is_finished(self) -> bool: ...

    def advance_frame(self) -> None: ...


def render_live_chart(
    session: TrainingSession, is_running: bool, spec: Spec, get_tables: Callable[[], Tables]
) -> None:
    """Render `spec` with `get_tables()` as its data, and advance `session` while `is_running`.

    All frames share `spec`, so the browser updates the chart without recompiling it.
    """
    # Pause starts a new run while the previous thread may still be training. The new run waits for
    # it, so the last frame drawn is the model that Download exports.
    lock = view_state.get_objects().setdefault(LOCK_KEY, threading.Lock())
    view_state.get_objects()[LIVE_CHART_KEY] = session, get_tables

    @st.fragment(run_every=FRAME_INTERVAL_SECONDS if is_running else None)
    def render_frame() -> None:
        with lock:
            datasets = {**spec["datasets"], **get_tables()}
            st.vega_lite_chart(spec=spec | {"datasets": datasets}, width="content")
            if is_running and session.is_finished:
                st.rerun()  # a full rerun stops the fragment's timer
            if is_running:
                session.advance_frame()

    render_frame()


def create_button_row() -> DeltaGenerator:
    """Return the container for a lab's buttons. The style sheets reserve its height."""
    return st.container(key="lab-buttons", horizontal=True)


def render_download_button(create_archive: Callable[[], bytes], file_name: str) -> None:
    """Offer the trained model as a zip file. `create_archive` runs only on a click."""
    label = "Download as TorchScript and ONNX"
    st.download_button(label, create_archive, file_name, on_click="ignore")
