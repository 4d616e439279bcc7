"""Simulates a slow network between a browser tab and the dashboard's server."""

from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Page, WebSocketRoute

POLL_MILLISECONDS, MAX_POLL_COUNT = 20, 6000


class WebSocketProxy:
    """Forwards the WebSocket of `page`. Create it before the page is loaded."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._delayed: list[bytes] | None = None
        page.route_web_socket("**/_stcore/stream", self._connect)

    def _connect(self, route: WebSocketRoute) -> None:
        self._route = route
        route.connect_to_server().on_message(self._forward_response)

    def _forward_response(self, message: str | bytes) -> None:
        assert isinstance(message, bytes)
        if self._delayed is None:
            self._route.send(message)
        else:
            self._delayed.append(message)

    @contextmanager
    def delay_responses(self) -> Iterator[None]:
        """Queue the server's messages, and deliver them in order on exit."""
        self._delayed = []
        yield
        while self._delayed:
            self._route.send(self._delayed.pop(0))
        self._delayed = None

    def wait_for_delayed_text(self, text: str) -> None:
        for _ in range(MAX_POLL_COUNT):
            if any(text.encode() in message for message in self._delayed or []):
                return
            self._page.wait_for_timeout(POLL_MILLISECONDS)
        raise TimeoutError(f"No delayed message contains {text!r}.")
