"""OOD scores that correct the likelihood, and their AUROC against each OOD image set."""

import altair as alt
import pandas as pd

import zoo
from zoo.analysis.likelihood.ood_results import compute_ood_score
from zoo.analysis.likelihood.verdict import compute_verdict
from zoo.analysis.ood import BASELINE_SCORERS, FLIPPED, OOD_SCORERS
from zoo.tasks import PixelCNN

from .... import charts, controls, model_cache, palette, provenance
from ....view import Comparison, View, ViewResult
from .common import (
    FASHION_MNIST,
    MATHEMATICS,
    MNIST,
    OOD_DATASETS,
    PUBLISHED_SOURCE,
    describe_study,
    get_model_name,
    load_results,
    render_test_image_input,
)
from .histogram import plot_score_histogram

# By scorer name, which is also the URL value and the study's column.
SCORE_LABELS = {name: name for name in OOD_SCORERS} | {
    "complexity": "input complexity",
    "all together": "combined",
}


def render_scores() -> ViewResult:
    dataset = controls.render_selectbox("Trained on", "trained-on", list(OOD_DATASETS))
    model_name = get_model_name(dataset)
    model = model_cache.load_model(model_name, PixelCNN)
    default_scorer = model.ood_detector.scorer_name
    scorer = controls.render_selectbox("OOD score", "remedy", SCORE_LABELS, default_scorer)
    image = zoo.read_image(render_test_image_input(), like=model)[0]

    (score, verdict), computed_by = provenance.run_timed(
        lambda: (compute_ood_score(model, image, scorer), compute_verdict(model, image)), model
    )

    results, ood_dataset = load_results(model_name), OOD_DATASETS[dataset]
    histogram = plot_score_histogram(
        model_name,
        scorer,
        "OOD score (higher is more anomalous)",
        {f"input image: {score:.2f}": score},
    )
    chart = alt.hconcat(
        _plot_auroc_table(results.auroc_table),
        alt.vconcat(
            histogram.properties(width=380, height=200),
            charts.create_image(image, 3) + charts.create_dynamic_title(verdict.summary),
        ),
        spacing=30,
    )
    baselines = " and ".join(
        f"{name} {results.auroc[ood_dataset, name]:.3f}" for name in BASELINE_SCORERS
    )
    ratio_auroc = load_results(get_model_name(FASHION_MNIST)).auroc[MNIST, "likelihood ratio"]
    return ViewResult(
        chart.resolve_scale(color="independent"),
        f"{verdict.explanation} `novelty` uses"
        f" the **{SCORE_LABELS[default_scorer]}** score. It was selected on "
        "corrupted copies of this model's validation images (blurred, dimmed and so on), without "
        f"any of these OOD sets. Against {ood_dataset} its AUROC is "
        f"**{results.auroc[ood_dataset, default_scorer]:.3f}**. The model-free baselines, each "
        f"with its better sign, reach: {baselines}. Upside-down images from the model's own data "
        f"set are much harder, at {results.auroc[FLIPPED, default_scorer]:.2f}.",
        f"{computed_by} {describe_study()}",
        comparisons=[
            Comparison(
                "AUROC of a likelihood ratio, Fashion-MNIST against MNIST",
                f"{ratio_auroc:.3f}",
                "0.994",
                PUBLISHED_SOURCE,
            )
        ],
    )


def _plot_auroc_table(auroc_table: pd.DataFrame) -> alt.LayerChart:
    table = auroc_table.assign(score=auroc_table["score"].replace(SCORE_LABELS))
    base = alt.Chart(table, width=360, height=330).encode(
        alt.X("strangers", title="AUROC against", sort=None).axis(
            orient="top", labelAngle=0, labelOverlap=False, labelFlush=False
        ),
        alt.Y("score", title=None, sort=None).axis(labelFontSize=13),
    )
    colors = palette.NEGATIVE, palette.REFERENCE, palette.POSITIVE
    cells = base.mark_rect(stroke="white").encode(
        alt.Fill("auroc", scale=alt.Scale(domain=(0, 0.5, 1), range=colors), legend=None)
    )
    labels = base.mark_text(color="white", fontSize=14).encode(alt.Text("auroc", format=".3f"))
    return cells + labels


VIEW = View(
    id="Remedies",
    label="OOD scores",
    title="Test whether the likelihood is typical, not whether it is high",
    render=render_scores,
    mathematics=MATHEMATICS,
    code=(
        "zoo/analysis/ood.py::ReferenceStatistics",
        "training/likelihood/pixelcnn/ood_calibration.py::calibrate_ood_detector",
    ),
)
