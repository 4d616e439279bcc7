"""The property that a view's state is all in its URL, on seeded random walks in one browser tab."""

import random
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from dashboard.routes import PAGES, PAGES_BY_PATH
from tests.support.browser import BrowserClient
from tests.support.controls import wait_until_idle
from tests.support.random_walk import TIMED_VIEW_IDS, perform_random_action, take_snapshot

IDLE_RETRY_COUNT = 10
LONG_WALKS = [
    pytest.param(page.menu_path or page.path, seed, 25, marks=pytest.mark.release)
    for seed, page in enumerate(PAGES)
]


def get_view(url):
    parts = urlsplit(url)
    page = PAGES_BY_PATH[parts.path.strip("/") or "home"]
    view_ids = parse_qs(parts.query).get("view", [])
    return next((view for view in page.views if view.id in view_ids), page.default_view)


def take_reproducible_snapshot(page):
    wait_until_idle(page)
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)
    view, snapshot = get_view(page.url), take_snapshot(page)
    if view.is_live or view.id in TIMED_VIEW_IDS:
        del snapshot["chart"], snapshot["explanation"]
    return snapshot


def assert_fresh_load_matches(page, fresh_page, actions):
    take_reproducible_snapshot(page)
    fresh_page.goto(page.url)
    for _ in range(IDLE_RETRY_COUNT):  # a slow computer can look idle before a chart has loaded
        actual, expected = map(take_reproducible_snapshot, (page, fresh_page))
        if actual == expected:
            break
    assert page.get_by_test_id("stException").count() == 0, actions
    assert actual["title"] and actual == expected, (actions, page.url)


@pytest.mark.parametrize(("path", "seed", "step_count"), [("collapse", 0, 5), *LONG_WALKS])
def test_url_opened_afresh_shows_the_same_data(
    browser_client, browser_context, path, seed, step_count
):
    rng, actions = random.Random(seed), []
    browser_client.open(path)
    browser_client.wait_until_idle()
    with browser_context.new_page() as fresh_page:
        fresh_client = BrowserClient(fresh_page, browser_client.base_url)
        for _ in range(step_count):
            actions.append(perform_random_action(browser_client.page, rng))
            assert_fresh_load_matches(browser_client.page, fresh_page, actions)
            print(actions[-1], browser_client.page.url)  # pytest shows the walk if it fails
    assert browser_client.script_errors == fresh_client.script_errors == []
