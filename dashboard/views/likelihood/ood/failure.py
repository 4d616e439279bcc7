"""Likelihood as an OOD score: a Fashion-MNIST model prefers MNIST to its own data."""

import altair as alt

import zoo
from zoo.analysis.likelihood.verdict import compute_verdict
from zoo.analysis.ood import BLANK, LIKELIHOOD
from zoo.array_types import Pixels
from zoo.tasks import ImageDensity, PixelCNN

from .... import charts, controls, model_cache, provenance
from ....view import Comparison, View, ViewResult
from .common import (
    BITS_AXIS_TITLE,
    FASHION_MNIST,
    MATHEMATICS,
    MNIST,
    MODEL_PREFIXES,
    OOD_DATASETS,
    PUBLISHED_SOURCE,
    describe_study,
    get_model_name,
    load_results,
    render_test_image_input,
)
from .histogram import plot_score_histogram


def render_failure() -> ViewResult:
    family = controls.render_selectbox("Model family", "family", list(MODEL_PREFIXES))
    source = render_test_image_input()
    names = {dataset: get_model_name(dataset, family) for dataset in OOD_DATASETS}
    models = {dataset: model_cache.load_model(names[dataset], ImageDensity) for dataset in names}
    images = {dataset: zoo.read_image(source, like=model) for dataset, model in models.items()}

    detectors = {
        dataset: model_cache.load_model(get_model_name(dataset), PixelCNN) for dataset in names
    }

    (bits, verdicts), computed_by = provenance.run_timed(
        lambda: (
            {
                dataset: float(model.bits_per_dim(images[dataset])[0])
                for dataset, model in models.items()
            },
            [compute_verdict(detectors[dataset], images[dataset][0]) for dataset in names],
        ),
        *dict.fromkeys([*models.values(), *detectors.values()]),
    )

    panels = [
        _plot_model(name, dataset, images[dataset][0], bits[dataset])
        for dataset, name in names.items()
    ]
    results = load_results(names[FASHION_MNIST])
    mean_bits, auroc = results.mean_bits, results.auroc[MNIST, LIKELIHOOD]
    reverse_auroc = load_results(names[MNIST]).auroc[FASHION_MNIST, LIKELIHOOD]
    return ViewResult(
        alt.vconcat(*panels),
        f"The {family} trained on Fashion-MNIST gives {mean_bits[FASHION_MNIST]:.2f} bits per "
        f"dimension to Fashion-MNIST, **{mean_bits[MNIST]:.2f} to MNIST** and "
        f"{mean_bits[BLANK]:.2f} to a blank image. AUROC is the probability that an "
        "out-of-distribution image is less likely than an in-distribution one: 1 is perfect, 0.5 "
        f"is chance, and here it is **{auroc:.3f}**. With the data sets swapped, it is "
        f"{reverse_auroc:.3f}. The verdict above therefore does not rank by likelihood: it is the "
        "gated PixelCNNs' `is_outlier`.",
        f"{computed_by} {describe_study()}",
        headline=". ".join(verdict.summary for verdict in verdicts) + ".",
        comparisons=[
            Comparison(
                "AUROC, Fashion-MNIST against MNIST", f"{auroc:.3f}", "0.089", PUBLISHED_SOURCE
            )
        ],
    )


def _plot_model(model_name: str, dataset: str, image: Pixels, bits: float) -> alt.HConcatChart:
    results, ood_dataset = load_results(model_name), OOD_DATASETS[dataset]
    markers = {f"input image: {bits:.2f}": bits, "blank": results.mean_bits[BLANK]}
    histogram = plot_score_histogram(model_name, LIKELIHOOD, BITS_AXIS_TITLE, markers)
    auroc = results.auroc[ood_dataset, LIKELIHOOD]
    title = f"Trained on {dataset}: AUROC {auroc:.3f} against {ood_dataset}"
    return alt.hconcat(
        histogram.properties(width=660, height=135) + charts.create_dynamic_title(title),
        charts.create_image(image, 4, "Input image"),
    )


VIEW = View(
    id="The failure",
    label="Likelihood failure",
    title="A model trained on clothes finds digits more likely than clothes",
    render=render_failure,
    mathematics=MATHEMATICS,
    code=("zoo/analysis/ood.py::compute_auroc",),
)
