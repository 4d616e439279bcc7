"""Runs a slide's view for several values of its controls, and records each result as a variant."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Block

from zoo import InputError

from ..live_training import LIVE_CHART_KEY
from ..presentation.deck import Slide
from ..presentation.preflight import create_app, load_pages
from ..view_state import (
    FRAME_PARAMETER,
    SESSION_KEY,
    VIEW_PARAMETER,
    Parameter,
    Query,
    Session,
    ViewState,
)
from . import elements
from .control_values import convert_control, is_sampled, list_alternatives
from .elements import Node, ResourcePool

CANVAS_COMPONENT = "canvas"
NOMINAL_VARIANT_BYTES = 200_000  # compressed; a larger variant counts as several
VIEW_STYLE_PREFIX = "<style>.st-key-chart-area"  # other styles belong to the dashboard's layout
LIVE_WORDING = re.compile(r"\b([Cc]omputed|[Tt]rained) (?:just now|now|here)\b")
CANVAS_NOTE = "Drawing needs the live dashboard."
CLICK_NOTE = "Clicks on the chart need the live dashboard."
LAB_NOTE = "Each choice of the controls is a separate recorded run, from the initial weights."


@dataclass(frozen=True)
class Variant:
    """One run of a view.

    Attributes:
        query: The URL texts of its controls.
        parameters: The controls that it rendered.
        user_inputs: The types of its widgets that take a drawing or a file.
        has_error: Whether it displayed an error or a prompt instead of a result.
        content: What the browser displays.
    """

    query: Query
    parameters: Mapping[str, Parameter]
    user_inputs: frozenset[str]
    has_error: bool
    content: Node


def _find_block(app: AppTest, key: str) -> Block | None:
    return next((node for node in app.main if isinstance(node, Block) and node.key == key), None)


def _is_component(element: Any, name: str) -> bool:
    return element.type == "bidi_component" and element.proto.component_name == name


class SlideRecorder:
    """Records the variants of one slide.

    Args:
        slide: The view, and the control values of its first variant.
        objects: The drawings and uploads of the view, by key.
    """

    def __init__(self, slide: Slide, objects: Mapping[str, object]) -> None:
        self.slide, self.objects = slide, objects
        self.frame = slide.query_params.get(FRAME_PARAMETER, [""])[-1]
        self.pool = ResourcePool()
        self.page = load_pages()[slide.page_path]
        self.app = create_app(slide)
        view_id = slide.query_params.get(VIEW_PARAMETER, [self.page.default_view.id])[-1]
        self.view = next(view for view in self.page.views if view.id == view_id)

    def record_variant(self, query: Query) -> Variant:
        """Run the view in a new session, with the URL parameters `query`."""
        app, state = self.app, ViewState(objects=dict(self.objects))
        views = {("", self.page.path, self.view.id): state}
        app.session_state[SESSION_KEY] = Session(views=views)
        app.query_params = dict(query)
        app.run()
        chart_area, controls = _find_block(app, "chart-area"), _find_block(app, "controls")
        if app.exception or chart_area is None:
            messages = " ".join(exception.value for exception in app.exception)
            raise InputError(f"/{self.slide.page_path} failed with {query}: {messages}")

        nodes = elements.convert_children(chart_area, self.pool)
        replay = self._record_lab(state) or self._read_replay(chart_area)
        styles = [html.proto.body for html in app.get("html")]
        control_nodes = list(self._convert_controls(controls, state)) if controls else []
        if control_nodes and any(
            chart.proto.selection_mode for chart in chart_area.get("vega_lite_chart")
        ):
            control_nodes.append(elements.create_text_node("caption", CLICK_NOTE))
        content = {
            "chart": nodes,
            "replay": replay,
            "style": "".join(style for style in styles if style.startswith(VIEW_STYLE_PREFIX)),
            "controls": control_nodes,
            "explanation": list(self._convert_explanation()),
        }
        user_inputs = frozenset(
            element.type
            for element in controls or ()
            if element.type == "file_uploader" or _is_component(element, CANVAS_COMPONENT)
        )
        has_error = _find_block(app, "explanation") is None
        return Variant(query, state.parameters, user_inputs, has_error, content)

    def _read_replay(self, chart_area: Block) -> Node | None:
        for element in chart_area:
            if _is_component(element, elements.PLAYER_COMPONENT):
                data = json.loads(element.proto.json)
                frames = {str(frame): frame for frame in range(len(data["captions"]))}
                initial_frame = frames.get(self.frame, data["initialFrame"])
                return {"captions": data["captions"], "initialFrame": initial_frame}
        return None

    def _record_lab(self, state: ViewState) -> Node | None:
        """Train the view's lab to the end, and return a replay with the tables of each frame."""
        if LIVE_CHART_KEY not in state.objects:
            return None
        lab, get_tables = state.objects[LIVE_CHART_KEY]
        # The chart has the tables of the first frame, and the lab has advanced to the second.
        frames: list[dict[str, int]] = [{}]
        steps = [0.0]
        while True:
            frames.append(self.pool.add_tables(get_tables()))
            steps.append(lab.history[-1]["step"])
            if lab.is_finished:
                break
            lab.advance_frame()
        return {
            "captions": [f"Recorded run, step {step:,.0f}" for step in steps],
            "initialFrame": 0,
            "tables": frames,
        }

    def _convert_controls(self, controls: Block, state: ViewState) -> Iterator[Node]:
        for element in controls:
            key = (getattr(element, "key", None) or "").rsplit(" ", 3)[0]  # see `controls._bind`
            if _is_component(element, CANVAS_COMPONENT):
                yield elements.create_text_node("caption", CANVAS_NOTE)
            elif key in state.parameters and not isinstance(element, Block):
                yield convert_control(element, key, state.parameters[key])
            elif element.type in elements.MARKDOWN_TYPES:
                yield from elements.convert_element(element, self.pool)

    def _convert_explanation(self) -> Iterator[Node]:
        """Yield the explanation and the provenance, which is the caption that follows it."""
        siblings = iter(self.app.main.children.values())
        for element in siblings:
            if isinstance(element, Block) and element.key == "explanation":
                yield from elements.convert_children(element, self.pool)
                provenance = LIVE_WORDING.sub(r"\1 at export", next(siblings).proto.body)
                note = LAB_NOTE if self.view.is_live else ""
                yield elements.create_text_node("caption", f"{provenance} {note}")
                return


