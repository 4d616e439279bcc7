"""python -m benchmarks.load_test

Ten concurrent clients each request every view, in several rounds, and each has a unique sentence
translated. They use Streamlit's WebSocket protocol, because ten browsers would leave the server no
CPU time. Then a real browser opens a live lab and leaves it. Linux only.
"""

import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.Element_pb2 import Element
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from dashboard.routes import PAGES
from tests.support.browser import launch_chromium
from tests.support.server import DASHBOARD_COMMAND, Server, run_server
from training.reporting.markdown import format_markdown_table

from .measurement import read_memory_mb

CLIENT_COUNT = 10
ROUND_COUNT = 3
FIRST_CLIENT_ID = 410  # three digits, which the translators copy unchanged
CPU_SAMPLING_SECONDS = 2
VIEWS = [(page.path.removeprefix("home"), view.id) for page in PAGES for view in page.views]
HEADERS = ("Round", "Requests", "Errors", "Isolated sessions", "Memory (MB)", "Peak memory (MB)")


class ClientResult(NamedTuple):
    error_count: int
    is_isolated: bool  # its translation had its own id and no other client's


def request_page(server: Server, path: str, **query_parameters: object) -> list[Element]:
    """Open a new session on `path`, and return the elements that the server sends."""
    request = BackMsg()
    request.rerun_script.page_name = path
    request.rerun_script.query_string = urlencode(query_parameters)
    url = f"ws://localhost:{server.port}/_stcore/stream"
    elements: list[Element] = []
    with connect(url, max_size=None, ping_interval=None, open_timeout=None, proxy=None) as socket:
        socket.send(request.SerializeToString())
        while True:
            message = ForwardMsg.FromString(socket.recv(decode=False))
            # A view that shows a preview ends its first run early, and reruns by itself.
            is_early = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
            if message.HasField("script_finished") and not is_early:
                return elements
            elements.append(message.delta.new_element)


def run_client(server: Server, client_ids: range, client_id: int) -> ClientResult:
    elements = request_page(server, "translation", text=f"I live in room {client_id}.")
    text = " ".join(element.text.body for element in elements)
    is_isolated = [other_id for other_id in client_ids if str(other_id) in text] == [client_id]
    error_count = 0
    for path, view_id in random.Random(client_id).sample(VIEWS, len(VIEWS)):
        elements = request_page(server, path, view=view_id, seed=client_id % 100)
        types = {element.WhichOneof("type") for element in elements}
        error_count += bool(types & {"alert", "exception"}) or "heading" not in types
    return ClientResult(error_count, is_isolated)


def measure_cpu_percent(pid: int) -> float:
    """Return the CPU use of process `pid` over `CPU_SAMPLING_SECONDS`. One core is 100."""

    def read_cpu_seconds() -> float:
        user_and_system_ticks = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
        return sum(map(int, user_and_system_ticks)) / os.sysconf("SC_CLK_TCK")

    start_seconds = read_cpu_seconds()
    time.sleep(CPU_SAMPLING_SECONDS)
    return 100 * (read_cpu_seconds() - start_seconds) / CPU_SAMPLING_SECONDS


def report_live_lab_cpu(server: Server) -> None:
    with launch_chromium() as browser, browser.new_page() as page:
        page.goto(f"{server.url}/collapse?view=Live+lab")
        page.wait_for_selector("svg.marks", timeout=120_000)
        connected_percent = measure_cpu_percent(server.pid)
        page.goto("about:blank")
        disconnected_percent = measure_cpu_percent(server.pid)
    print(
        f"A live lab uses {connected_percent:.0f} % of a core, and {disconnected_percent:.0f} % "
        "after its client disconnects."
    )


def main() -> None:
    rows = []
    with run_server(DASHBOARD_COMMAND) as server, ThreadPoolExecutor(CLIENT_COUNT) as executor:
        for round_index in range(ROUND_COUNT):
            first_id = FIRST_CLIENT_ID + round_index * CLIENT_COUNT
            client_ids = range(first_id, first_id + CLIENT_COUNT)
            results = list(executor.map(partial(run_client, server, client_ids), client_ids))
            rows.append(
                (
                    round_index + 1,
                    CLIENT_COUNT * len(VIEWS),
                    sum(result.error_count for result in results),
                    f"{sum(result.is_isolated for result in results)} of {CLIENT_COUNT}",
                    *(f"{read_memory_mb(server.pid, field):,.0f}" for field in ("VmRSS", "VmHWM")),
                )
            )
        print(format_markdown_table(HEADERS, rows))
        report_live_lab_cpu(server)


if __name__ == "__main__":
    main()
