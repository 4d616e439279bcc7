"""Assembly of recorded slides, their scripts and their font into one HTML file."""

import base64
import gzip
import html
import json
import tomllib
from collections.abc import Sequence
from datetime import date
from functools import cache
from pathlib import Path
from string import Template
from typing import Literal

import msgspec

from zoo import __version__
from zoo.errors import MissingDependencyError

from ..compat.streamlit_theme import VEGA_THEME, read_font
from ..components import read_asset
from .elements import Node

type Mode = Literal["talk", "view", "handout"]

BROWSER_DIRECTORY = Path(__file__).with_name("browser")
FLICKER_WORKAROUND_PATH = Path(__file__).parents[1] / "compat" / "vega_image_flicker.html"
CONFIG_PATH = Path(__file__).parents[1] / ".streamlit" / "config.toml"
SHARED_COMPONENTS = ("player", "presenter_controls")
INCOMPLETE_TITLE = "Incomplete"  # of a handout, until its last chart is drawn


def _encode_data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _encode_payload(name: str, content: bytes) -> str:
    """Return an inert element that holds `content`. Base64 cannot close it, whatever it encodes."""
    text = base64.b64encode(gzip.compress(content, compresslevel=6, mtime=0)).decode()
    return f'<script type="application/gzip" id="{name}">{text}</script>'


@cache
def _build_vega_bundle() -> bytes:
    """Return the script that defines `vegaEmbed`."""
    try:
        import vl_convert
    except ModuleNotFoundError as error:
        raise MissingDependencyError(
            "Exporting slides requires the package vl-convert-python, which has no wheel for "
            "Windows on ARM.",
            name=error.name,
        ) from None
    return vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;").encode()


def _build_import_map() -> str:
    sources = {path.name: path.read_bytes() for path in sorted(BROWSER_DIRECTORY.glob("*.js"))}
    sources |= {f"{name}.js": read_asset(f"{name}.js").encode() for name in SHARED_COMPONENTS}
    urls = {name: _encode_data_url("text/javascript", source) for name, source in sources.items()}
    return json.dumps({"imports": urls})


def _build_style() -> str:
    theme = tomllib.loads(CONFIG_PATH.read_text(encoding="utf-8"))["theme"]
    colors = ", ".join(theme[mode]["primaryColor"] for mode in ("light", "dark"))
    style = (BROWSER_DIRECTORY / "page.css").read_text(encoding="utf-8")
    return f"{style}:root {{ --st-primary-color: light-dark({colors}); }}"


def build_document(slides: Sequence[Node], mode: Mode) -> bytes:
    """Return the HTML file of `slides`, which are results of `recording.record_slide`.

    `mode` selects what it opens as: a talk, one view with its explanation, or printable pages.
    """
    title = slides[0]["title"]
    deck = {
        "title": title,
        "mode": mode,
        "credit": f"Recorded with Landmark Zoo {__version__} on {date.today()}",
        "slides": [{"title": slide["title"], "notes": slide["notes"]} for slide in slides],
        "chartTheme": VEGA_THEME,
        "components": {
            name: {"html": read_asset(f"{name}.html"), "css": read_asset("components.css")}
            for name in SHARED_COMPONENTS
        },
    }
    payloads = {"vega": _build_vega_bundle(), "deck": msgspec.json.encode(deck)}
    payloads |= {f"slide-{index}": msgspec.json.encode(slide) for index, slide in enumerate(slides)}
    template = Template((BROWSER_DIRECTORY / "page.html").read_text(encoding="utf-8"))
    return template.substitute(
        title=html.escape(INCOMPLETE_TITLE if mode == "handout" else title),
        font_url=_encode_data_url("font/woff2", read_font()),
        style=_build_style(),
        import_map=_build_import_map(),
        flicker_workaround=FLICKER_WORKAROUND_PATH.read_text(encoding="utf-8"),
        payloads="\n".join(_encode_payload(name, content) for name, content in payloads.items()),
    ).encode()
