"""Representation collapse in a joint-embedding predictive architecture."""

import altair as alt
import numpy as np
import pandas as pd

from zoo import Model
from zoo.analysis.energy import jepa
from zoo.io.grid import make_grid
from zoo.tasks import Embedder

from ... import charts, controls, model_cache, palette, provenance, study_cache
from ...components.player import CURRENT_FRAME, UP_TO_CURRENT_FRAME, add_frame_parameter
from ...example_images import load_fashion_mnist_examples
from ...view import View, ViewResult
from . import replay

NAIVE, VICREG = "Naive", "VICReg"
METHOD_LABELS = {
    "jepa-naive": NAIVE,
    "jepa-ema": "EMA target",
    "jepa-infonce": "InfoNCE",
    "jepa-vicreg": VICREG,
}
METHOD_COLORS = dict(zip(METHOD_LABELS.values(), (palette.NEGATIVE, *palette.METHODS), strict=True))
METHOD_DASHES = [[1, 0], [1, 0], [7, 3], [2, 2]]
NEIGHBOR_COUNT = 9
NEIGHBOR_EXPLANATION = "The nearest neighbors among the example test images, closest first."


def _load_recorded_models() -> dict[str, Model]:
    return {label: model_cache.load_recorded_model(name) for name, label in METHOD_LABELS.items()}


def render_projections() -> ViewResult:
    models = _load_recorded_models()
    summaries = {method: jepa.summarize_embeddings(model) for method, model in models.items()}
    panels = [
        _create_projection_chart(jepa.tabulate_projections(model)).properties(
            title=charts.create_title(
                method, f"Final standard deviation {summaries[method].total_std:.2g}"
            )
        )
        for method, model in models.items()
    ]
    best_method = jepa.find_lowest_error(summaries)
    history = models[best_method].history()
    return ViewResult(
        add_frame_parameter(alt.hconcat(*panels), len(history)),
        "Each dot is the L2-normalized embedding of one image. Training never sees the labels. "
        f"The lowest prediction error, {summaries[best_method].prediction_error:.1g}, is that of "
        f"the **{best_method}** model. Without collapse prevention, the standard deviation ends at "
        f"**{summaries[NAIVE].total_std / summaries[VICREG].total_std:.2%}** of VICReg's: a "
        "constant is the easiest target to predict.",
        provenance.describe_training(*(model.card for model in models.values())),
        frame_captions=replay.format_step_captions(history),
    )


def _create_projection_chart(projections: pd.DataFrame) -> alt.Chart:
    axis = alt.Axis(values=[-0.5, 0, 0.5])
    return (
        alt.Chart(projections, width=230, height=290)
        .transform_filter(CURRENT_FRAME)
        .mark_circle(size=26, opacity=0.8, clip=True, aria=False)
        .encode(
            alt.X("x:Q", title="Principal component 1", axis=axis).scale(domain=(-1, 1)),
            alt.Y("y:Q", title="Principal component 2", axis=axis).scale(domain=(-1, 1)),
            alt.Color("label:N").scale(range=palette.CLASSES).legend(orient="bottom", title=None),
            tooltip=alt.Tooltip("label:N", title="Class"),
        )
    )


def render_spectra() -> ViewResult:
    models = _load_recorded_models()
    summaries = {method: jepa.summarize_embeddings(model) for method, model in models.items()}
    effective_dimensions = ", ".join(
        f"{summary.effective_dimension:.0f} ({method})"
        for method, summary in summaries.items()
        if method != NAIVE
    )
    chart = _create_spectrum_chart(jepa.tabulate_histories(models), jepa.tabulate_spectra(models))
    history = models[NAIVE].history()
    return ViewResult(
        add_frame_parameter(chart, len(history)),
        "Without collapse prevention, the error and the standard deviation fall together. The "
        "spectrum shows how many directions carry variance, and the effective dimension "
        f"summarizes it: of {summaries[NAIVE].embedding_dim} it ends at "
        f"**{effective_dimensions}**. It is scale-invariant, so for a collapsed model it "
        "describes only the residual variation.",
        provenance.describe_training(*(model.card for model in models.values())),
        frame_captions=replay.format_step_captions(history),
    )


def _create_spectrum_chart(histories: pd.DataFrame, spectra: pd.DataFrame) -> alt.HConcatChart:
    def create_lines(table: pd.DataFrame) -> alt.Chart:
        dashes = alt.StrokeDash("method:N", title=None).scale(
            domain=list(METHOD_COLORS), range=METHOD_DASHES
        )
        return (
            alt.Chart(table, width=215, height=300)
            .mark_line(strokeWidth=2.5)
            .encode(charts.encode_color("method", METHOD_COLORS), dashes.legend(orient="top"))
        )

    def encode_log_axis(field: str, title: str) -> alt.Y:
        return alt.Y(f"{field}:Q", title=title).scale(type="log").axis(tickCount=4, format="~g")

    step_axis = (
        alt.X("step", title="Training step")
        .scale(domain=(0, histories["step"].max()))
        .axis(tickCount=3)
    )
    curves = create_lines(histories).transform_filter(UP_TO_CURRENT_FRAME).encode(step_axis)
    return alt.hconcat(
        curves.encode(encode_log_axis("validation_prediction_error", "Prediction error")),
        curves.encode(encode_log_axis("spread", "Total standard deviation")),
        curves.encode(alt.Y("effective_dimension", title="Effective dimension")),
        create_lines(spectra)
        .transform_filter(CURRENT_FRAME)
        .encode(
            alt.X("component:Q", title="Principal component"),
            encode_log_axis("std", "Standard deviation"),
        ),
    )


