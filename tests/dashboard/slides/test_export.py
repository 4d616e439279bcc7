"""Exported talks and views, opened in Chromium from a file with the network off."""

import re
import subprocess
import sys
from contextlib import contextmanager

import pypdfium2
import pytest
from playwright.sync_api import expect

from dashboard.presentation.deck import read_deck
from dashboard.routes import PAGES
from tests.support.browser import VIEWPORT, find_chromium_executable
from zoo.cli import main
from zoo.paths import DEFAULT_TALK_PATH

MARKUP = "</script><img src=x> **bold** $title"
TALK = f"""
## First {MARKUP}
/translation?view=Length
Say {MARKUP}
slowly.
## Replay
/flows?view=Layer+by+layer&frame=2
## Diagram
/resnet?frame=0
## Lab
/collapse?view=Live+lab
"""
MEASURE_OVERFLOW = """() => [...document.querySelectorAll("html, .stage > *")].map(
    node => node.scrollHeight - node.clientHeight + node.scrollWidth - node.clientWidth)"""


def export_talk(directory, file_name, *options, talk=TALK):
    (directory / "talk.md").write_text(talk, encoding="utf-8")
    path = directory / file_name
    assert main(["slides", str(directory / "talk.md"), "-o", str(path), *options]) == 0
    return path


def wait_until_drawn(page):
    page.wait_for_selector("section[aria-busy=false]")


@contextmanager
def open_offline(browser, path, fragment="", **context_options):
    """Yield a page that shows `path`. On exit, assert that it had no error and made no request."""
    problems = []
    with browser.new_context(offline=True, **{"viewport": VIEWPORT} | context_options) as context:
        page = context.new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda message: message.type == "error" and problems.append(message))
        page.on("request", lambda request: problems.extend(re.findall("^http.*", request.url)))
        page.goto(path.as_uri() + fragment)
        wait_until_drawn(page)
        yield page
    assert problems == []


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def read_chart(page):
    wait_until_drawn(page)
    return page.locator("svg.marks .role-mark > *").evaluate_all(
        "marks => marks.map(mark => mark.outerHTML)"
    )


@pytest.fixture(scope="module")
def talk_path(tmp_path_factory):
    return export_talk(tmp_path_factory.mktemp("slides"), "talk.html", "--variants", "3")


def test_keys_history_and_notes_follow_the_slides(browser, talk_path):
    with open_offline(browser, talk_path) as page:
        heading = page.get_by_role("heading")
        expect(heading).to_have_text(f"First {MARKUP}")
        assert page.title() == f"First {MARKUP}"
        with page.expect_popup() as popup:
            click_button(page, "Notes")
        expect(popup.value.locator("body")).to_contain_text(f"Say {MARKUP} slowly.Next: Replay")
        popup.value.keyboard.press("PageDown")
        expect(heading).to_have_text("Replay")
        page.reload()
        expect(heading).to_have_text("Replay")
        click_button(page, "Next slide")
        expect(popup.value.locator("h2")).to_have_text("3 / 4  Diagram")
        page.go_back()
        expect(heading).to_have_text("Replay")
        page.keyboard.press("ArrowLeft")
        expect(heading).to_contain_text("First")


def test_control_selects_a_precomputed_result_and_reset_restores_the_first(browser, talk_path):
    with open_offline(browser, talk_path) as page:
        initial_chart = read_chart(page)
        page.get_by_label("Test set").select_option(index=1)
        assert read_chart(page) != initial_chart
        click_button(page, "Reset")
        assert read_chart(page) == initial_chart
        page.locator("svg.marks .mark-symbol.role-mark path").first.hover(force=True)
        expect(page.locator("#vg-tooltip-element")).to_contain_text("LSTM, forward")
        click_button(page, "Explain")
        expect(page.get_by_text("Recorded by")).to_be_visible()


def test_replay_starts_at_the_frame_of_its_link_and_plays_to_the_end(browser, talk_path):
    with open_offline(browser, talk_path, "#2") as page:
        position, initial_chart = page.get_by_label("Replay position"), read_chart(page)
        expect(position).to_have_value("2")
        last_frame = position.get_attribute("max")
        position.fill(str(int(last_frame) - 2))
        click_button(page, "Play")
        expect(position).to_have_value(last_frame)
        assert read_chart(page) != initial_chart