def _record_variants(recorder: SlideRecorder, max_variants: int) -> list[Variant]:
    """Record the slide as it is, then each control's other values, then all their combinations.

    A control, or the set of combinations, is skipped as a whole if it would exceed `max_variants`.
    """
    first = recorder.record_variant(recorder.slide.query_params)
    variants, run_count = [first], 1
    weight = max(1, recorder.pool.measure_compressed_size() / NOMINAL_VARIANT_BYTES)
    max_variants = int(max_variants / weight)
    changes_by_key: dict[str, list[Query]] = {}

    def record_changes(origin: Variant, changes: list[Query]) -> list[Query]:
        """Return those of `changes` that give a result without another drawing or upload."""
        nonlocal run_count
        if run_count + len(changes) > max_variants:
            return []
        run_count += len(changes)
        usable_changes = []
        for change in changes:
            variant = recorder.record_variant(origin.query | change)
            if not variant.has_error and variant.user_inputs <= origin.user_inputs:
                variants.append(variant)
                usable_changes.append(change)
        return usable_changes

    for origin in variants:  # grows, because another value can reveal another control
        for key in sorted(origin.parameters, key=lambda key: is_sampled(origin.parameters[key])):
            if key not in changes_by_key:
                alternatives = list_alternatives(key, origin.parameters[key])
                changes = [{key: texts} for texts in alternatives]
                changes_by_key[key] = record_changes(origin, changes)

    axes = [[{}, *changes_by_key[key]] for key in first.parameters]
    if math.prod(map(len, axes)) <= max_variants:
        merged = (
            {key: texts for change in changes for key, texts in change.items()}
            for changes in product(*axes)
        )
        record_changes(first, [change for change in merged if len(change) > 1])
    return variants


def record_slide(slide: Slide, max_variants: int, objects: Mapping[str, object] = {}) -> Node:
    """Return the content of `slide` for browser/slide.js.

    Args:
        slide: A slide whose page and view exist.
        max_variants: How often the view may run. A lab trains on each run, so it gets half as many.
        objects: The drawings and uploads of the view, by key.

    Raises:
        InputError: If the view raises an exception.
    """
    recorder = SlideRecorder(slide, objects)
    limit = max_variants // 2 if recorder.view.is_live else max_variants
    variants = [variant.content for variant in _record_variants(recorder, limit)]
    return {
        "title": slide.title or recorder.view.title,
        "notes": slide.notes,
        "frame": recorder.frame or None,
        "variants": variants,
        "resources": recorder.pool.list_values(),
    }