def render_neighbors() -> ViewResult:
    models = {
        label: model_cache.load_model(name, Embedder) for name, label in METHOD_LABELS.items()
    }
    chart, retrievals, source = _render_retrieval(models)
    return ViewResult(
        chart,
        f"{NEIGHBOR_EXPLANATION} In the naive model even the farthest image is only "
        f"**{retrievals[NAIVE].max_distance:.1g}** away, against "
        f"{retrievals[VICREG].max_distance:.2g} with VICReg. Its ranking depends on the least "
        "significant digits of the embeddings.",
        source,
    )


def render_model_neighbors(model: Embedder) -> ViewResult:
    chart, _, source = _render_retrieval({model.card.name: model})
    return ViewResult(chart, NEIGHBOR_EXPLANATION, source)


def _render_retrieval(
    models: dict[str, Embedder],
) -> tuple[alt.HConcatChart, dict[str, jepa.Retrieval], str]:
    """Render the query's controls. Return the chart, each model's result, and the provenance."""
    images, labels = load_fashion_mnist_examples()
    class_names = next(iter(models.values())).card.labels
    class_name = controls.render_selectbox("Class", "garment", class_names, "sneaker")
    indices = np.flatnonzero(labels == class_names.index(class_name))
    query_index = int(indices[controls.render_slider("Example", "example", 1, len(indices), 1) - 1])
    retrievals, source = provenance.run_timed(
        lambda: {
            method: jepa.retrieve_neighbors(model, images, labels, query_index, NEIGHBOR_COUNT)
            for method, model in models.items()
        },
        *models.values(),
    )
    rows = [
        charts.create_image(make_grid(images[retrieval.neighbor_indices], NEIGHBOR_COUNT), 2.7)
        + charts.create_dynamic_title(
            f"{method}: {retrieval.same_class_count} of {NEIGHBOR_COUNT} in the same class"
        )
        for method, retrieval in retrievals.items()
    ]
    query = charts.create_image(images[query_index], 6, "Query")
    return alt.hconcat(query, alt.vconcat(*rows, spacing=8)), retrievals, source


def render_linear_probes() -> ViewResult:
    study = study_cache.load_study(jepa.STUDY_NAME)
    probes = study_cache.load_study_table(jepa.STUDY_NAME, "probes")
    result = jepa.compare_probes(probes, METHOD_LABELS)
    names = [METHOD_LABELS.get(name, name.capitalize()) for name in result.accuracies]
    colors = {name: METHOD_COLORS.get(name, palette.REFERENCE) for name in names}
    base = alt.Chart(probes.assign(name=names), width=900, height=370).encode(
        alt.X("accuracy", title="Test accuracy of a linear probe (%)")
        .axis(tickCount=6)
        .scale(zero=False, padding=40),
        alt.Y("name", sort=None, title=None).axis(labelFontSize=14, labelLimit=0, grid=True),
        charts.encode_color("name", colors, legend=False),
    )
    values = base.mark_text(dy=-20, fontSize=14).encode(alt.Text("accuracy", format=".1f"))
    return ViewResult(
        base.mark_circle(size=300, opacity=1) + values,
        "The same linear classifier is fitted to each set of features. The best, "
        f"{METHOD_LABELS[result.best_model]}, is **{result.gain:+.1f} points** from the better "
        f"baseline, {result.best_baseline}. The collapsed model still scores "
        f"{result.accuracies['jepa-naive']:.1f} %, because the probe standardizes its features, "
        "which amplifies the residual variation.",
        provenance.describe_study(study),
    )


MATHEMATICS = r"""
An encoder $f$ embeds two augmented views $a$ and $b$ of one image, and a predictor $g$ maps one to
the other: $E(a, b) = \| g(f(a)) - f(b) \|^2$. A constant $f$ makes every energy zero.

- **Naive:** nothing prevents that.
- **EMA target:** $f(b)$ comes from an exponential moving average of the encoder, with a
  stop-gradient.
- **InfoNCE:** the other images of the batch are negative samples.
- **VICReg:** a variance term keeps each dimension varying over the batch, and a covariance term
  decorrelates them.
"""
CODE = (
    "training/energy/jepa/recipe.py::JEPARecipe.compute_loss",
    "training/energy/jepa/losses.py::normalized_mse_loss",
    "training/energy/jepa/losses.py::info_nce_loss",
    "training/energy/jepa/losses.py::vicreg_loss",
)
VIEWS = (
    View(
        "The cloud",
        "PCA projection",
        "Trained only to predict itself, an embedding collapses to a point",
        render_projections,
        MATHEMATICS,
        CODE,
        has_controls=False,
    ),
    View(
        "The spectrum",
        "Singular value spectrum",
        "The collapsed model has the lowest prediction error",
        render_spectra,
        MATHEMATICS,
        CODE,
        has_controls=False,
    ),
    View(
        "Neighbours",
        "Nearest neighbors",
        "With collapse prevention, similar images have similar embeddings",
        render_neighbors,
        MATHEMATICS,
        CODE,
    ),
    View(
        "The probe",
        "Linear probe",
        "Self-supervised features classify better than raw pixels",
        render_linear_probes,
        MATHEMATICS,
        CODE,
        has_controls=False,
    ),
)
