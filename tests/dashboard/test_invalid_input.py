"""Extreme control values and invalid uploads."""

import io

import pytest
from PIL import Image
from playwright.sync_api import expect

from dashboard.routes import PAGES
from tests.support.app import rerun_app, run_app
from tests.support.controls import find_controls
from tests.support.selectors import ERRORS, EXPLANATION

VIEW_IDS = [(page.path, view.id) for page in PAGES for view in page.views if view.has_controls]
EXTREME_TEXTS = ("", "word " * 3000, "12345", "\u202e\ufffd<b>$\\ {{ 🙂")
UPLOAD_VIEWS = [
    ("collapse", {"view": "Live lab", "data": "CSV file"}),
    ("landscape", {"view": "A classifier"}),
    ("pixelcnn", {"view": "Completions", "start": "my upload"}),
    ("choose", {"input": "my upload"}),
    ("detect", {"input": "my upload"}),
    ("compression", {"view": "Your files"}),
    ("compression", {"view": "Your files", "do": "open a compressed file"}),
    ("translation", {"view": "A file"}),
    ("depth", {"view": "Try a picture"}),
]


def encode_blank_png(mode, image_size):
    Image.new(mode, (image_size, image_size)).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


@pytest.fixture(scope="module")
def invalid_files():
    return {
        "empty.png": b"",
        "truncated.png": encode_blank_png("RGB", 300)[:-60],
        "archive.zip": b"PK\x03\x04\x00\x00\xff" * 99,
        "too-many-pixels.png": encode_blank_png("1", 12_000),
    }


def assert_no_exception(client, description):
    client.wait_until_idle()
    expect(client.page.locator(f"{EXPLANATION}, {ERRORS}").first).to_be_visible()
    assert client.page.get_by_test_id("stException").count() == 0, description


@pytest.mark.release
@pytest.mark.parametrize(("path", "view_id"), VIEW_IDS)
def test_extreme_control_values_raise_no_exception(browser_client, path, view_id):
    browser_client.open(path, view=view_id)
    for control in find_controls(browser_client.page):
        if not control.element.count():
            continue
        action, values = {
            "slider": (control.element.press, ("Home", "End")),
            "selectbox": (control.select_index, (-1, 0)),
            "text_input": (control.enter_text, (*EXTREME_TEXTS, "Le")),
            "text_area": (control.enter_text, (*EXTREME_TEXTS, "One.\nTwo.\nThree.")),
        }.get(control.kind, (control.change_value, (0, 1)))
        for value in values:
            action(value)
            assert_no_exception(browser_client, (control.label, value))


@pytest.mark.parametrize(
    ("path", "query_parameters"), UPLOAD_VIEWS, ids=[path for path, _ in UPLOAD_VIEWS]
)
def test_invalid_upload_shows_an_error_message(path, query_parameters, invalid_files):
    app = run_app(path, **query_parameters)
    for name, content in invalid_files.items():
        uploader = app.file_uploader[0]
        file = name, content, "application/octet-stream"
        uploader.set_value([file] if uploader.accept_multiple_files else file)
        assert rerun_app(app).error, name


def test_oversized_file_is_not_sent_and_text_file_is_not_an_image(browser_client, tmp_path):
    page = browser_client.page
    (tmp_path / "large.png").write_bytes(bytes(53_000_000))
    browser_client.open("depth", view="Try a picture")
    page.locator("input[type=file]").set_input_files(tmp_path / "large.png")
    expect(page.get_by_test_id("stFileUploader")).to_contain_text("MB or smaller")
    assert not [url for url in browser_client.request_urls if "upload_file" in url]
    browser_client.upload_file("notes.png", b"words")
    expect(page.get_by_role("alert").first).to_contain_text("notes.png is not an image")


def test_upload_is_not_visible_to_another_session(browser_client, browser_context):
    browser_client.open("translation", view="A file")
    browser_client.upload_file("private.txt", b"One.\nTwo.\n")
    expect(browser_client.explanation).to_contain_text("Your file has 2 lines")
    with browser_context.new_page() as other_page:
        other_page.goto(browser_client.page.url)
        expect(other_page.locator(EXPLANATION)).to_contain_text("This example has 7 lines")