def test_keys_step_through_a_diagram_before_they_change_the_slide(browser, talk_path):
    with open_offline(browser, talk_path, "#3") as page:
        diagram = page.locator(".st-key-diagram")
        first_step = diagram.screenshot()
        page.keyboard.press("ArrowRight")
        assert diagram.screenshot() != first_step
        expect(page.get_by_role("heading")).to_have_text("Diagram")
        page.keyboard.press("Shift+ArrowLeft")
        expect(page.get_by_role("heading")).to_have_text("Replay")


def test_lab_is_a_recorded_run(browser, talk_path):
    with open_offline(browser, talk_path, "#4") as page:
        chart, position = page.locator("svg.marks"), page.get_by_label("Replay position")
        position.fill("0")
        expect(chart).to_contain_text("Untrained")
        position.press("End")
        expect(chart).to_contain_text("Step 500: collapsed")
        expect(page.locator(".st-key-player output")).to_have_text("Recorded run, step 500")


def test_handout_has_one_page_per_slide_with_its_chart_and_notes(browser, tmp_path):
    talk = TALK.partition("## Lab")[0]
    path = export_talk(tmp_path, "talk.pdf", "--browser", find_chromium_executable(), talk=talk)
    with pypdfium2.PdfDocument(path) as document:
        first, replay, diagram = (page.get_textpage().get_text_range() for page in document)
    assert "Source length in words" in first and "slowly." in first
    assert "After the layers so far" in replay and "Computed at export" in replay
    assert "F(x)" in diagram


@pytest.mark.release
def test_downloaded_view_has_the_drawing_and_works_in_a_frame(browser, browser_client, tmp_path):
    browser_client.open("choose")
    browser_client.draw_stroke((0.56, 0.15), (0.46, 0.85))
    expect(browser_client.chart).to_contain_text("Predicted class: 1")
    with browser_client.page.expect_download() as download:
        click_button(browser_client.page, "HTML")
    download.value.save_as(tmp_path / "view.html")
    course_path = tmp_path / "course.html"
    course_path.write_text(
        '<section aria-busy="false">Course</section>'
        '<iframe src="view.html" sandbox="allow-scripts" width="1000" height="640"></iframe>'
    )
    with open_offline(browser, course_path) as page:
        frame = page.frame_locator("iframe")
        expect(frame.locator("svg.marks")).to_contain_text("Predicted class: 1")
        expect(frame.locator(".st-key-explanation")).to_contain_text("Under class 1")
        frame.get_by_label("Input image").select_option("MNIST")
        expect(frame.locator("svg.marks")).to_contain_text("Predicted class: 2")


@pytest.mark.release
def test_default_talk_fits_both_sizes(browser, tmp_path):
    path = tmp_path / "talk.html"
    subprocess.run([sys.executable, "-m", "zoo", "slides"], cwd=tmp_path, check=True)
    for width, height in ((1280, 720), (1920, 1080)):
        with open_offline(browser, path, viewport={"width": width, "height": height}) as page:
            for slide in read_deck(DEFAULT_TALK_PATH):
                wait_until_drawn(page)
                expect(page.get_by_role("heading")).to_have_text(slide.title)
                assert not any(page.evaluate(MEASURE_OVERFLOW)), slide.title
                page.keyboard.press("Shift+PageDown")


@pytest.mark.release
def test_every_view_is_exported_with_its_content(browser, tmp_path):
    links = [f"/{page.path}?view={view.id}" for page in PAGES for view in page.views]
    talk = "".join(f"## {link}\n{link.replace(' ', '+')}\n" for link in links)
    path = export_talk(tmp_path, "talk.html", "--variants", "1", talk=talk)
    with open_offline(browser, path) as page:
        for link in links:
            wait_until_drawn(page)
            expect(page.get_by_role("heading")).to_have_text(link)
            assert page.locator(".st-key-chart-area :is(svg, table, img)").count(), link
            if "All models" in link:
                expect(page.locator(".st-key-gallery nav").first).to_have_css("display", "flex")
            assert "$" not in page.locator(".st-key-explanation").text_content(), link
            page.keyboard.press("Shift+PageDown")
