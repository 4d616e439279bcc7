"""Formatting of text and numbers for display."""

import re


def escape_markdown(text: str) -> str:
    """Escape ASCII punctuation, so that Markdown displays untrusted `text` verbatim."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)


def format_duration(seconds: float) -> str:
    """Format `seconds` in milliseconds, seconds, minutes or hours, according to its magnitude."""
    if seconds < 1:
        return f"{seconds * 1000:.{int(seconds < 0.01)}f} ms"
    if seconds < 120:
        return f"{seconds:.{1 + (seconds < 10)}f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 3 * 3600 else f"{seconds / 3600:,.0f} hours"
