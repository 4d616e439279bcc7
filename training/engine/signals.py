"""Postponing Ctrl-C and SIGTERM until a run is in a state that it can save."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def defer_termination() -> Iterator[list[int]]:
    """Yield a list that collects SIGINT and SIGTERM. The first is delivered when the block exits.

    A second Ctrl-C interrupts at once. Only the main thread receives signals.
    """
    pending_signals: list[int] = []

    def record_signal(number: int, frame: FrameType | None) -> None:
        if number == signal.SIGINT and pending_signals:
            raise KeyboardInterrupt
        pending_signals.append(number)

    is_main_thread = threading.current_thread() is threading.main_thread()
    previous_handlers = {
        number: signal.signal(number, record_signal)
        for number in (signal.SIGINT, signal.SIGTERM)
        if is_main_thread and signal.getsignal(number) not in (signal.SIG_IGN, None)
    }
    try:
        yield pending_signals
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
        if pending_signals:
            signal.raise_signal(pending_signals[0])
            raise KeyboardInterrupt  # the handler returned, but the run has stopped before its end
