"""A shallow plain network, deepened with identity layers."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from zoo import subpackages
from zoo.analysis.depth.architectures import get_depth
from zoo.analysis.depth.identity_mapping import (
    DEPTH_STEP,
    compare_logits,
    get_identity_layer_mask,
    select_deepenable_cards,
)
from zoo.analysis.depth.predictions import Evaluation, evaluate_classifier
from zoo.array_types import Floats
from zoo.tasks import Classifier

from ... import charts, controls, model_cache, palette, provenance
from ...caching import call_cached
from ...example_images import load_cifar10_examples
from ...formatting import escape_markdown
from ...progressive import Outputs, compute_progressively
from ...view import View, ViewResult
from .common import DEFAULT_DEPTH, list_cifar10_cards

TRAINED, IDENTITY = "trained layer", "added identity layer"
LAYER_COLORS = {TRAINED: palette.NEGATIVE, IDENTITY: palette.SELECTED}
NOISE_STDS = (0.0, 0.001, 0.003, 0.01, 0.02, 0.03, 0.05)
MAX_DEPTH = 110
MATHEMATICS = r"""
Give filter $i$ a 1 at the center of channel $i$, and 0 elsewhere (Dirac initialization). The
convolution is then the identity, and so is the ReLU after it, because its input is already
non-negative. So a deeper plain network can represent any function that a shallower one can:
$\min L_{56} \le \min L_{20}$.
"""


def render_identity_mapping() -> ViewResult:
    card, *deeper_cards = select_deepenable_cards(list_cifar10_cards())
    original_depth = get_depth(card.training.settings)
    depths = range(original_depth, max(MAX_DEPTH, original_depth + DEPTH_STEP) + 1, DEPTH_STEP)
    depth = controls.render_select_slider(
        "Target depth", "grow-to", depths, max(DEFAULT_DEPTH, original_depth)
    )
    noise_std = controls.render_select_slider(
        "Noise on the added weights (std)", "noise", NOISE_STDS, 0.0
    )

    images, labels = load_cifar10_examples()
    model = model_cache.load_recorded_model(card.name, Classifier)
    compute_logits = subpackages.depth_deepening.compute_deepened_logits
    baselines = [other for other in deeper_cards if get_depth(other.training.settings) == depth]
    baseline = model_cache.load_model(baselines[0].name, Classifier) if baselines else None

    def evaluate_rows(rows: slice) -> Outputs:
        outputs: dict[str, NDArray[Any]] = {
            "original": call_cached(compute_logits, model, images[rows], original_depth, 0.0),
            "deepened": call_cached(compute_logits, model, images[rows], depth, noise_std),
        }
        if baseline:
            evaluation = call_cached(evaluate_classifier, baseline, images[rows], labels[rows])
            outputs["baseline"] = evaluation.is_misclassified
        return outputs

    inputs = model, baseline, depth, noise_std
    result = compute_progressively(evaluate_rows, len(labels), inputs)
    original_logits, deepened_logits = result.outputs["original"], result.outputs["deepened"]
    effect = compare_logits(original_logits, deepened_logits, labels[: result.row_count])

    errors = [
        (f"{original_depth} layers, trained", effect.original_error, palette.NEGATIVE),
        (f"{depth} layers, deepened", effect.deepened_error, palette.SELECTED),
    ]
    baseline_sentence = ""
    if baseline:
        error = Evaluation(result.outputs["baseline"]).error_percent
        errors.append((f"{depth} layers, trained from scratch", error, palette.NEGATIVE))
        baseline_sentence = (
            f" {escape_markdown(baseline.card.name)} has the same {depth} layers, and after "
            f"{baseline.card.training.epochs} epochs of gradient descent its error is "
            f"**{error:.1f} %**."
        )
    chart = alt.vconcat(
        _plot_layers(get_identity_layer_mask(original_depth, depth)),
        alt.hconcat(
            _plot_logits(original_logits, deepened_logits),
            _plot_errors(errors, result.row_count),
            spacing=40,
        ),
    )
    return ViewResult(
        chart.resolve_scale(color="independent"),
        f"With {depth - original_depth} added layers, no logit changes by more than "
        f"**{effect.max_logit_change:.2g}**, and the error is **{effect.deepened_error:.1f} %**."
        f"{baseline_sentence} Without noise, the deep network is exactly as accurate as the "
        "shallow one, so that solution exists. Add noise to see how sensitive it is.",
        provenance.describe_computation(result.seconds, model, runtime="PyTorch"),
        complete=result.complete,
    )


def _plot_layers(is_identity: Sequence[bool]) -> alt.Chart:
    depth = len(is_identity)
    table = pd.DataFrame(
        {"layer": range(1, depth + 1), "type": np.where(is_identity, IDENTITY, TRAINED)}
    )
    return (
        alt.Chart(table, width=880, height=34)
        .mark_rect()
        .encode(
            alt.X("layer:O", title="Layer")
            .scale(paddingInner=0.25)
            .axis(values=[1, *range(10, depth - 1, 10), depth], labelAngle=0),
            charts.encode_color("type", LAYER_COLORS),
        )
    )


def _plot_logits(original: Floats, deepened: Floats) -> alt.Chart:
    table = pd.DataFrame({"original_logit": original.ravel(), "deepened_logit": deepened.ravel()})
    return charts.reuse_marks(
        alt.Chart(table, width=250, height=250)
        .mark_circle(size=14, color=palette.SELECTED, aria=False, tooltip=None)
        .encode(
            alt.X("original_logit", title="Logit of the trained network"),
            alt.Y("deepened_logit", title="Logit of the deepened network"),
        )
    )


def _plot_errors(errors: Sequence[tuple[str, float, str]], image_count: int) -> alt.LayerChart:
    bars = charts.create_labeled_bars(
        pd.DataFrame(errors, columns=["network", "error", "color"]),
        "network",
        "error",
        value_title="Error (%)",
        color=charts.encode_row_color(),
    )
    title = charts.create_dynamic_title(f"On {image_count} test images")
    return bars.properties(width=300, height=250) + title


VIEW = View(
    id="Identity",
    label="Identity mapping",
    title="An accurate deep plain network exists, by construction",
    render=render_identity_mapping,
    mathematics=MATHEMATICS,
    code=(
        "training/depth/deepening.py::create_identity_block",
        "training/depth/deepening.py::deepen_network",
    ),
)
