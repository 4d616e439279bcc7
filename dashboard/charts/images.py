"""Images and heatmaps as chart marks, embedded as PNG data URLs."""

import base64
import io
from collections.abc import Sequence
from functools import cache
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image, ImageColor

from zoo.array_types import Pixels

from .. import palette
from .specs import ChartData
from .titles import create_title


def _encode_data_url(image: Image.Image) -> str:
    image.save(buffer := io.BytesIO(), "PNG", compress_level=1)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def encode_png_url(pixels: NDArray[Any]) -> str:
    """Encode `pixels`, (height, width) or (height, width, 3) in [0, 255], as a data URL."""
    return _encode_data_url(Image.fromarray(np.asarray(pixels, np.uint8)))


@cache
def _build_colormap() -> Pixels:
    """Interpolate `palette.ENERGY_RAMP` to a (256, 3) lookup table."""
    ramp = np.array([ImageColor.getrgb(color) for color in palette.ENERGY_RAMP])
    stops, levels = np.linspace(0, 1, len(ramp)), np.linspace(0, 1, 256)
    return np.stack([np.interp(levels, stops, channel) for channel in ramp.T], -1).astype(np.uint8)


def _quantize_levels(levels: NDArray[Any]) -> Pixels:
    return np.rint(255 * np.fmin(levels, 1).clip(0)).astype(np.uint8)  # fmin maps NaN to 1


def apply_colormap(levels: NDArray[Any]) -> Pixels:
    """Map `levels` to RGB on a new last axis: 0 is dark (low energy), and 1 is light."""
    return _build_colormap().take(_quantize_levels(levels), axis=0)


def encode_colormap_url(levels: NDArray[Any]) -> str:
    """Encode `apply_colormap(levels)` as an indexed PNG, which has one byte per pixel, not 3."""
    return encode_indexed_url(_quantize_levels(levels), _build_colormap())


def encode_indexed_url(indices: NDArray[np.integer], colors: Pixels) -> str:
    """Encode `colors[indices]` as a data URL. `colors` is RGB (N, 3) or RGBA (N, 4), N <= 256."""
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(colors.tobytes(), "RGBA"[: colors.shape[1]])
    return _encode_data_url(image)


def create_background_image(urls: ChartData, size: int) -> alt.Chart:
    """Create a smoothly scaled square layer, `size` pixels wide, from the "url" column."""
    return (
        alt.Chart(urls, width=size, height=size)
        .mark_image(width=size, height=size, aspect=False, aria=False)
        .encode(alt.Url("url:N"), x=alt.XValue(size / 2), y=alt.YValue(size / 2))
    )


def create_image(pixels: NDArray[Any], zoom: float, title: str = "") -> alt.Chart:
    """Show `pixels`, (height, width[, 3]), scaled by `zoom` with nearest-neighbor sampling."""
    return create_image_frames([pixels], zoom, title)


def create_image_frames(
    frames: Sequence[NDArray[Any]] | Pixels, zoom: float, title: str = ""
) -> alt.Chart:
    """Stack equally sized images at one position. Filter the "frame" column to show one."""
    height, width = (round(zoom * size) for size in frames[0].shape[:2])
    urls = [encode_png_url(frame) for frame in frames]
    table = pd.DataFrame({"frame": range(len(frames)), "url": urls})
    return (
        alt.Chart(table, width=width, height=height, title=create_title(title) if title else "")
        .mark_image(width=width, height=height, smooth=False, aria=False)
        .encode(alt.Url("url:N"), x=alt.XValue(width / 2), y=alt.YValue(height / 2))
    )
