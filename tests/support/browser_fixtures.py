"""Fixtures for browser tests. Each worker starts at most one Chromium and one shared server."""

import os
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from .browser import (
    CHROMIUM_EXECUTABLES,
    VIEWPORT,
    BrowserClient,
    find_chromium_executable,
    launch_chromium,
)
from .paths import PROJECT_ROOT
from .server import DASHBOARD_COMMAND, run_server

TIMEOUT_MILLISECONDS = 120_000
# Without a GPU, Streamlit's placeholders and spinners use a core for as long as they are animated.
DISABLE_ANIMATIONS_SCRIPT = """{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("* { animation: none !important; transition: none !important }");
    document.adoptedStyleSheets = [sheet];
}"""


def skip_or_fail(reason):
    """Skip the test for a missing dependency, or fail it if the environment sets `CI`."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def web_example_directory():
    directory = PROJECT_ROOT / "examples/web"
    if not (directory / "node_modules").is_dir():
        skip_or_fail("This test requires `npm install` in examples/web.")
    return directory


@pytest.fixture(scope="session")
def browser():
    if not find_chromium_executable():
        skip_or_fail(f"Browser tests require one of: {', '.join(CHROMIUM_EXECUTABLES)}.")
    expect.set_options(timeout=TIMEOUT_MILLISECONDS)
    with launch_chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def browser_context(browser):
    """Shared, so that Streamlit's scripts are downloaded and compiled once."""
    context = browser.new_context(viewport=VIEWPORT, permissions=["camera"])
    context.set_default_timeout(TIMEOUT_MILLISECONDS)
    context.add_init_script(DISABLE_ANIMATIONS_SCRIPT)
    return context


@pytest.fixture(scope="session")
def dashboard_server():
    with run_server(DASHBOARD_COMMAND) as server:
        yield server


@pytest.fixture(scope="session")
def shared_browser_client(browser_context, dashboard_server):
    return BrowserClient(browser_context.new_page(), dashboard_server.url)


@pytest.fixture
def browser_client(shared_browser_client):
    """A blank tab. It is reused, because a new renderer process compiles the frontend again."""
    yield shared_browser_client
    shared_browser_client.reset()


@pytest.fixture
def launch_dashboard(browser_context):
    """`with launch_dashboard(command, cwd) as client` starts a server for this test alone."""

    @contextmanager
    def launch(command, cwd):
        with run_server(command, cwd) as server, browser_context.new_page() as page:
            yield BrowserClient(page, server.url)

    return launch
