"""The `slides` subcommand."""

from argparse import ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path

from .. import subpackages
from ..artifacts.outputs import claim_output
from .console import track_progress
from .dashboard import check_slides, select_custom_zoo

HTML_SUFFIXES, PDF_SUFFIX = (".html", ".htm"), ".pdf"
DEFAULT_MAX_VARIANTS = 32


def parse_slides_output_path(text: str) -> Path:
    if Path(text).suffix.lower() not in (*HTML_SUFFIXES, PDF_SUFFIX):
        raise ArgumentTypeError(f"expected a file name that ends in .html or .pdf, got {text!r}")
    return Path(text)


def parse_variant_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected an integer of at least 1, got {text!r}")
    return int(text)


def run_slides(options: Namespace) -> int:
    select_custom_zoo(options.zoo)
    path, is_pdf = options.output_path, options.output_path.suffix.lower() == PDF_SUFFIX
    slides = subpackages.presentation_deck.read_deck(options.talk)
    if not options.notes:
        slides = [replace(slide, notes="") for slide in slides]
    with claim_output(path, force=options.force, input_paths=[options.talk]) as output:
        browser = subpackages.slides_handout.find_browser(options.browser) if is_pdf else None
        if not check_slides(slides, options.talk):
            return 1
        recorded_slides = [
            subpackages.slides_recording.record_slide(slide, 1 if is_pdf else options.variants)
            for slide in track_progress(slides, "slide")
        ]
        content = subpackages.slides_document.build_document(
            recorded_slides, "handout" if is_pdf else "talk"
        )
        if browser:
            content = subpackages.slides_handout.print_to_pdf(content, browser)
        output.write_bytes(content)
    count = f"{len(slides)} slide{'s' * (len(slides) != 1)}"
    print(f"Wrote {count} to {path} ({len(content) / 1e6:.1f} MB).")
    return 0
