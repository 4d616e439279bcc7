"""Operates the controls of a dashboard page in a browser, and detects when the page is idle."""

from typing import Literal, NamedTuple

from playwright.sync_api import Locator, Page

from .selectors import CONTROLS

type ControlKind = Literal[
    "slider", "multiselect", "toggle", "pills", "text_input", "text_area", "selectbox"
]

# Records, in milliseconds, the last user input, the first and the last chart mutation since, and
# the last change of script state.
TIMESTAMP_SCRIPT = """{
for (const type of ["keydown", "pointerup"])
    addEventListener(type, () => (window.lastInputTime = performance.now()), true);
const isInChart = ({target}) =>
    (target.closest ? target : target.parentElement)?.closest("svg.marks");
const addsChart = ({addedNodes}) =>
    [...addedNodes].some(node => node.matches?.("svg.marks, figure.diagram"));
new MutationObserver(mutations => {
    if (mutations.some(isInChart) || mutations.some(addsChart)) {
        if (!(window.lastRenderTime > window.lastInputTime))
            window.firstRenderTime = performance.now();
        window.lastRenderTime = performance.now();
    }
    if (mutations.some(mutation => mutation.attributeName === "data-test-script-state"))
        window.lastScriptStateTime = performance.now();
}).observe(document, {subtree: true, childList: true, attributes: true, characterData: true});
const {send} = WebSocket.prototype;
WebSocket.prototype.send = function (message) {
    window.isAwaitingServer = true;
    this.addEventListener("message", () => (window.isAwaitingServer = false), {once: true});
    send.call(this, message);
};
}"""
# Counts timer ticks, not time: a long task or a starved process must not look idle.
WAIT_UNTIL_IDLE_SCRIPT = """idleTickCount => new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("The page is not idle after 180 s.")), 180_000);
    let tickCount = 0, renderTime;
    const timer = setInterval(() => {
        const isBusy = window.isAwaitingServer || renderTime !== window.lastRenderTime ||
            document.querySelector(".stApp")?.dataset.testScriptState !== "notRunning" ||
            document.querySelector("[data-testid=stSkeleton]");
        renderTime = window.lastRenderTime;
        tickCount = isBusy ? 0 : tickCount + 1;
        if (tickCount === idleTickCount) resolve(clearInterval(timer));
    }, 20);
})"""
IDLE_TICK_COUNT = 8
CONTROL_SELECTORS: dict[ControlKind, str] = {
    "slider": "[data-testid=stSlider] input",
    "multiselect": "[data-testid=stMultiSelect] input",
    "toggle": "[data-testid=stCheckbox] input",
    "pills": "[data-testid=stButtonGroup] [role=toolbar]",
    "text_input": "[data-testid=stTextInput] input",
    "text_area": "[data-testid=stTextArea] textarea",
    "selectbox": "[data-testid=stSelectbox] input",  # last: a new option can remove other controls
}


def wait_until_idle(page: Page) -> None:
    """Wait until the script has finished and no chart has changed for `IDLE_TICK_COUNT` ticks."""
    page.evaluate(WAIT_UNTIL_IDLE_SCRIPT, IDLE_TICK_COUNT)


class Control(NamedTuple):
    kind: ControlKind
    label: str
    element: Locator

    def select_index(self, index: int) -> None:
        """Select the option at `index` in a selectbox or multiselect. The last option is -1."""
        self.element.click()
        options = self.element.page.get_by_role("option")
        options.first.wait_for()
        if index < 0:  # the list is virtualized: only visible options are in the DOM
            self.element.press("ArrowUp")
            self.element.press("End")
            self.element.press("Enter")
        else:
            options.nth(index % options.count()).click()
        self.element.blur()

    def enter_text(self, text: str) -> None:
        self.element.fill(text)
        self.element.press("Enter" if self.kind == "text_input" else "Control+Enter")

    def change_value(self, iteration: int) -> None:
        """Make a small change. Consecutive values of `iteration` give different control values."""
        match self.kind:
            case "slider":
                is_at_maximum = self.element.input_value() == self.element.get_attribute("max")
                self.element.press("ArrowLeft" if is_at_maximum else "ArrowRight")
            case "selectbox":
                self.select_index((iteration + 1) % 2)
            case "multiselect":
                self.select_index(1)
            case "toggle":
                self.element.press("Space")
            case "pills":
                self.element.get_by_role("button").last.click()
            case "text_input" | "text_area":
                text = self.element.input_value()
                self.enter_text(text.replace(" ", " very ", 1) if " " in text else f"{text}e")


def find_controls(page: Page) -> list[Control]:
    """List the controls that `page` has now. Operating one may remove others."""
    controls = []
    for kind, kind_selector in CONTROL_SELECTORS.items():
        selector = f"{CONTROLS} {kind_selector}"
        labels = page.locator(selector).evaluate_all("nodes => nodes.map(node => node.ariaLabel)")
        controls += [
            Control(kind, label, page.locator(f'{selector}[aria-label="{label}"]'))
            for label in labels
        ]
    return controls
