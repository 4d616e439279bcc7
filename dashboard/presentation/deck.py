"""Parsing of a talk file: a slide deck of titles, links to views, and speaker notes."""

import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit

from zoo import InputError
from zoo.io.text import decode_text
from zoo.paths import DEFAULT_TALK_PATH, TALK_ENV_VAR

SLIDE_PARAMETER = "present"  # the query parameter that holds the slide number
RESET_PARAMETER = "take"  # the query parameter that holds the reset token
MAX_BYTES, MAX_SLIDES = 1_000_000, 200
LINK_PREFIX = re.compile(r"(?:(?:[-*+>]|\d+[.)])\s+)*(?:(?:link|url|view):\s*)?", re.IGNORECASE)
MARKDOWN_LINK = re.compile(r"""\[.*?\]\(<?(.*?)>?(?:\s+"[^"]*")?\)""")
ENCLOSED_LINK = re.compile(r"<(.*)>|`+(.*?)`+|\*+(.*?)\*+|[\"“](.*)[\"”]")
HOST = re.compile(r"(?:localhost|\d+(?:\.\d+){3}|(?:[\w.-]+|\[[\da-f:]+\]):\d+)(?=[:/?]|$)")
CODE_FENCE = re.compile(r"(?:`{3,}|~{3,})\w*")


@dataclass(frozen=True)
class Slide:
    """One view with its control values. `line_number` locates its link in the talk file."""

    title: str
    page_path: str
    query_params: dict[str, list[str]]
    notes: str
    line_number: int

    def build_url(self, slide_number: int) -> str:
        """Return the relative URL of this slide, whose 1-based position is `slide_number`.

        All slides share the root path, because a page change would drop the query parameters.
        """
        query_params = self.query_params | {SLIDE_PARAMETER: [str(slide_number)]}
        return f"./?{urlencode(query_params, doseq=True)}"


def _extract_url(line: str) -> str | None:
    """Return the URL in `line`, without the Markdown around it. A bare host gets a leading //."""
    url = LINK_PREFIX.sub("", line, count=1)
    while match := MARKDOWN_LINK.fullmatch(url) or ENCLOSED_LINK.fullmatch(url):
        url = match[match.lastindex or 1].strip()
    if HOST.match(url):
        return f"//{url}"
    return url if re.match(r"(?i)https?://|/", url) else None


def _parse_slide(title: str, title_line_number: int, lines: list[str]) -> Slide:
    link_index = next(
        (i for i, line in enumerate(lines) if line and not CODE_FENCE.fullmatch(line)), 0
    )
    url = _extract_url(lines[link_index] if lines else "")
    if not url:
        raise InputError(
            f"Line {title_line_number}: a link to a view must follow the title {title!r}."
        )
    line_number = title_line_number + link_index + 1
    try:
        url_parts = urlsplit(url)
    except ValueError as error:
        raise InputError(f"Line {line_number}: invalid URL: {error}.") from None
    query_params = {
        key: values
        for key, values in parse_qs(url_parts.query, keep_blank_values=True).items()
        if key not in (SLIDE_PARAMETER, RESET_PARAMETER)
    }
    is_fenced = any(lines[:link_index])
    notes = "\n".join(lines[link_index + 1 + is_fenced :]).strip()
    return Slide(title, url_parts.path.strip("/") or "home", query_params, notes, line_number)


def parse_deck(content: bytes) -> list[Slide]:
    """Parse a talk file. Each `## Title` starts a slide, followed by its link and its notes.

    Raises:
        InputError: If `content` is too large, is not text, or has a slide without a valid link.
    """
    if len(content) > MAX_BYTES:
        raise InputError(f"A talk file may have at most {MAX_BYTES:,} bytes.")
    sections: list[tuple[str, int, list[str]]] = []
    for line_number, line in enumerate(map(str.strip, decode_text(content).split("\n")), 1):
        if title := re.fullmatch(r"##(?!#)\s*(.*)", line):
            sections.append((title[1], line_number, []))
        elif sections:
            sections[-1][2].append(line)
    if not 1 <= len(sections) <= MAX_SLIDES:
        raise InputError(
            f"The talk has {len(sections):,} slides, expected 1 to {MAX_SLIDES}. "
            "Each starts with a line such as `## Its title`."
        )
    return [_parse_slide(*section) for section in sections]


def read_deck(path: Path) -> list[Slide]:
    with path.open("rb") as file:
        return parse_deck(file.read(MAX_BYTES + 1))


@cache
def load_slides() -> list[Slide]:
    """Read the server's talk file once, so that the slides shown are those that were checked."""
    return read_deck(Path(os.environ.get(TALK_ENV_VAR, DEFAULT_TALK_PATH)))
