"""Interactions with the dashboard server, in a browser."""

import re
import socket
import sys
import zipfile
from urllib.parse import parse_qsl
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageSequence
from playwright.sync_api import expect

import zoo
from dashboard import palette
from dashboard.example_images import list_example_paths
from tests.support.browser import BrowserClient
from tests.support.websocket_proxy import WebSocketProxy

COLLECT_PAINTED_IMAGES = """async () => {
    const urls = new Set();
    while (urls.size < 6) {
        await new Promise(requestAnimationFrame);
        urls.add(document.querySelector("svg.marks image").href.baseVal);
    }
    return [...urls];
}"""
# Streamlit sends a widget's value in a timer with no delay. The result has a method to resume them.
SUSPEND_IMMEDIATE_TIMERS = """() => {
    const original = setTimeout, callbacks = [];
    window.setTimeout = (callback, delay, ...rest) =>
        delay ? original(callback, delay, ...rest) : void callbacks.push(callback);
    return {resume() {
        window.setTimeout = original;
        for (const callback of callbacks) setTimeout(callback);
    }};
}"""
SCRUB_SYNCHRONOUSLY = """(slider, frames) => {
    for (slider.value of frames) slider.dispatchEvent(new Event("input"));
}"""


def get_button(client, name):
    return client.page.get_by_role("button", name=name, exact=True)


def download_file(client, button_name):
    with client.page.expect_download(timeout=60_000) as download:
        get_button(client, button_name).click()
    return download.value


@pytest.mark.skipif(sys.platform != "linux", reason="needs a second loopback address")
def test_server_listens_only_on_localhost(dashboard_server):
    with socket.socket() as other_socket:
        # This address would be in use if the server were bound to every interface.
        other_socket.bind(("127.0.0.2", dashboard_server.port))


def test_controls_and_backend_are_stored_in_the_url(browser_client):
    page, image = browser_client.page, browser_client.chart.locator("image")
    browser_client.open("pixelcnn", view="Pixel by pixel", seed=7)
    browser_client.select_option("Class", "3")
    expect(page).to_have_url(re.compile("class=3"))  # the next two tests cover overlapping edits
    page.get_by_text("TorchScript", exact=True).click()
    expect(page.get_by_text("on TorchScript, in")).to_be_visible()
    expect(page).to_have_url(re.compile("(?=.*seed=7)(?=.*class=3)(?=.*backend=Torch)"))
    browser_client.wait_until_idle()
    image_url = image.evaluate("image => image.href.baseVal")
    page.reload()
    assert image.evaluate("image => image.href.baseVal") == image_url
    page.get_by_role("link", name="Landmark Zoo").click()
    expect(page.get_by_role("heading", name="Four landmark ideas")).to_be_visible()
    expect(page).to_have_url(re.compile("backend=Torch"))


def test_delayed_url_update_does_not_revert_the_backend(browser_context, dashboard_server):
    with browser_context.new_page() as page:
        proxy, client = WebSocketProxy(page), BrowserClient(page, dashboard_server.url)
        client.open("flows")
        for seed, backend, expected in (
            (1, "TorchScript", {"seed": "1", "backend": "TorchScript"}),
            (2, "ONNX Runtime", {"seed": "2"}),
        ):
            client.wait_until_idle()
            with proxy.delay_responses():
                page.get_by_role("slider", name="Seed").press("ArrowRight")
                proxy.wait_for_delayed_text(f"seed={seed}")
                page.get_by_role("radio", name=backend).click()
                proxy.wait_for_delayed_text(f"on {backend}, in")
            expect(page.get_by_text(f"on {backend}, in")).to_be_visible()
            assert dict(parse_qsl(page.evaluate("location.search.slice(1)"))) == expected


def test_url_update_between_a_backend_selection_and_its_request_is_corrected(
    browser_context, dashboard_server
):
    with browser_context.new_page() as page:
        proxy, client = WebSocketProxy(page), BrowserClient(page, dashboard_server.url)
        client.open("flows")
        client.wait_until_idle()
        with proxy.delay_responses():
            page.get_by_role("slider", name="Seed").press("ArrowRight")
            proxy.wait_for_delayed_text("seed=1")
            timers = page.evaluate_handle(SUSPEND_IMMEDIATE_TIMERS)
            page.get_by_role("radio", name="TorchScript").click()
            expect(page).to_have_url(re.compile(r"\?backend=TorchScript$"))
        expect(page).to_have_url(re.compile(r"\?seed=1$"))
        timers.evaluate("timers => timers.resume()")
        expect(page).to_have_url(re.compile(r"\?seed=1&backend=TorchScript$"))


