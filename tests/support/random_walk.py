"""Random user actions in a browser, and a snapshot of what a page displays."""

import random
from typing import Any

from playwright.sync_api import Locator, Page

from dashboard.routes import MENU

from .controls import find_controls

# Each run of these views measures its own timings.
TIMED_VIEW_IDS = ("One pass or many", "Coupling, MAF, IAF", "comparison")
TABS = ".st-key-top-bar [role=radiogroup][aria-label=View] [role=radio]"
CLICK_TARGETS = "[class*=st-key-clickable] .role-mark > :is(path, image), .st-key-gallery a"
LOCATE_CENTER_SCRIPT = """element => {
    element.scrollIntoView({block: "nearest"});
    const {x, y, width, height} = element.getBoundingClientRect();
    return [x + width / 2, y + height / 2];
}"""
DIAGRAM_BUTTONS = ".diagram button:not([name=play], [aria-disabled=true])"
REPLAY_SLIDER = "input[aria-label='Replay position']"
SNAPSHOT_SCRIPT = """() => {
    const select = selector => [...document.querySelectorAll(selector)];
    const describeMark = mark => [
        mark.ariaLabel,
        mark.textContent,
        mark.href?.baseVal,
        mark.getAttribute("fill"),
        ...["transform", "d"].map(
            name => mark.getAttribute(name)?.replace(/-?[\\d.e-]*\\d/g, Math.round)),
    ].join(" ");
    const player = document.querySelector(".st-key-player");
    const shadowHost = [...player?.querySelectorAll("*") ?? []].find(node => node.shadowRoot);
    return {
        title: select("h3, .st-key-headline, [data-testid=stAlert]").map(node => node.innerText),
        tabs: select(".st-key-top-bar [aria-checked=true]").map(node => node.innerText),
        controls: select(".st-key-controls :is(input, textarea)").map(
            node => [node.ariaLabel, node.value, node.checked]),
        pills: select(".st-key-controls [aria-pressed=true]").map(node => node.innerText),
        replay: shadowHost?.shadowRoot.querySelector("output").textContent,
        diagram: select(".diagram :is(figcaption, output, [aria-pressed=true], .reached > *)").map(
            node => node.outerHTML),
        explanation: select(".st-key-explanation").map(node => node.innerText),
        chart: select("svg.marks :is(.role-mark, .role-axis-label) > *").map(describeMark).sort(),
    };
}"""


def take_snapshot(page: Page) -> dict[str, Any]:
    """Return the texts, control values, replay position and chart marks that `page` displays."""
    snapshot: dict[str, Any] = page.evaluate(SNAPSHOT_SCRIPT)
    return snapshot


def open_from_menu(page: Page, path: str) -> None:
    """Click the menu's entry for the page at `path`."""
    [(section, title)] = (
        (section, entry.title)
        for section, entries in MENU.items()
        for entry in entries
        if entry.path == path
    )
    if section:
        page.get_by_test_id("stTopNavSection").filter(has_text=section).last.click()
    links = page.locator("[data-testid=stTopNavLink], [data-testid=stTopNavDropdownLink]")
    links.filter(has=page.get_by_text(title, exact=True), visible=True).last.click()


def _choose_element(elements: Locator, rng: random.Random) -> Locator:
    return elements.nth(rng.randrange(elements.count()))


def perform_random_action(page: Page, rng: random.Random) -> str:
    """Perform one action that is possible on `page`, and return its description."""
    # The camera toggle is not in the URL, so that no link can start the camera.
    controls = [control for control in find_controls(page) if control.label != "Use the camera"]
    tabs, targets, replay = map(page.locator, (TABS, CLICK_TARGETS, REPLAY_SLIDER))
    diagram_buttons = page.locator(DIAGRAM_BUTTONS)
    weights = {
        "menu": 2,
        "tab": 3 * bool(tabs.count()),
        "control": 5 * bool(controls),
        "click": 5 * bool(targets.count()),
        "scrub": 2 * replay.count(),
        "diagram": 5 * bool(diagram_buttons.count()),
        "back": 2 * page.evaluate("navigation.canGoBack"),
        "forward": 4 * page.evaluate("navigation.canGoForward"),
    }
    [action] = rng.choices(list(weights), list(weights.values()))
    match action:
        case "menu":
            path = rng.choice([entry.path for entries in MENU.values() for entry in entries])
            open_from_menu(page, path)
            return f"menu {path}"
        case "tab":
            _choose_element(tabs, rng).click()
        case "control":
            control = rng.choice(controls)
            control.change_value(rng.randrange(2))
            return f"control {control.label}"
        case "click":
            page.mouse.click(*_choose_element(targets, rng).evaluate(LOCATE_CENTER_SCRIPT))
        case "diagram":
            _choose_element(diagram_buttons, rng).click()
        case "scrub":
            replay.fill(str(rng.randint(0, int(replay.get_attribute("max") or 0))))
        case "back" | "forward":
            page.evaluate(f"history.{action}()")
    return action
