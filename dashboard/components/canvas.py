"""The drawing canvas, and conversions of its strokes to points and images."""

import numpy as np
import streamlit as st
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from zoo.array_types import Pixels

from .. import view_state
from . import register_component

Strokes = list[NDArray[np.float64]]  # each (point_count, 2), in the unit square with y down
SUPERSAMPLED_SIZE = 256


def render_canvas(key: str, pen_width: float) -> Strokes:
    """Return the strokes drawn so far. `pen_width` is a fraction of the canvas width."""
    objects, widget_key = view_state.get_objects(), view_state.scope_key(key)

    def store_strokes() -> None:
        if (sent_strokes := st.session_state[widget_key].get("strokes")) is not None:
            objects[key] = sent_strokes

    strokes = objects.get(key, [])
    data = {"penWidth": pen_width, "strokes": strokes}
    register_component("canvas")(key=widget_key, data=data, on_strokes_change=store_strokes)
    return [np.array(stroke, float).reshape(-1, 2).clip(0, 1) for stroke in strokes if stroke]


def resample_strokes(strokes: Strokes, spacing: float) -> NDArray[np.float64]:
    """Return (point_count, 2) points at equal arc length `spacing`, whatever the drawing speed."""
    points = []
    for stroke in strokes:
        segment_lengths = np.linalg.norm(np.diff(stroke, axis=0), axis=1)
        arc_lengths = np.concatenate([[0], segment_lengths.cumsum()])
        positions = np.arange(0, arc_lengths[-1] + spacing / 2, spacing)
        points.append(np.stack([np.interp(positions, arc_lengths, axis) for axis in stroke.T], 1))
    return np.concatenate(points)


def normalize_strokes(strokes: Strokes, margin: float) -> Strokes:
    """Center `strokes`, and scale them uniformly to fill the unit square up to `margin`."""
    points = np.concatenate(strokes)
    minimum, maximum = points.min(0), points.max(0)
    scale = (1 - 2 * margin) / max(float((maximum - minimum).max()), 0.05)
    return [0.5 + scale * (stroke - (minimum + maximum) / 2) for stroke in strokes]


def rasterize_strokes(strokes: Strokes, pen_width: float, image_size: int) -> Pixels:
    """Return an antialiased (image_size, image_size) image of white strokes on black."""
    image = Image.new("L", (SUPERSAMPLED_SIZE, SUPERSAMPLED_SIZE))
    draw = ImageDraw.Draw(image)
    for center in SUPERSAMPLED_SIZE * resample_strokes(strokes, pen_width / 8):
        draw.circle(center.tolist(), SUPERSAMPLED_SIZE * pen_width / 2, fill=255)
    return np.asarray(image.resize((image_size, image_size), Image.Resampling.BOX))
