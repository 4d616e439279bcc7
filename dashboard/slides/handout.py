"""Printing of a handout to PDF, with a browser that is installed on this computer."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from zoo import InputError, ZooError

from .document import INCOMPLETE_TITLE

BROWSER_COMMANDS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    r"%ProgramFiles(x86)%\Microsoft\Edge\Application\msedge.exe",
)
BROWSER_FLAGS = (
    "--headless",
    "--no-sandbox",  # containers have none; the page is generated here, and can load nothing else
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-pdf-header-footer",
    "--generate-pdf-document-outline",
    "--virtual-time-budget=600000",  # milliseconds; idle time is skipped
)
TIMEOUT_SECONDS = 600


def find_browser(command: str | None) -> str:
    """Return the path of `command`, or by default of Chromium, Chrome or Edge.

    Raises:
        InputError: If there is no such executable.
    """
    candidates = [command] if command else map(os.path.expandvars, BROWSER_COMMANDS)
    if executable := next(filter(None, map(shutil.which, candidates)), None):
        return executable
    problem = f"--browser {command} is not an executable" if command else "No browser was found"
    raise InputError(
        f"{problem}. A PDF needs Chromium, Chrome or Edge: pass its path as --browser, or write "
        "an .html file and press its Print button."
    )


def print_to_pdf(document: bytes, browser: str) -> bytes:
    """Return the PDF of `document`, which was built in handout mode.

    Raises:
        ZooError: If `browser` fails, or prints before every slide is drawn.
    """
    with TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        html_path, pdf_path = Path(directory, "handout.html"), Path(directory, "handout.pdf")
        html_path.write_bytes(document)
        paths = f"--user-data-dir={Path(directory, 'profile')}", f"--print-to-pdf={pdf_path}"
        command = [browser, *BROWSER_FLAGS, *paths, html_path.as_uri()]
        try:
            process = subprocess.run(
                command, capture_output=True, text=True, errors="replace", timeout=TIMEOUT_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise ZooError(f"{browser} wrote no PDF in {TIMEOUT_SECONDS} s.") from None
        if not pdf_path.exists():
            raise ZooError(
                f"{browser} exited with status {process.returncode} and wrote no PDF. "
                f"{process.stderr[-500:]}".strip()
            )
        content = pdf_path.read_bytes()
    if f"/Title ({INCOMPLETE_TITLE})".encode() in content:
        raise ZooError(f"{browser} printed the handout before every slide was drawn.")
    return content
