"""One image classified by two networks, with their class activation maps."""

import altair as alt

from zoo import Card
from zoo.analysis.depth.architectures import get_architecture
from zoo.analysis.depth.predictions import Prediction, predict_top_classes
from zoo.array_types import Pixels

from ... import charts, controls, provenance
from ...formatting import escape_markdown
from ...view import View, ViewResult
from .common import ARCHITECTURE_COLORS, BLOCK_CODE, BLOCK_MATHEMATICS

TOP_CLASS_COUNT = 4


def render_classification() -> ViewResult:
    models = [
        controls.render_small_classifier_selectbox(default, label, key)
        for label, key, default in (
            ("First network", "first-net", "plain-56"),
            ("Second network", "second-net", "resnet-56"),
        )
    ]
    image = controls.render_photo_input(models[0], "horse")[0]

    predictions, computed_by = provenance.run_timed(
        lambda: [
            (model.card, predict_top_classes(model, image, TOP_CLASS_COUNT)) for model in models
        ],
        *models,
    )

    panels = [_plot_prediction(card, image, prediction) for card, prediction in predictions]
    summaries = ", and ".join(
        f"{escape_markdown(card.name)} predicts **{escape_markdown(prediction.labels[0])}** "
        f"({prediction.probabilities[0]:.0%})"
        for card, prediction in predictions
    )
    notice = models[0].class_notice or models[1].class_notice
    return ViewResult(
        alt.hconcat(charts.create_image(image, 10, "Model input"), alt.vconcat(*panels)),
        f"Here {summaries}. {notice} Each network receives only 32 × 32 pixels. "
        "In the class activation map, bright regions contribute most to "
        "the predicted class.",
        computed_by,
    )


def _plot_prediction(card: Card, image: Pixels, prediction: Prediction) -> alt.HConcatChart:
    overlay = prediction.highlight_evidence(image)
    color = ARCHITECTURE_COLORS[get_architecture(card.training.settings)]
    bars = charts.create_probability_bars(prediction.labels, prediction.probabilities, color)
    return alt.hconcat(
        charts.create_image(overlay, 5, "Class activation map"),
        bars.properties(width=270, height=160)
        + charts.create_dynamic_title(card.name, [f"Out of its {len(card.labels)} classes"]),
    )


VIEW = View(
    id="Try a picture",
    label="Classify",
    title="The two architectures differ only in the skip connection",
    render=render_classification,
    mathematics=BLOCK_MATHEMATICS,
    code=(BLOCK_CODE, "training/depth/export.py::ClassifyEntry.forward"),
)
