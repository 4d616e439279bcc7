"""Drives the dashboard in Chromium."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlencode

from playwright.sync_api import (
    Browser,
    ConsoleMessage,
    Locator,
    Page,
    ViewportSize,
    expect,
    sync_playwright,
)

from .controls import TIMESTAMP_SCRIPT, wait_until_idle
from .selectors import CHART, ERRORS, EXPLANATION

CHROMIUM_EXECUTABLES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM_FLAGS = ("--disable-quic", "--disable-gpu", "--use-fake-device-for-media-stream")
VIEWPORT: ViewportSize = {"width": 1280, "height": 720}
NAVIGATE_SCRIPT = """url => {
    history.pushState(null, "", url);
    dispatchEvent(new PopStateEvent("popstate"));
}"""


def find_chromium_executable() -> str | None:
    return next(filter(None, map(shutil.which, CHROMIUM_EXECUTABLES)), None)


@contextmanager
def launch_chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        executable = find_chromium_executable()
        yield playwright.chromium.launch(executable_path=executable, args=CHROMIUM_FLAGS)


class BrowserClient:
    """One browser tab on the dashboard at `base_url`. Records its requests and script errors."""

    def __init__(self, page: Page, base_url: str) -> None:
        self.page = page
        self.base_url = base_url
        self.request_urls: list[str] = []
        self.script_errors: list[str] = []
        page.add_init_script(TIMESTAMP_SCRIPT)
        page.on("request", lambda request: self.request_urls.append(request.url))
        page.on("console", self._record_empty_chart_warning)
        page.on("pageerror", lambda error: self.script_errors.append(str(error)))

    def reset(self) -> None:
        """End the session, and undo a test's changes to the tab, so that another can reuse it."""
        self.page.unroute_all(behavior="ignoreErrors")
        self.page.goto("about:blank")
        self.page.set_viewport_size(VIEWPORT)
        self.page.emulate_media(color_scheme="light")
        self.request_urls.clear()
        self.script_errors.clear()

    def _record_empty_chart_warning(self, message: ConsoleMessage) -> None:
        if "Infinite extent" in message.text:  # Vega's warning for a scale with no data
            self.script_errors.append(message.text)

    @property
    def chart(self) -> Locator:
        return self.page.locator(CHART).first

    @property
    def explanation(self) -> Locator:
        return self.page.locator(EXPLANATION)

    def open(self, path: str, /, **query_parameters: object) -> None:
        """Load the page at `path`, and wait for its explanation or an error message."""
        query = urlencode(query_parameters, doseq=True)
        self.page.goto(f"{self.base_url}/{path.removeprefix('home')}?{query}")
        expect(self.page.locator(f"{EXPLANATION}, {ERRORS}").first).to_be_visible()

    def navigate(self, path: str, /, **query_parameters: object) -> None:
        """Like `open`, but as Back and Forward do, in the loaded frontend and the same session."""
        query = urlencode(query_parameters, doseq=True)
        self.page.evaluate(NAVIGATE_SCRIPT, f"/{path.removeprefix('home')}?{query}")

    def select_option(self, label: str, option: str) -> None:
        self.page.get_by_role("combobox", name=label).click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def draw_stroke(self, *points: tuple[float, float]) -> None:
        """Drag through `points`, given as (x, y) fractions of the canvas from its top left."""
        canvas = self.page.get_by_label("Drawing area")
        canvas.wait_for()
        # Controls load lazily, and each moves the canvas when it replaces its placeholder.
        expect(self.page.get_by_test_id("stSkeleton")).to_have_count(0)
        canvas.hover()
        box = canvas.bounding_box()
        assert box is not None
        for index, (x, y) in enumerate(points):
            self.page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=4)
            if index == 0:
                self.page.mouse.down()
        self.page.mouse.up()

    def upload_file(self, name: str, content: bytes) -> None:
        self.page.locator("input[type=file]").set_input_files(
            {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        )

    def wait_until_idle(self) -> None:
        wait_until_idle(self.page)

    def assert_no_page_errors(self) -> None:
        """Assert a visible chart, no alert or script error, and no request to another origin."""
        assert self.page.locator(ERRORS).all_inner_texts() == []
        expect(self.chart).to_be_visible()
        assert self.script_errors == []
        local_prefixes = (self.base_url, "data:", "blob:")
        assert [url for url in self.request_urls if not url.startswith(local_prefixes)] == []
