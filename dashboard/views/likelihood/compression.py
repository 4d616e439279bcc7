"""The page about lossless compression with a learned model."""

from functools import partial

import numpy as np
import streamlit as st

import zoo
from zoo import InputError
from zoo.analysis.likelihood.compression import (
    DecodedFile,
    decode_file,
    rank_formats,
    run_round_trip,
)
from zoo.io.arrays import encode_npy
from zoo.io.grid import make_grid
from zoo.tasks import Codec
from zoo.tasks.codec import FILE_SUFFIX, read_image_count

from ... import charts, controls, palette, provenance, study_cache
from ...downloads import encode_png_archive
from ...example_images import load_examples
from ...formatting import escape_markdown
from ...view import MissingInputError, Page, View, ViewResult

STUDY = "codec-rivals"
SINGLE_IMAGE = "one image alone"
LAYOUTS = {"many in one file": "Many images per file", SINGLE_IMAGE: "One image per file"}
DECOMPRESS = "open a compressed file"
OPERATIONS = {"compress pictures": "Compress", DECOMPRESS: "Decompress"}
MAX_IMAGES, MAX_DISPLAYED_IMAGES = 1000, 40

MATHEMATICS = r"""
A range coder spends $-\log_2 p$ bits on a symbol of probability $p$, so a file is $-\log_2 p(x)$
bits long, plus a 16-byte header. The decoder runs the same model on the pixels that it has already
decoded. A single rounding difference would desynchronize it, so the model uses fixed-point
arithmetic.
"""
CODE = (
    "zoo/tasks/codec.py::Codec.compress",
    "zoo/networks/likelihood/codec.py::ContextModel.forward",
)


def render_baselines() -> ViewResult:
    layout = controls.render_selectbox("File layout", "digits", LAYOUTS)

    study = study_cache.load_study(STUDY)
    ranking = rank_formats(
        study_cache.load_study_table(STUDY, "sizes"),
        study.card.models,
        single_image=layout == SINGLE_IMAGE,
    )

    is_model = ranking["is_model"]
    bars = charts.create_labeled_bars(
        ranking.assign(
            ratio=8 / ranking["bits_per_dim"],
            label=ranking["bits_per_dim"].map("{:.3f} bits per pixel".format),
            color=np.where(is_model, palette.MODEL, palette.REFERENCE),
        ),
        "format",
        "ratio",
        value_title="Compression ratio (uncompressed size / file size)",
        label="label",
        color=charts.encode_row_color(),
        tooltip=["format", "layout", "bytes"],
    )
    ours, baseline = ranking[is_model].iloc[0], ranking[~is_model].iloc[0]
    return ViewResult(
        bars.properties(width=680, height=380),
        f"The model needs **{ours['bytes']:.0f} bytes** per digit, and the best general-purpose "
        f"baseline, {baseline['format']}, needs {baseline['bytes']:.0f}. Each format is shown with "
        "its best layout. The sizes exclude the model's weights, which the decoder must have.",
        provenance.describe_study(study),
    )


def render_round_trip() -> ViewResult:
    codec = controls.render_model_selectbox("codec", Codec)
    operation = controls.render_selectbox("Operation", "do", OPERATIONS)
    render_operation = _render_decompression if operation == DECOMPRESS else _render_compression
    decoded, computed_by = render_operation(codec)

    images = decoded.images[:MAX_DISPLAYED_IMAGES]
    column_count = min(len(images), 5 if len(images) <= 10 else 10)
    return ViewResult(
        charts.create_image(make_grid(images, column_count), 6, "Decompressed images"),
        f"{escape_markdown(codec.card.name)} stores these {decoded.images.size:,} pixels in "
        f"**{len(decoded.content):,} bytes**, or {decoded.bits_per_pixel:.3f} bits per pixel. The "
        "decoded pixels match the checksum of the originals. The arithmetic is exact, so the file "
        "decodes on any computer and with either backend.",
        computed_by,
    )


def _render_compression(codec: Codec) -> tuple[DecodedFile, str]:
    uploads = controls.render_multi_file_uploader("28 × 28 grayscale images", "greys")
    _validate_image_count(len(uploads))
    if uploads:
        images = np.concatenate([zoo.read_image(upload, like=codec) for upload in uploads])
    else:
        images = load_examples("digit", codec)
    decoded, computed_by = provenance.run_timed(lambda: run_round_trip(codec, images), codec)
    st.download_button(
        "Download the file", decoded.content, f"images{FILE_SUFFIX}", on_click="ignore"
    )
    return decoded, computed_by


def _render_decompression(codec: Codec) -> tuple[DecodedFile, str]:
    upload = controls.render_file_uploader(f"A {FILE_SUFFIX} file", "packed")
    if not upload:
        raise MissingInputError(f"Upload a {FILE_SUFFIX} file that {codec.card.name} compressed.")
    content = upload.getvalue()
    _validate_image_count(read_image_count(content))
    decoded, computed_by = provenance.run_timed(lambda: decode_file(codec, content), codec)
    if not len(decoded.images):
        raise InputError("The file is valid, but contains no images.")
    create_archive = partial(encode_png_archive, decoded.images)
    st.download_button("Download as PNG files", create_archive, "images.zip", on_click="ignore")
    st.download_button(
        "Download as a NumPy array", encode_npy(decoded.images), "images.npy", on_click="ignore"
    )
    return decoded, computed_by


def _validate_image_count(image_count: int) -> None:
    if image_count > MAX_IMAGES:
        raise InputError(
            f"The input has {image_count:,} images, and this page accepts at most {MAX_IMAGES:,}. "
            "Use the landmark-zoo command for more."
        )


PAGE = Page(
    "compression",
    "Compression",
    (
        View(
            id="The rivals",
            label="Baselines",
            title="A higher likelihood means a smaller file",
            render=render_baselines,
            mathematics=MATHEMATICS,
            code=CODE,
        ),
        View(
            id="Your files",
            label="Round trip",
            title="The compression is lossless: every pixel is recovered",
            render=render_round_trip,
            mathematics=MATHEMATICS,
            code=CODE,
        ),
    ),
)
