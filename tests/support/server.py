"""Starts a Streamlit server in a subprocess, as a user does."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from .paths import PROJECT_ROOT

STREAMLIT_COMMAND = (sys.executable, "-m", "streamlit", "run")
DASHBOARD_COMMAND = (*STREAMLIT_COMMAND, "dashboard/app.py", "--server.port")
STARTUP_TIMEOUT_SECONDS = 300
POLL_INTERVAL_SECONDS = 0.02


class Server(NamedTuple):
    port: int
    pid: int

    @property
    def url(self) -> str:
        return f"http://localhost:{self.port}"


def _find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _wait_until_listening(process: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
    while process.poll() is None:
        with socket.socket() as connection:
            if connection.connect_ex(("127.0.0.1", port)) == 0:
                return
        if time.monotonic() > deadline:
            raise TimeoutError(f"port {port} is not open after {STARTUP_TIMEOUT_SECONDS} s.")
        time.sleep(POLL_INTERVAL_SECONDS)
    raise RuntimeError(f"{process.args!r} exited with status {process.returncode} during startup.")


@contextmanager
def run_server(command: Sequence[str | Path], cwd: Path = PROJECT_ROOT) -> Iterator[Server]:
    """Run `command` with a free port appended, and kill the process on exit.

    The last element of `command` must be the flag that takes the port.
    """
    port = _find_free_port()
    environment = os.environ | {"STREAMLIT_SERVER_HEADLESS": "true"}
    with subprocess.Popen(
        [*command, str(port)], cwd=cwd, env=environment, stdout=subprocess.DEVNULL
    ) as process:
        try:
            _wait_until_listening(process, port)
            yield Server(port, process.pid)
        finally:
            process.kill()
