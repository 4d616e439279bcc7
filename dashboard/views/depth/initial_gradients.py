"""Activation and gradient magnitudes in each layer, at initialization."""

import altair as alt

from zoo.analysis.depth.architectures import PLAIN, RESIDUAL
from zoo.analysis.depth.gradients import InitialGradients, summarize_initial_gradients

from ... import controls, provenance, study_cache
from ...view import Chart, View, ViewResult
from .common import DEFAULT_DEPTH
from .gradient_charts import (
    CODE,
    MATHEMATICS,
    create_rms_panel,
    format_power_of_ten,
    plot_layer_rms,
    plot_similarity,
)

STUDY = "at-the-start"
RMS_TITLES = {"signal": "Activations", "weight_gradient": "Weight gradients"}  # by column


def render_initial_gradients() -> ViewResult:
    layers, agreement = (
        study_cache.load_study_table(STUDY, key) for key in ("layers", "agreement")
    )
    depths = sorted(set(layers["depth"].tolist()))
    depth = controls.render_select_slider("Layers", "depth", depths, DEFAULT_DEPTH)
    batch_norm = controls.render_toggle("Batch normalization", "batch-norm", True)

    gradients = summarize_initial_gradients(layers, agreement, depth, batch_norm)

    return ViewResult(
        _plot_gradients(gradients),
        _describe_gradients(gradients),
        provenance.describe_study(study_cache.load_study(STUDY)),
    )


def _plot_gradients(gradients: InitialGradients) -> alt.HConcatChart:
    layers, similarities = gradients.layers, gradients.similarities
    panels: list[Chart] = [
        create_rms_panel(layers, column, title) + plot_layer_rms(layers, column)
        for column, title in RMS_TITLES.items()
    ]
    perturbation = (
        alt.X("nudge:Q", title="Perturbation (levels of 255)")
        .scale(type="log", base=4)
        .axis(values=similarities["nudge"].unique().tolist(), format="~g")
    )
    panels.append(plot_similarity(similarities, perturbation))
    return alt.hconcat(*(panel.properties(width=240) for panel in panels))


def _describe_gradients(gradients: InitialGradients) -> str:
    growth, similarity = gradients.log_gradient_growth, gradients.reference_similarity
    sentences = [
        f"The plain network's first layer gets **{format_power_of_ten(growth[PLAIN])} times** the "
        "gradient of its last convolution, and the residual network's "
        f"{format_power_of_ten(growth[RESIDUAL])} times."
    ]
    if growth[PLAIN] > -1:
        sentences.append(
            "Vanishing gradients are the usual explanation, but they do not occur here."
        )
    else:
        sentences.append("The plain network's gradient vanishes during backpropagation.")
    if gradients.log_activation_growth > 2:
        factor = format_power_of_ten(gradients.log_activation_growth)
        sentences.append(f"The residual network's activations grow {factor} times.")
    sentences.append(
        "After a perturbation of one intensity level, an image's input gradient has a cosine "
        f"similarity of **{similarity[PLAIN]:.2f}** with the original in the plain network, and "
        f"**{similarity[RESIDUAL]:.2f}** in the residual one. Near 0, the gradients are shattered."
    )
    return " ".join(sentences)


VIEW = View(
    id="Gradients",
    label="Initial gradients",
    title="The plain network's gradient does not vanish: it explodes and shatters",
    render=render_initial_gradients,
    mathematics=MATHEMATICS,
    code=CODE,
)
