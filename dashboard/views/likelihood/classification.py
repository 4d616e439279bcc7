"""The page that classifies a digit with a class-conditional PixelCNN and Bayes' rule."""

import altair as alt
import pandas as pd

import zoo
from zoo.analysis.likelihood.classification import compute_accuracy, compute_class_posterior
from zoo.analysis.likelihood.verdict import Verdict, compute_verdict
from zoo.tasks import PixelCNN

from ... import charts, model_cache, palette, provenance, study_cache
from ...view import Page, View, ViewResult
from . import image_input
from .image_models import GATED_MNIST

STUDY = "choosing"
MATHEMATICS = r"""
Bayes' rule turns a class-conditional density into a classifier. With a uniform prior,

$$p(c \mid x) = \frac{p(x \mid c)}{\sum_{c'} p(x \mid c')}$$

The ten likelihoods are comparable because each is normalized, with no unknown constant.

Maximum likelihood alone separates them poorly: a good model of digits soon learns to ignore a wrong
label. So training ends with discriminative fine-tuning, as in speech recognition. A margin loss
makes each training digit more likely under its own class than under a negative one. Each
$p(x \mid c)$ is still an exact distribution that can be sampled.
"""


def render_classification() -> ViewResult:
    model = model_cache.load_model(GATED_MNIST, PixelCNN)
    source = image_input.render_image_input(
        [image_input.MNIST, image_input.FASHION_MNIST], default=image_input.DRAWING
    )
    image = zoo.read_image(source, like=model)[0]

    (posterior, verdict), computed_by = provenance.run_timed(
        lambda: (compute_class_posterior(model, image), compute_verdict(model, image)), model
    )
    accuracy, image_count = compute_accuracy(study_cache.load_study_table(STUDY, "confusions"))

    best, runner_up = posterior.ranking.iloc[0], posterior.ranking.iloc[1]
    explanation = (
        "The posterior assumes that the image is a digit, so its percentages mean nothing here."
        if verdict.is_outlier
        else f"Under class **{best['label']}** its negative log-likelihood is "
        f"{posterior.best_bits:,.0f} bits, and under class {runner_up['label']} it is "
        f"{runner_up['excess_bits']:.1f} bits higher. Each extra bit halves a class's odds."
    )
    return ViewResult(
        alt.hconcat(
            charts.create_image(image, 12, "Model input"),
            _plot_ranking(posterior.ranking, verdict),
            spacing=30,
        ),
        f"{verdict.explanation} {explanation} The network only predicts the next pixel, yet the "
        f"most likely class is correct for **{accuracy:.2%}** of the {image_count:,} MNIST test "
        "digits.",
        f"{computed_by} {provenance.describe_study(study_cache.load_study(STUDY))}",
    )


def _plot_ranking(ranking: pd.DataFrame, verdict: Verdict) -> alt.LayerChart:
    best_color = palette.REFERENCE if verdict.is_outlier else palette.MODEL
    bars = charts.create_labeled_bars(
        ranking.assign(
            bits_saved=ranking["excess_bits"].max() - ranking["excess_bits"],
            color=[best_color] + [palette.REFERENCE] * (len(ranking) - 1),
        ),
        alt.Y("label:N", title="Class").axis(labelFontSize=16),
        "bits_saved",
        value_title="Log-likelihood above the least likely class (bits)",
        label="probability",
        label_format=".1%",
        color=charts.encode_row_color(),
    )
    heading = f"Predicted class: {ranking['label'].iloc[0]}"
    title = charts.create_dynamic_title(
        "This is not a digit" if verdict.is_outlier else heading, [verdict.summary]
    )
    return bars.properties(width=430, height=330) + title


VIEW = View(
    id="Choose",
    label="Bayes classifier",
    title="To classify a digit, find the class under which it is most likely",
    render=render_classification,
    mathematics=MATHEMATICS,
    code=(
        "zoo/tasks/pixelcnn.py::PixelCNN.class_log_probs",
        "training/likelihood/pixelcnn/discriminative.py::compute_margin_loss",
    ),
)
PAGE = Page("choose", "Generative classification", (VIEW,))
