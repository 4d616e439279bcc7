"""python -m benchmarks.pages [PAGE...]

Times the dashboard's startup and every control in Chromium, against an app with one chart.
"""

import re
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from playwright.sync_api import Browser, Page, expect

from dashboard.routes import PAGES
from tests.support.browser import VIEWPORT, BrowserClient, launch_chromium
from tests.support.controls import (
    TIMESTAMP_SCRIPT,
    Control,
    ControlKind,
    find_controls,
    wait_until_idle,
)
from tests.support.server import DASHBOARD_COMMAND, STREAMLIT_COMMAND, run_server
from training.reporting.markdown import format_markdown_table

BASELINE_COMMAND = (
    *STREAMLIT_COMMAND,
    "benchmarks/baseline_app.py",
    # The same options as dashboard/.streamlit/config.toml.
    "--browser.gatherUsageStats=false",
    "--server.fileWatcherType=none",
    "--server.address=localhost",
    "--server.port",
)
TIMEOUT_MILLISECONDS = 120_000
HOME_CHART_COUNT = 4
STARTUP_SAMPLE_COUNT = 3
CONTROL_SAMPLE_COUNT = 3
SLOW_CONTROL_MILLISECONDS = 1000  # two samples of such a control are enough
PREVIEWED_VIEW_IDS = ("Identity", "Surgery")
CAMERA_LABEL = "Use the camera"  # excluded: a video never becomes idle
# The caption of dashboard.provenance.run_timed.
COMPUTE_TIME_PATTERN = re.compile(r"Computed just now .*?, in ([\d.]+) (m?s)")
READ_ELAPSED_SCRIPT = """[window.firstRenderTime, window.lastRenderTime, window.lastScriptStateTime]
    .map(time => time - window.lastInputTime)"""


class Latency(NamedTuple):
    total_ms: float  # from the input event to the last change of the chart
    model_ms: float  # the part that the page reports as model computation
    first_result_ms: float  # from the input event to the first change of the chart


class ControlLatency(NamedTuple):
    kind: ControlKind
    label: str
    latency: Latency


def create_page(browser: Browser) -> Page:
    page = browser.new_page(viewport=VIEWPORT)
    page.set_default_timeout(TIMEOUT_MILLISECONDS)
    return page


def measure_startup_seconds(browser: Browser, command: Sequence[str], chart_count: int) -> float:
    """Time from `command` to the last of `chart_count` charts, with an empty browser cache."""
    with create_page(browser) as page:
        start_time = time.perf_counter()
        with run_server(command) as server:
            page.goto(server.url)
            page.wait_for_function(
                f"document.querySelectorAll('svg.marks').length >= {chart_count}"
            )
            return time.perf_counter() - start_time


def read_model_milliseconds(page: Page) -> float:
    captions = " ".join(page.locator("[data-testid=stCaptionContainer]").all_inner_texts())
    match = COMPUTE_TIME_PATTERN.search(captions)
    return float(match[1]) * (1 if match[2] == "ms" else 1000) if match else 0


