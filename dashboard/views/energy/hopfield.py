"""Recall and storage capacity of a Hopfield network."""

import altair as alt
import pandas as pd
import streamlit as st

from zoo.analysis.energy import hopfield
from zoo.analysis.energy.hopfield import RecallResult, convert_patterns_to_images
from zoo.array_types import Floats
from zoo.io.grid import make_grid
from zoo.tasks.hopfield import PATTERN_SIZE, UNIT_COUNT, UPDATES_PER_FRAME, Hopfield

from ... import charts, controls, model_cache, palette, provenance, study_cache
from ...components.canvas import rasterize_strokes, render_canvas
from ...components.player import CURRENT_FRAME, add_frame_parameter
from ...view import Comparison, View, ViewResult
from . import replay

DRAWING_AS_CUE, DRAWING_STORED = "my drawing, as a cue", "my drawing, stored too"
PEN_WIDTH = 0.18
MAX_DISPLAYED_PATTERNS = 12
PUBLISHED_CAPACITY = 0.138  # patterns per unit


def render_recall(model_name: str = "hopfield") -> ViewResult:
    model = model_cache.load_model(model_name, Hopfield)
    names = list(model.card.labels)
    start = controls.render_selectbox(
        "Start from", "start", [*names, DRAWING_AS_CUE, DRAWING_STORED]
    )
    drawing = None if start in names else _render_drawing_input(fallback_name=names[0])
    flip_percentage = 0
    if start != DRAWING_AS_CUE:
        flip_percentage = controls.render_slider("Units flipped (%)", "flipped", 0, 50, 25)
    random_count = controls.render_slider("Extra random patterns", "crowd", 0, 100, 0)
    seed = controls.render_seed_slider()

    stored_pattern = model.patterns[names.index(start) if start in names else 0]
    store_drawing = drawing is not None and start == DRAWING_STORED
    result, source = provenance.run_timed(
        lambda: hopfield.recall_pattern(
            model,
            stored_pattern if drawing is None else drawing,
            flip_fraction=flip_percentage / 100,
            random_pattern_count=random_count,
            seed=seed,
            store_target=store_drawing,
        ),
        model,
    )
    pattern_names = [*names, *["drawing"] * store_drawing, *["random pattern"] * random_count]
    frame_count = len(result.states)
    return ViewResult(
        add_frame_parameter(_create_recall_chart(result), frame_count),
        _explain_recall(result, pattern_names[result.match.index]),
        source,
        frame_captions=[f"{UPDATES_PER_FRAME * frame} updates" for frame in range(frame_count)],
    )


def _render_drawing_input(fallback_name: str) -> Floats | None:
    """Return the pattern (UNIT_COUNT,) on the canvas, or None while it is empty."""
    if strokes := render_canvas("cue", PEN_WIDTH):
        image = rasterize_strokes(strokes, PEN_WIDTH, PATTERN_SIZE)
        return hopfield.convert_image_to_pattern(image)
    st.caption(f"Draw here. Until then, the cue is the {fallback_name}.")
    return None


def _create_recall_chart(result: RecallResult) -> alt.VConcatChart:
    cue = charts.create_image(convert_patterns_to_images(result.cue)[0], 15, "Cue")
    states = charts.create_image_frames(
        convert_patterns_to_images(result.states), 15, "Network state"
    )
    energies = replay.create_energy_curve(
        result.energies, "Unit updates", "Energy", UPDATES_PER_FRAME
    )
    stored_images = convert_patterns_to_images(result.stored_patterns[:MAX_DISPLAYED_PATTERNS])
    stored_title = f"Stored: {len(result.stored_patterns)} patterns"
    return alt.vconcat(
        alt.hconcat(
            cue, states.transform_filter(CURRENT_FRAME), energies.properties(width=280, height=240)
        ),
        charts.create_image(make_grid(stored_images, len(stored_images)), 4, stored_title),
    )


def _explain_recall(result: RecallResult, matched_name: str) -> str:
    match = result.match
    pattern = f"{'the inverse of ' if match.is_inverted else ''}the stored {matched_name}"
    distance = match.hamming_distance
    outcome = f"{distance} units away from {pattern}" if distance else f"exactly on {pattern}"
    return (
        "Each unit in turn takes the sign of its weighted input, so the energy never increases: "
        f"here it goes from {result.energies[0]:.0f} to {result.energies[-1]:.0f}. The state ends "
        f"**{outcome}**. Store more random patterns, and their basins of attraction interfere."
    )


def render_capacity() -> ViewResult:
    study = study_cache.load_study(hopfield.STUDY_NAME)
    trials = study_cache.load_study_table(hopfield.STUDY_NAME, "recall")
    capacity = hopfield.estimate_capacity(trials)
    return ViewResult(
        _create_capacity_chart(trials),
        f"With {UNIT_COUNT} units, recall is at least {hopfield.MIN_RECALL_ACCURACY} % accurate "
        f"up to **{capacity} patterns**. Beyond that, crosstalk between the patterns moves the "
        "state away even from an accurate cue. Chance is 50 %.",
        provenance.describe_study(study),
        comparisons=[
            Comparison(
                "Capacity, in patterns per unit",
                f"{capacity / UNIT_COUNT:.3f}",
                str(PUBLISHED_CAPACITY),
                "As usually reported, for infinite size and random patterns only",
            )
        ],
    )


def _create_capacity_chart(trials: pd.DataFrame) -> alt.LayerChart:
    base = alt.Chart(trials, width=1000, height=390).encode(
        alt.X("stored", title="Patterns stored").axis(tickCount=6)
    )
    accuracy = alt.Y("units_right", title="Recall accuracy (% of units)").scale(domain=(50, 100))
    limit = alt.Chart(pd.DataFrame({"stored": [PUBLISHED_CAPACITY * UNIT_COUNT]})).encode(
        x="stored"
    )
    limit_label = limit.mark_text(
        text="Published capacity of large networks",
        align="left",
        dx=8,
        color=palette.REFERENCE,
        fontSize=13,
    )
    return (
        base.mark_circle(color=palette.MODEL, opacity=0.3, clip=True).encode(accuracy)
        + base.mark_line(color=palette.MODEL, strokeWidth=3).encode(accuracy.aggregate("mean"))
        + limit.mark_rule(color=palette.REFERENCE, strokeDash=[5, 4])
        + limit_label.encode(y=alt.value(370))
    )


MATHEMATICS = r"""
Units $s_i = \pm 1$ have the energy $E(s) = -\frac{1}{2D} s^\top W s$. Hebb's rule stores patterns
$\xi$ as $W = \sum \xi \xi^\top$, with a zero diagonal, and an update sets
$s_i = \operatorname{sign}(W s)_i$.
"""
CODE = ("zoo/networks/energy/hopfield.py::HopfieldNetwork",)
VIEWS = (
    View(
        "Hopfield",
        "Hopfield network",
        "Associative recall is energy minimization",
        render_recall,
        MATHEMATICS,
        CODE,
    ),
    View(
        "Overload",
        "Storage capacity",
        "A Hopfield network can store only a limited number of patterns",
        render_capacity,
        MATHEMATICS,
        CODE,
        has_controls=False,
    ),
)
