"""The `dashboard` subcommand."""

import os
import runpy
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from .. import subpackages
from ..paths import CUSTOM_ZOO_ENV_VAR, PROJECT_ROOT, TALK_ENV_VAR
from ..registry import resolve_zoo_directory
from .console import print_error, track_progress


def run_dashboard(options: Namespace) -> int:
    select_custom_zoo(options.zoo)
    subpackages.streamlit_patches.apply_patches()
    if options.talk:
        os.environ[TALK_ENV_VAR] = str(options.talk.resolve())
        slides = subpackages.presentation_deck.load_slides()
        if not check_slides(slides, options.talk):
            return 1
        print(f"All {len(slides)} slides are ready. Press Start the talk.", flush=True)
    settings = {"port": options.port, "address": options.address}
    flags = [f"--server.{name}={value}" for name, value in settings.items() if value is not None]
    sys.argv = ["streamlit", "run", str(PROJECT_ROOT / "dashboard" / "app.py"), *flags]
    runpy.run_module("streamlit", run_name="__main__")
    return 0


def select_custom_zoo(directory: Path | None) -> None:
    """Make the views offer the models in `directory`, if it is set."""
    if directory:
        os.environ[CUSTOM_ZOO_ENV_VAR] = str(resolve_zoo_directory(directory))


def check_slides(slides: Sequence[subpackages.presentation_deck.Slide], talk_path: Path) -> bool:
    """Render every slide, which also caches its models. Return whether none had an error."""
    is_valid = True
    for slide in track_progress(slides, "slide"):
        for message in subpackages.presentation_preflight.check_slide(slide):
            print_error(f"{talk_path.name}, line {slide.line_number}: {message}")
            is_valid = False
    return is_valid
