"""The diagram component: alone in a blank page, and in the dashboard."""

import json
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from dashboard.components import diagram
from dashboard.routes import PAGES, PAGES_BY_PATH
from dashboard.view import DIAGRAM_VIEW_ID
from tests.support.app import run_app
from tests.support.random_walk import open_from_menu
from tests.support.selectors import DIAGRAM

MENU_PATHS = [page.menu_path for page in PAGES if page.menu_path]
EDGE_CASES = [
    ("resnet", {"depth": 20, "block": 4}),  # its shortcut has channels of zeros
    ("seq2seq", {"text": "Go"}),
    ("seq2seq", {"text": "<b>She</b> said that he is here."}),
    ("energy", {"loss": "energy", "x": -1.0}),
]
MOUNT_SCRIPT = """async ([source, scene, options]) => {
    const module = await import(`data:text/javascript,${encodeURIComponent(source)}`);
    const data = {scene: JSON.parse(scene)};
    module.default({data, parentElement: document.body, isStandalone: true, ...options});
}"""
# Visits every step with every button pressed, and both ends of every slider.
FIND_DEFECTS_SCRIPT = """() => {
    const select = selector => [...document.querySelectorAll(selector)];
    const step = detail =>
        !dispatchEvent(new CustomEvent("diagram-step", {detail, cancelable: true}));
    const defects = [];
    const checkState = () => {
        const {innerHTML, viewBox: {baseVal: canvas}} = document.querySelector(".scene");
        const markup = innerHTML.replace(/"data:.*?"/g, "");
        defects.push(...markup.match(/.{0,40}\\b(nan|undefined|null)\\b|<b>/gi) ?? []);
        for (const node of select(".layer > *")) {
            const {x, y, width, height} = node.getBBox();
            const overflow = Math.max(-x, -y, x + width - canvas.width, y + height - canvas.height);
            if (overflow > 8) defects.push(`Outside the canvas: ${node.outerHTML.slice(0, 250)}`);
        }
    };
    for (const button of [null, ...select(".control button")]) {
        button?.click();
        const captions = new Set();
        while (step(-1));
        do captions.add(document.querySelector("figcaption").textContent); while (step(1));
        if (captions.size < 4 || captions.has("")) defects.push(`Captions: ${[...captions]}`);
        checkState();
    }
    for (const slider of select("input")) {
        for (const value of [0, slider.max]) {
            Object.assign(slider, {value}).dispatchEvent(new Event("input"));
            checkState();
        }
    }
    return defects;
}"""


@pytest.fixture
def mount_diagram(browser_context, monkeypatch):
    """`mount_diagram(path, query)` draws that view's scene in a page that has no server."""
    scenes, script_errors, serialize_scene = [], [], diagram.serialize_scene
    monkeypatch.setattr(diagram, "serialize_scene", scenes.append)

    def mount(path, query, **options):
        assert not run_app(path, **query).error
        scene = json.dumps(serialize_scene(scenes.pop()), allow_nan=False)
        source = diagram.MODULE_PATH.read_text(encoding="utf-8")
        page.evaluate(MOUNT_SCRIPT, [source, scene, options])
        return page

    with browser_context.new_page() as page:
        page.on("pageerror", script_errors.append)
        yield mount
    assert script_errors == []


def read_tooltip(page, target):
    target.hover(force=True)
    return page.get_by_role("tooltip").inner_text().replace("−", "-")


def test_each_topic_opens_on_its_diagram():
    assert len(MENU_PATHS) == 6
    assert {PAGES_BY_PATH[path].default_view.id for path in MENU_PATHS} == {DIAGRAM_VIEW_ID}


@pytest.mark.parametrize(("path", "query"), [*((path, {}) for path in MENU_PATHS), *EDGE_CASES])
def test_every_state_is_drawn_inside_the_canvas(mount_diagram, path, query):
    assert mount_diagram(path, query).evaluate(FIND_DEFECTS_SCRIPT) == []


def test_hover_follows_one_position_through_the_block(mount_diagram):
    page = mount_diagram("resnet", {"depth": 20})
    input_map = page.locator(".layer").nth(1).locator(".hoverable > image")
    values = dict(re.findall(r"(.+) = (.+)", read_tooltip(page, input_map)))
    x, branch, total = (float(values[name]) for name in ("x", "F(x)", "x + F(x)"))
    assert x > 0 and total == pytest.approx(x + branch, abs=0.02)
    page.get_by_role("button", name="Cut").click()
    assert f"0 + F(x) = {values['F(x)']}" in read_tooltip(page, input_map)
    for _ in range(4):
        page.keyboard.press("ArrowLeft")
    assert "F(x)" not in read_tooltip(page, input_map)


def test_click_and_play_move_the_mask(mount_diagram):
    page = mount_diagram("autoregressive", {}, frame="3-pixel0")
    pixel = page.locator(".control output")
    expect(pixel).to_have_text("row 0, column 0")
    image = page.locator(".clickable")
    size = image.bounding_box()["width"]
    image.click(position={"x": 22.5 / 28 * size, "y": 27.5 / 28 * size})
    expect(pixel).to_have_text("row 27, column 22")
    page.get_by_role("button", name="Play").click()
    expect(pixel).to_have_text("row 27, column 27")
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_state_survives_a_new_input_and_a_reload_until_reset(browser_client):
    page = browser_client.page
    browser_client.open("depth")
    open_from_menu(page, "depth")
    figure = page.locator(DIAGRAM)
    figure.get_by_role("button", name="Cut").click()
    figure.get_by_label("Previous step").click()
    page.locator("input[aria-label=Block]").press("ArrowRight")
    expect(page).to_have_url(re.compile(r"/resnet\?block=4&frame=shortcut1-3$"))
    page.reload()
    expect(figure).to_contain_text("block 4 of 27")
    expect(figure.locator("figcaption")).to_contain_text("Without the shortcut")

    with page.expect_download() as download:
        page.get_by_role("button", name="PNG").click()
    assert Image.open(download.value.path()).size == (2400, 1248)

    page.get_by_role("button", name="Reset this view").click()
    expect(figure.locator("figcaption")).to_contain_text("The residual block keeps x")
    expect(page).to_have_url(re.compile(r"/resnet\??$"))
    browser_client.assert_no_page_errors()