def test_tab_shows_its_label_and_stores_its_id_in_the_url(browser_client):
    page = browser_client.page
    browser_client.open("zoo", search="resnet")
    page.get_by_role("radio", name="Model card").click()
    expect(page.get_by_role("heading", name="Try a model")).to_be_visible()
    expect(page).to_have_url(re.compile(r"\?view=One\+model$"))
    page.get_by_role("combobox", name="Model").fill("resnet-56")
    page.get_by_role("option", name="resnet-56", exact=True).click()
    expect(page).to_have_url(re.compile(r"(?=.*view=One\+model)(?=.*model=resnet-56)"))
    page.get_by_role("radio", name="All models").click()
    expect(page).to_have_url(re.compile(r"\?search=resnet$"))


def test_option_shows_its_label_and_stores_its_id_in_the_url(browser_client):
    page = browser_client.page
    browser_client.open("detect", input="a garment")
    expect(page.get_by_role("combobox", name="Input image")).to_have_value("Fashion-MNIST")
    page.get_by_role("radio", name="OOD scores").click()
    expect(page).to_have_url(re.compile(r"\?view=Remedies$"))
    browser_client.wait_until_idle()
    browser_client.select_option("Input image", "Upload")
    expect(page).to_have_url(re.compile(r"(?=.*view=Remedies)(?=.*input=my\+upload)"))
    expect(page.get_by_test_id("stFileUploader")).to_be_visible()


def test_grid_cell_opens_its_replay_which_plays_in_the_browser(browser_client):
    page, chart = browser_client.page, browser_client.chart
    browser_client.open("collapse")
    chart.locator("image").nth(0).click()
    expect(page).to_have_url(re.compile("view=One.cell"))
    expect(page.get_by_role("combobox", name="Loss")).to_have_value("energy")
    expect(chart).to_contain_text(": collapsed")
    page.get_by_label("Replay position").fill("0")
    expect(chart).to_contain_text("Untrained")
    get_button(browser_client, "Play").click()
    expect(page.locator("output", has_text="Step 500")).to_be_visible()
    browser_client.assert_no_page_errors()


def test_chart_ends_on_the_last_of_several_simultaneous_replay_positions(browser_client):
    browser_client.open("collapse", view="One cell")
    expect(browser_client.chart).to_contain_text("Step")
    browser_client.wait_until_idle()
    browser_client.page.get_by_label("Replay position").evaluate(SCRUB_SYNCHRONOUSLY, [0, 5, 0])
    browser_client.wait_until_idle()
    assert "Untrained" in browser_client.chart.text_content()


def test_no_replay_frame_is_painted_without_its_image(browser_client):
    browser_client.open("collapse", view="One cell")
    browser_client.assert_no_page_errors()
    get_button(browser_client, "Play").click()
    urls = browser_client.page.evaluate(COLLECT_PAINTED_IMAGES)
    assert all(url.startswith("data:image/png") for url in urls)


def test_energy_lab_collapses_recovers_and_exports(browser_client, tmp_path):
    chart, run_button = browser_client.chart, get_button(browser_client, "Run")
    browser_client.open("collapse", view="Live lab")
    expect(run_button).to_be_visible()
    expect(chart).to_contain_text(": collapsed")
    browser_client.select_option("Loss", "hinge")
    expect(chart).to_contain_text("Step 1,000")
    expect(chart).to_contain_text(": healthy")
    expect(run_button).to_be_visible()
    archive = download_file(browser_client, "Download as TorchScript and ONNX")
    zipfile.ZipFile(archive.path()).extractall(tmp_path)
    assert zoo.load("ebm-lab", root=tmp_path).infer([0.5]) == pytest.approx(0.25, abs=0.2)
    get_button(browser_client, "Reset").click()
    get_button(browser_client, "Pause").click()
    expect(run_button).to_be_visible()
    get_button(browser_client, "Reset").click()
    expect(chart).to_contain_text("Untrained")
    get_button(browser_client, "Step").click()
    expect(chart).to_contain_text("Step 10")
    browser_client.assert_no_page_errors()


def test_energy_lab_trains_on_a_drawing_and_a_csv_file(browser_client):
    browser_client.open("collapse", view="Live lab", data="draw your own", loss="hinge")
    browser_client.draw_stroke((0.1, 0.7), (0.5, 0.3), (0.9, 0.6))
    expect(browser_client.chart).to_contain_text(": healthy")
    browser_client.select_option("Data", "CSV file")
    browser_client.upload_file("invalid.csv", b"1;2\n3;x\n")
    expect(browser_client.page.get_by_role("alert")).to_contain_text("line 2")
    rows = "".join(f"{1990 + index};{index},5;{index}\r\n" for index in range(31))
    text = f"Jahr;Preis;Menge\r\n{rows}2021;;31"
    browser_client.upload_file("valid.csv", text.encode("utf-8-sig"))
    expect(browser_client.chart).to_contain_text("2,010")
    expect(browser_client.page.get_by_text("Skipped 1 row with a missing value")).to_be_visible()
    browser_client.select_option("y column", "column 3 (Menge)")
    expect(browser_client.page.get_by_text("Read 32 points")).to_be_visible()
    browser_client.assert_no_page_errors()


