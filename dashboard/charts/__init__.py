"""Altair building blocks that the views share."""

from .bars import create_labeled_bars, create_probability_bars
from .encodings import (
    ROW_ORDER,
    add_row_index,
    create_axis_extent,
    create_colorbar,
    encode_color,
    encode_row_color,
    reuse_marks,
)
from .images import (
    apply_colormap,
    create_background_image,
    create_image,
    create_image_frames,
    encode_colormap_url,
    encode_indexed_url,
    encode_png_url,
)
from .specs import ChartData, Spec, build_spec
from .titles import create_dynamic_title, create_title

__all__ = [
    "ROW_ORDER",
    "ChartData",
    "Spec",
    "add_row_index",
    "apply_colormap",
    "build_spec",
    "create_axis_extent",
    "create_background_image",
    "create_colorbar",
    "create_dynamic_title",
    "create_image",
    "create_image_frames",
    "create_labeled_bars",
    "create_probability_bars",
    "create_title",
    "encode_color",
    "encode_colormap_url",
    "encode_indexed_url",
    "encode_png_url",
    "encode_row_color",
    "reuse_marks",
]
