"""Clicks, drawings and replays on the likelihood pages."""

import re
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

import zoo
from dashboard.example_images import list_example_paths
from dashboard.view_state import SESSION_KEY
from tests.support.app import rerun_app, run_app


def make_arc(center_x, center_y, radius_x, radius_y, start_angle, end_angle):
    """Return points on an ellipse. Angles are in degrees, clockwise from the positive x axis."""
    angles = np.radians(np.linspace(start_angle, end_angle, 10))
    x, y = center_x + radius_x * np.cos(angles), center_y + radius_y * np.sin(angles)
    return list(zip(x, y, strict=True))


DIGIT_STROKES = {
    0: [make_arc(0.5, 0.5, 0.22, 0.35, -90, 270)],
    1: [[(0.56, 0.15), (0.46, 0.85)]],
    2: [[*make_arc(0.5, 0.35, 0.2, 0.18, 190, 400), (0.28, 0.82), (0.78, 0.8)]],
    3: [make_arc(0.45, 0.32, 0.2, 0.16, 210, 450) + make_arc(0.45, 0.66, 0.24, 0.18, 270, 510)],
    4: [[(0.35, 0.15), (0.25, 0.55), (0.75, 0.52)], [(0.66, 0.15), (0.6, 0.88)]],
    5: [[(0.72, 0.16), (0.38, 0.18), (0.33, 0.46), *make_arc(0.46, 0.64, 0.24, 0.2, 250, 510)]],
    6: [[(0.62, 0.12), (0.42, 0.33), *make_arc(0.5, 0.68, 0.2, 0.18, 190, -170)]],
    7: [[(0.1, 0.1), (0.35, 0.1), (0.2, 0.45)]],  # small and off-center, to test normalization
    8: [make_arc(0.52, 0.32, 0.17, 0.16, 90, 450), make_arc(0.48, 0.67, 0.2, 0.19, -90, 270)],
    9: [[*make_arc(0.5, 0.33, 0.18, 0.17, 0, -360), (0.58, 0.88)]],
}


def click_chart(client, x_fraction, y_fraction):
    box = client.chart.bounding_box()
    client.page.mouse.click(
        box["x"] + x_fraction * box["width"], box["y"] + y_fraction * box["height"]
    )


def test_drawn_digits_are_classified():
    app = run_app("choose")
    for digit, strokes in DIGIT_STROKES.items():
        app.session_state[SESSION_KEY].view.objects["drawing"] = strokes
        assert any(f"Under class **{digit}** its" in text.value for text in rerun_app(app).markdown)


def test_canvas_sends_every_stroke_and_can_be_cleared(browser_client):
    browser_client.open("choose")
    fallback_caption = browser_client.page.get_by_text("Showing an example until")
    expect(fallback_caption).to_be_visible()
    for stroke in DIGIT_STROKES[4]:
        browser_client.draw_stroke(*stroke)
    expect(browser_client.explanation).to_contain_text("Under class 4 its")
    expect(fallback_caption).to_have_count(0)
    browser_client.page.get_by_role("button", name="Clear").click()
    expect(fallback_caption).to_be_visible()
    browser_client.assert_no_page_errors()


def test_completion_starts_below_the_lowest_stroke(browser_client):
    browser_client.open("pixelcnn", view="Completions", start="my drawing")
    browser_client.draw_stroke(*make_arc(0.5, 0.5, 0.2, 0.3, 180, 360))
    expect(browser_client.explanation).to_contain_text("The top 14 rows")
    browser_client.assert_no_page_errors()


def test_replay_updates_the_conditional_distribution(browser_client):
    browser_client.open("pixelcnn", view="Pixel by pixel")
    bars = browser_client.chart.locator(".mark-rule.role-mark line")
    expect(bars.nth(30)).to_be_attached()
    browser_client.page.get_by_label("Replay position").fill("0")
    expect(bars).to_have_count(1)  # the corner pixel is black with probability 1
    browser_client.assert_no_page_errors()


def test_click_selects_the_target_pixel_of_the_receptive_field(browser_client):
    browser_client.open("pixelcnn", view="The blind spot")
    pixel_index = 28 * 20 + 3
    browser_client.chart.locator(".mark-rect.role-mark path").nth(pixel_index).click()
    expect(browser_client.explanation).to_contain_text(f"Of the {pixel_index} pixels before")
    expect(browser_client.page).to_have_url(re.compile("(?=.*row=20)(?=.*column=3)"))
    browser_client.assert_no_page_errors()


@pytest.mark.parametrize(("path", "view"), [("flows", "Exact density"), ("families", "")])
def test_click_moves_the_point(browser_client, path, view):
    browser_client.open(path, view=view)
    click_chart(browser_client, 0.3, 0.5)
    expect(browser_client.page).to_have_url(re.compile(r"(?=.*[?&]x=)(?=.*[?&]y=)"))
    browser_client.assert_no_page_errors()


def test_density_is_unnormalized_without_the_log_determinant(browser_client):
    browser_client.open("flows", view="Exact density")
    expect(browser_client.chart).to_contain_text(re.compile(r"integrates to (1\.00|0\.99)"))
    browser_client.page.get_by_text("Include the log-determinant").click()
    expect(browser_client.chart).to_contain_text(re.compile(r"alone integrates to (?!1\.0|0\.9)"))


def test_live_lab_fits_a_drawing_and_exports_the_flow(browser_client, tmp_path):
    page = browser_client.page
    browser_client.open("flows", view="Live lab")
    browser_client.draw_stroke((0.2, 0.2), (0.8, 0.2), (0.8, 0.8))
    expect(page.get_by_text("until you draw")).to_have_count(0)
    expect(browser_client.explanation).to_contain_text(re.compile(r"ended -?0\.[01]\d nats"))
    with page.expect_download(timeout=60_000) as download:
        page.get_by_role("button", name="Download as TorchScript").click()
    zipfile.ZipFile(download.value.path()).extractall(tmp_path)
    on_stroke, off_stroke = zoo.load("flow-lab", root=tmp_path).log_prob([[0, 2.04], [-2, -2]])
    assert on_stroke > off_stroke + 4
    browser_client.assert_no_page_errors()


def test_upload_is_marked_on_the_ood_histogram(browser_client):
    browser_client.open("detect", input="my upload")
    example_marker = re.findall(r"input image: [\d.]+", browser_client.chart.text_content())[0]
    browser_client.upload_file("horse.png", list_example_paths("photo")["horse"].read_bytes())
    expect(browser_client.chart).not_to_contain_text(example_marker)
    browser_client.assert_no_page_errors()
    browser_client.upload_file("a.png", b"text")
    expect(browser_client.page.get_by_role("alert")).to_contain_text("a.png is not an image")
