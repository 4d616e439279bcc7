"""The layout of every view, in a browser at 1280 x 720."""

from playwright.sync_api import expect

from dashboard.routes import PAGES
from tests.support.selectors import CHART, DIAGRAM

MARK_PREVIOUS_CHART = "chart => chart.dataset.previousChart = true"


def assert_chart_fits_window(client, view):
    expect(client.page.get_by_role("heading", name=view.title)).to_be_visible()
    expect(client.page.locator("[data-previous-chart]")).to_have_count(0)
    client.assert_no_page_errors()
    marks = client.chart.locator(".role-mark :is(path, image, line), .reached image, canvas, img")
    expect(marks.first).to_be_attached()
    box = client.page.locator(f"{DIAGRAM}, {CHART}").first.bounding_box()  # with its toolbar
    assert box["height"] > 150 and box["y"] + box["height"] <= 720
    assert box["x"] + box["width"] <= 1280


def test_every_view_shows_its_chart_without_scrolling(browser_client, subtests):
    """Loading Streamlit's frontend takes longer than most views, so it is loaded once."""
    browser_client.open("flows", view="No way back")
    for page in PAGES:
        for view in page.views:
            browser_client.chart.evaluate(MARK_PREVIOUS_CHART)
            browser_client.navigate(page.menu_path or page.path, view=view.id)
            with subtests.test(f"{page.path}/{view.id}"):
                assert_chart_fits_window(browser_client, view)
