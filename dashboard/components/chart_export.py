"""The buttons that save the displayed chart as PNG or SVG, and its replay as GIF."""

import base64
import io
from collections.abc import Sequence
from uuid import uuid4

import numpy as np
import streamlit as st
from PIL import Image

from . import register_component

MAX_GIF_FRAMES = 60
GIF_DURATION_MS, MAX_FRAME_DURATION_MS, LAST_FRAME_DURATION_MS = 6000, 250, 1500
STATE_KEY = "chart-export"


def encode_gif(png_urls: Sequence[str]) -> bytes:
    """Encode the first `MAX_GIF_FRAMES` PNG data URLs as a looping GIF."""
    files = (
        io.BytesIO(base64.b64decode(url.partition(",")[2])) for url in png_urls[:MAX_GIF_FRAMES]
    )
    first_frame, *later_frames = (
        Image.open(file, formats=["PNG"]).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
        for file in files
    )
    frame_duration = min(MAX_FRAME_DURATION_MS, GIF_DURATION_MS // len(png_urls))
    durations = [frame_duration] * len(later_frames) + [LAST_FRAME_DURATION_MS]
    buffer = io.BytesIO()
    first_frame.save(buffer, "GIF", append_images=later_frames, duration=durations, loop=0)
    return buffer.getvalue()


@st.fragment
def render_export_buttons(file_stem: str, frame_captions: Sequence[str]) -> None:
    """Render the buttons. GIF is offered only if `frame_captions` is not empty."""
    frame_count = len(frame_captions)
    indices = np.linspace(0, frame_count - 1, min(frame_count, MAX_GIF_FRAMES)).round().astype(int)
    frames = [(index, frame_captions[index]) for index in indices.tolist()]
    gif = None
    if png_urls := (st.session_state.get(STATE_KEY) or {}).get("captured"):
        encoded = base64.b64encode(encode_gif(png_urls)).decode()
        gif = {"id": uuid4().hex, "url": f"data:image/gif;base64,{encoded}"}
    register_component("chart_export")(
        key=STATE_KEY,
        data={"fileStem": file_stem, "frames": frames, "gif": gif},
        width="content",
        on_captured_change=lambda: None,
    )