def test_hopfield_network_stores_and_recalls_a_drawing(browser_client):
    browser_client.open("ancestors", start="my drawing, stored too", flipped=15)
    browser_client.draw_stroke((0.1, 0.1), (0.9, 0.1), (0.9, 0.5), (0.1, 0.5), (0.1, 0.9))
    expect(browser_client.explanation).to_contain_text("exactly on the stored drawing")


def read_legend_colors(chart):
    legend = chart.locator(".role-legend").first
    labels = legend.locator(".role-legend-label").all_text_contents()
    symbols = legend.locator(".role-legend-symbol path").all()
    return {
        label.split(":")[0].strip(): symbol.get_attribute("stroke")
        for label, symbol in zip(labels, symbols, strict=True)
    }


def test_color_of_a_depth_is_independent_of_the_selected_depths(browser_client):
    expected = dict(zip(("20", "32", "56", "110"), palette.NEGATIVE_SHADES, strict=True))
    browser_client.open("depth")
    browser_client.assert_no_page_errors()
    assert read_legend_colors(browser_client.chart) == expected
    get_button(browser_client, "32").click()
    expect(browser_client.chart).not_to_contain_text("32:")
    del expected["32"]
    assert read_legend_colors(browser_client.chart) == expected


def test_click_toggles_the_ablation_of_a_block(browser_client):
    browser_client.open("depth", view="Surgery", depth="20")
    block = browser_client.chart.get_by_label("block: 3; state")
    expect(browser_client.explanation).to_contain_text("on 200 test images")
    initial_text = browser_client.explanation.inner_text()
    block.click()
    expect(browser_client.explanation).not_to_have_text(initial_text, use_inner_text=True)
    expect(browser_client.page).to_have_url(re.compile("off-20=3&off-20=4"))
    block.click()
    expect(browser_client.explanation).to_have_text(initial_text, use_inner_text=True)
    browser_client.assert_no_page_errors()


def test_expander_renders_its_content_when_it_is_opened(browser_client):
    page = browser_client.page
    browser_client.open("landscape")
    caption = page.get_by_text("Computed just now").inner_text()
    expect(page.locator(".katex")).to_have_count(0)
    page.get_by_text("The mathematics").click()
    expect(page.locator(".katex").first).to_be_visible()
    page.get_by_text("The code").click()
    expect(page.locator("pre").first).to_contain_text("def ")
    expect(page.get_by_text("Computed just now")).to_have_text(caption)  # the model did not rerun


def test_camera_image_is_classified(browser_client):
    page, image = browser_client.page, browser_client.chart.locator("image").first
    browser_client.open("depth", view="Try a picture")
    initial_url = image.get_attribute("href")
    page.get_by_text("Use the camera").click()
    expect(page.locator("video")).to_have_js_property("readyState", 4)
    page.get_by_role("button", name="Take Photo").click()
    expect(image).not_to_have_attribute("href", initial_url)
    browser_client.assert_no_page_errors()


def test_compressed_download_can_be_uploaded_and_decompressed(browser_client):
    browser_client.open("compression", view="Your files")
    content = download_file(browser_client, "Download the file").path().read_bytes()
    browser_client.open("compression", view="Your files", do="open a compressed file")
    browser_client.upload_file("images", content)
    expect(browser_client.explanation).to_contain_text(f"7,840 pixels in {len(content):,} bytes")


@pytest.mark.release
def test_download_is_disabled_until_an_upload_has_been_compressed(browser_client):
    page, pending_routes = browser_client.page, []
    browser_client.open("compression", view="Your files")
    page.route("**/upload_file/**", lambda route: pending_routes.append(route))
    with page.expect_request("**/upload_file/**"):
        page.locator("input[type=file]").set_input_files(list_example_paths("digit")["0-03"])
    expect(page.get_by_test_id("stDownloadButton").first).to_have_css("pointer-events", "none")
    pending_routes[0].continue_()
    content = download_file(browser_client, "Download the file").path().read_bytes()
    assert len(zoo.load("codec-mnist").decompress(content)) == 1


def test_chart_downloads_in_every_format(browser_client):
    browser_client.open("depth", view="In training", twins="32 layers, 1 epoch")
    browser_client.assert_no_page_errors()
    paths = {}
    for extension in ("svg", "png", "gif", "csv"):
        download = download_file(browser_client, extension.upper())
        assert download.suggested_filename == f"in-training.{extension}"
        paths[extension] = download.path()
    assert "Root mean square" in ElementTree.parse(paths["svg"]).getroot().itertext()
    png = Image.open(paths["png"])
    assert png.width == 2400 and len(png.getcolors(10**6)) > 100
    chart_frames = [  # without their captions
        np.asarray(frame.convert("L"), int)[:-40]
        for frame in ImageSequence.Iterator(Image.open(paths["gif"]))
    ]
    assert len(chart_frames) == 11
    assert (np.abs(chart_frames[0] - chart_frames[-1]) > 60).sum() > 200
    assert {"table", "weight_gradient", "cosine"} <= set(pd.read_csv(paths["csv"]))
    browser_client.assert_no_page_errors()
