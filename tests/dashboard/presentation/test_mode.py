"""Presentation mode, in a browser."""

import re
import sys
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from dashboard.presentation.deck import read_deck
from zoo.paths import DEFAULT_TALK_PATH, PROJECT_ROOT

CUSTOM_TALK = """
## First <b>one</b> **here**
/landscape?x=-0.5&model=ebm-regression-hinge+(yours)
Say <img src=x> this.
## Second
/landscape
## Third
/choose
"""
MEASURE_OVERFLOW = (
    "main => main.scrollHeight - main.clientHeight + main.scrollWidth - main.clientWidth"
)


def find_slide_url(path, view_id):
    """Return the URL of the default talk's first slide of `view_id`, the first view at `path`."""
    return next(
        slide.build_url(number)
        for number, slide in enumerate(read_deck(DEFAULT_TALK_PATH), 1)
        if slide.page_path == path and slide.query_params.get("view", [view_id]) == [view_id]
    )


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


@pytest.mark.parametrize(
    ("width", "height"), [(1280, 720), pytest.param(1920, 1080, marks=pytest.mark.release)]
)
def test_keys_step_through_the_default_talk_and_no_slide_scrolls(browser_client, width, height):
    page = browser_client.page
    heading = page.get_by_role("heading", level=3)
    page.set_viewport_size({"width": width, "height": height})
    page.goto(f"{browser_client.base_url}/?present=1")
    for index, slide in enumerate(read_deck(DEFAULT_TALK_PATH)):
        expect(heading).to_have_text(slide.title)
        expect(page.locator(".stApp")).to_have_attribute("data-test-script-state", "notRunning")
        browser_client.assert_no_page_errors()
        expect(browser_client.explanation).to_have_count(0)
        assert page.get_by_test_id("stMain").evaluate(MEASURE_OVERFLOW) == 0, slide.title
        page.keyboard.press(("Shift+PageDown", "Shift+ArrowRight")[index % 2])
    expect(heading).to_have_text(slide.title)


def test_lab_slide_keeps_its_view_when_training_ends(browser_client):
    page = browser_client.page
    page.goto(browser_client.base_url + "/" + find_slide_url("landscape", "Inference"))
    expect(browser_client.chart).to_be_visible()
    browser_client.wait_until_idle()
    page.keyboard.press("PageDown")
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_visible()
    expect(page).to_have_url(re.compile(r"view=Live\+lab"))


def test_custom_talk_sets_controls_resets_and_shows_notes(
    launch_dashboard, tmp_path, small_zoo_directory
):
    (tmp_path / "talk.md").write_text(CUSTOM_TALK)
    options = "--talk", tmp_path / "talk.md", "--zoo", small_zoo_directory, "--port"
    command = [sys.executable, "-m", "zoo", "dashboard", *options]
    with launch_dashboard(command, PROJECT_ROOT) as client:
        page = client.page
        page.goto(client.base_url)
        page.goto(page.get_by_role("link", name="Start the talk").evaluate("link => link.href"))
        slider = page.locator("input[aria-label='Input x']")
        expect(page.get_by_role("heading", level=3)).to_have_text("First <b>one</b> **here**")
        expect(slider).to_have_value("-0.5")
        expect(page.get_by_role("combobox")).to_have_value("ebm-regression-hinge (yours)")
        with page.expect_popup() as popup:
            click_button(page, "Notes")
        expect(popup.value.locator("body")).to_contain_text("Say <img src=x> this.Next: Second")
        page.reload()
        slider.press("End")
        expect(page).to_have_url(re.compile("x=1"))
        click_button(page, "Reset")
        client.wait_until_idle()
        expect(slider).to_have_value("-0.5")
        slider.press("ArrowRight")  # changes the slide, although the slider has the focus
        client.wait_until_idle()
        expect(slider).to_have_value("0.6")
        popup.value.keyboard.press("PageDown")
        expect(popup.value.locator("h2")).to_contain_text("Third")
        placeholder = page.get_by_text("Showing an example")
        client.draw_stroke((0.5, 0.2), (0.5, 0.8))
        expect(placeholder).to_have_count(0)
        click_button(page, "Reset")
        client.wait_until_idle()
        expect(placeholder).to_be_visible()
        click_button(page, "Leave")
        expect(page).to_have_url(re.compile(r"/choose\??$"))
        expect(client.explanation).to_be_visible()
        popup.value.close()


@pytest.mark.release
def test_reset_rewinds_a_replay_and_tab_gives_the_arrow_keys_to_a_control(browser_client):
    page = browser_client.page
    page.goto(browser_client.base_url + "/" + find_slide_url("jepa", "The cloud"))
    position = page.get_by_label("Replay position")
    expect(position).to_have_attribute("max", re.compile(r"\d+"))
    initial_frame = position.input_value()
    position.fill("3")
    click_button(page, "Reset")
    expect(position).to_have_value(initial_frame)

    page.goto(browser_client.base_url + "/" + find_slide_url("depth", "The paradox"))
    first_pill = page.get_by_role("button", name="20", exact=True)
    first_pill.press("Shift+Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Space")
    expect(page).to_have_url(re.compile(r"layers[-\d]+=20&layers[-\d]+=56"))


@pytest.mark.release
def test_slide_shows_every_line_of_a_translation(browser_client):
    page = browser_client.page
    text = "I like apples.\nWhere is the station?\nMy brother works here.\nSee you tomorrow."
    query = urlencode({"present": "view", "text": text, "model": "seq2seq-transformer"})
    page.goto(f"{browser_client.base_url}/translation?{query}")
    browser_client.assert_no_page_errors()
    for selector in (".st-key-headline", "textarea", "[data-testid=stMain]"):
        assert page.locator(selector).evaluate(MEASURE_OVERFLOW) == 0, selector


def test_presenting_a_single_view_keeps_its_drawing(browser_client):
    browser_client.open("choose")
    browser_client.draw_stroke((0.56, 0.15), (0.46, 0.85))
    expect(browser_client.chart).to_contain_text("Predicted class: 1")
    click_button(browser_client.page, "Present this view")
    expect(browser_client.explanation).to_have_count(0)
    click_button(browser_client.page, "Leave")
    expect(browser_client.explanation).to_contain_text("Under class 1")
