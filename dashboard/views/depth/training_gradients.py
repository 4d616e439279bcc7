"""A replay of the gradient magnitude in each layer during training."""

from collections.abc import Mapping
from contextlib import suppress

import altair as alt

from zoo import Card, ZooError
from zoo.analysis.depth.architectures import group_into_pairs
from zoo.analysis.depth.gradients import (
    GradientHistory,
    compute_growth_endpoints,
    read_recorded_gradients,
    select_study_gradients,
)
from zoo.artifacts.card import RECORDING_FILE

from ... import controls, model_cache, provenance, study_cache
from ...components.player import CURRENT_FRAME, add_frame_parameter
from ...view import View, ViewResult
from .common import DEFAULT_DEPTH, list_cifar10_cards
from .gradient_charts import (
    CODE,
    MATHEMATICS,
    create_rms_panel,
    format_power_of_ten,
    plot_layer_rms,
    plot_similarity,
)

STUDY = "without-batch-norm"
# These ids are URL values.
WITH_BATCH_NORM, WITHOUT_BATCH_NORM = "32 layers, 1 epoch", "The same, not normalised"
FULL_RUN_ID = "{} layers, the whole run"
STUDY_RUN_LABELS = {
    WITH_BATCH_NORM: WITH_BATCH_NORM,
    WITHOUT_BATCH_NORM: "32 layers, no batch norm",
}


def render_training_gradients() -> ViewResult:
    pairs: dict[int, dict[str, Card]] = {}
    with suppress(ZooError):  # the study's runs need no exported model
        pairs = group_into_pairs(list_cifar10_cards(RECORDING_FILE))
    depths = {FULL_RUN_ID.format(depth): depth for depth in pairs}
    options = STUDY_RUN_LABELS | {key: f"{depth} layers, full run" for key, depth in depths.items()}
    run_id = controls.render_selectbox("Run", "twins", options, FULL_RUN_ID.format(DEFAULT_DEPTH))

    if run_id in depths:
        history, recorded_by = _load_model_gradients(pairs[depths[run_id]])
    else:
        history, recorded_by = _load_study_gradients(batch_norm=run_id == WITH_BATCH_NORM)

    epochs = sorted(history.layers["epoch"].unique())
    layers = history.layers.assign(frame=history.layers["epoch"].map(epochs.index))
    lines = plot_layer_rms(layers, "weight_gradient")
    magnitudes = (
        create_rms_panel(layers, "weight_gradient", "Weight gradients")
        + lines.mark_line(strokeDash=[4, 4], opacity=0.5).transform_filter("datum.frame == 0")
        + lines.transform_filter(CURRENT_FRAME)
    )
    similarity = plot_similarity(
        history.similarities, alt.X("epoch:Q", title="Epoch"), "Perturbed by one intensity level"
    )
    chart = alt.hconcat(magnitudes.properties(width=480), similarity.properties(width=300))
    return ViewResult(
        add_frame_parameter(chart, len(epochs)),
        " ".join(_describe_run(history, architecture) for architecture in history.training_errors)
        + " The dashed lines are the gradients at initialization.",
        recorded_by,
        frame_captions=[f"Epoch {epoch:.1f}" for epoch in epochs],
    )


def _load_model_gradients(pair: Mapping[str, Card]) -> tuple[GradientHistory, str]:
    models = {
        architecture: model_cache.load_recorded_model(card.name)
        for architecture, card in pair.items()
    }
    return read_recorded_gradients(models), provenance.describe_training(*pair.values())


def _load_study_gradients(batch_norm: bool) -> tuple[GradientHistory, str]:
    layers, agreement, history = (
        study_cache.load_study_table(STUDY, name) for name in ("layers", "agreement", "history")
    )
    return (
        select_study_gradients(layers, agreement, history, batch_norm),
        provenance.describe_study(study_cache.load_study(STUDY)),
    )


def _describe_run(history: GradientHistory, architecture: str) -> str:
    initial, final = map(format_power_of_ten, compute_growth_endpoints(history, architecture))
    return (
        f"The {architecture.lower()} network's first layer starts with {initial} times the "
        f"gradient of its last convolution, and ends with {final} times, at a training error of "
        f"**{history.training_errors[architecture]:.0f} %**."
    )


VIEW = View(
    id="In training",
    label="Training gradients",
    title="How the gradient changes during training",
    render=render_training_gradients,
    mathematics=MATHEMATICS,
    code=CODE,
)
