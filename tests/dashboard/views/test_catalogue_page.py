"""The gallery, and the demo on each model's card."""

import pytest
from playwright.sync_api import expect

import zoo
from dashboard.formatting import escape_markdown
from dashboard.views.catalogue.gallery import GRID_MODEL_NAMES, OTHER_TOPIC, get_topic
from tests.support.app import find_tiles, get_parameters, run_app

CARDS = {name: zoo.read_card(name) for name in zoo.list_models()}
SMALLEST_BY_TASK = {
    card.task: card.name for card in sorted(CARDS.values(), key=lambda card: -card.parameters)
}
MODEL_NAMES = [
    pytest.param(name, marks=() if name in SMALLEST_BY_TASK.values() else pytest.mark.release)
    for name in CARDS
]


def test_gallery_has_a_thumbnail_for_each_model_and_groups_the_grid():
    tiles = find_tiles(run_app("zoo"))
    assert tiles.keys() == CARDS.keys() - set(GRID_MODEL_NAMES) | {"Architecture by loss"}
    assert OTHER_TOPIC not in map(get_topic, CARDS.values())
    assert all("<img" in content or "→" in content for content in tiles.values())


def test_tile_opens_its_card_in_the_same_session_and_keeps_the_backend(browser_client):
    page = browser_client.page
    browser_client.open("zoo", task="energy", backend="TorchScript")
    page.evaluate("window.isSameDocument = true")
    page.get_by_role("link", name="Architecture by loss").click()
    expect(page.locator(".st-key-gallery a")).to_have_count(len(GRID_MODEL_NAMES))
    browser_client.wait_until_idle()
    page.get_by_role("link", name="ebm-free-form-log", exact=True).click()
    expect(page.get_by_text("by ebm-free-form-log on TorchScript")).to_be_visible()
    assert page.url.endswith("/zoo?view=One+model&model=ebm-free-form-log&backend=TorchScript")
    page.go_back()
    expect(page.get_by_role("textbox", name="Search")).to_have_value("ebm")
    assert page.evaluate("window.isSameDocument")


def test_search_matches_the_task():
    expected = {name for name, card in CARDS.items() if card.task == "translation"}
    assert find_tiles(run_app("zoo", search="Translation")).keys() == expected


def test_search_for_the_grid_lists_each_of_its_models():
    assert find_tiles(run_app("zoo", search="ebm")).keys() == set(GRID_MODEL_NAMES)


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_card_runs_its_own_model_and_has_controls(name):
    app = run_app("zoo", view="One model", model=name)
    assert not app.error and get_parameters(app).keys() > {"model"}
    [caption] = (node.value for node in app.caption if node.value.startswith("Computed just now"))
    assert escape_markdown(name) in caption or CARDS[name].task == "translation"