def measure_latency(control: Control) -> Latency | None:
    """Return the median over several changes of `control`, or None if none had an effect.

    If no change redraws a chart, the time runs to the end of the page's script instead.
    """
    page = control.element.page
    render_latencies: list[Latency] = []
    script_latencies = []
    for iteration in range(CONTROL_SAMPLE_COUNT):
        control.change_value(iteration)
        wait_until_idle(page)
        first_ms, last_ms, script_ms = page.evaluate(READ_ELAPSED_SCRIPT)
        if last_ms > 0:
            render_latencies.append(Latency(last_ms, read_model_milliseconds(page), first_ms))
        elif script_ms > 0:
            script_latencies.append(Latency(script_ms, read_model_milliseconds(page), script_ms))
        if sum(latency.model_ms > SLOW_CONTROL_MILLISECONDS for latency in render_latencies) == 2:
            break
    latencies = render_latencies or script_latencies
    latencies.sort(key=lambda latency: latency.total_ms - latency.model_ms)
    return latencies[len(latencies) // 2] if latencies else None


def measure_controls(page: Page) -> Iterator[ControlLatency]:
    wait_until_idle(page)
    for control in find_controls(page):
        if control.label == CAMERA_LABEL or not control.element.count():
            continue
        if latency := measure_latency(control):
            yield ControlLatency(control.kind, control.label, latency)


def report_startup(browser: Browser) -> None:
    samples = [
        (
            measure_startup_seconds(browser, BASELINE_COMMAND, 1),
            measure_startup_seconds(browser, DASHBOARD_COMMAND, HOME_CHART_COUNT),
        )
        for _ in range(STARTUP_SAMPLE_COUNT)
    ]
    baseline, dashboard = map(statistics.median, zip(*samples, strict=True))
    print(
        f"Startup: {dashboard:.2f} s. Baseline: {baseline:.2f} s. "
        f"Ratio: {dashboard / baseline:.2f}.\n"
    )


def report_controls(browser: Browser, paths: Sequence[str]) -> None:
    baseline_samples: dict[ControlKind, list[float]] = defaultdict(list)
    latencies_by_view: dict[str, list[ControlLatency]] = {}
    first_result_ms: dict[str, float] = {}
    dashboard_pages = [page for page in PAGES if page.path in paths]
    with (
        run_server(BASELINE_COMMAND) as baseline_server,
        run_server(DASHBOARD_COMMAND) as dashboard_server,
        create_page(browser) as page,
        create_page(browser) as baseline_page,
    ):
        client = BrowserClient(page, dashboard_server.url)
        client.open("landscape")
        baseline_page.add_init_script(TIMESTAMP_SCRIPT)
        for index, dashboard_page in enumerate(dashboard_pages):
            for view in dashboard_page.views:
                if view.has_controls and not view.is_live:
                    client.navigate(dashboard_page.path, view=view.id)
                    latencies = list(measure_controls(page))
                    view_name = f"`/{dashboard_page.path}` {view.label}"
                    latencies_by_view[view_name] = latencies
                    if view.id in PREVIEWED_VIEW_IDS:
                        first_result_ms[view.label] = max(
                            control.latency.first_result_ms for control in latencies
                        )
            # Interleaved with the pages, because the speed of a shared machine drifts.
            if index % 5 == 0 or index == len(dashboard_pages) - 1:
                baseline_page.goto(baseline_server.url)
                baseline_page.wait_for_selector("svg.marks")
                for kind, _, latency in measure_controls(baseline_page):
                    baseline_samples[kind].append(latency.total_ms)

    baseline_ms = {kind: statistics.median(samples) for kind, samples in baseline_samples.items()}

    def compute_overhead_ratio(control: ControlLatency) -> float:
        return (control.latency.total_ms - control.latency.model_ms) / baseline_ms[control.kind]

    rows = []
    for view_name, latencies in latencies_by_view.items():
        if latencies:
            slowest = max(latencies, key=compute_overhead_ratio)
            times = (f"{milliseconds:.0f}" for milliseconds in slowest.latency[:2])
            ratio = f"{compute_overhead_ratio(slowest):.1f}"
            rows.append((view_name, len(latencies), slowest.label, *times, ratio))
    summary = ", ".join(f"{kind.replace('_', ' ')} {ms:.0f}" for kind, ms in baseline_ms.items())
    headers = ("View", "Controls", "Slowest control", "Total (ms)", "Model (ms)", "Overhead ratio")
    print(f"Baseline (ms): {summary}.\n")
    for label, milliseconds in first_result_ms.items():
        print(f"First result of {label}, for its slowest control: {milliseconds:.0f} ms.\n")
    print(format_markdown_table(headers, rows))


def main() -> None:
    paths = sys.argv[1:] or [page.path for page in PAGES]
    expect.set_options(timeout=TIMEOUT_MILLISECONDS)
    with launch_chromium() as browser:
        if "home" in paths:
            report_startup(browser)
        report_controls(browser, paths)


if __name__ == "__main__":
    main()
