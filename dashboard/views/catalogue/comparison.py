"""One metric of several models, and a table of all their metrics."""

import pandas as pd
import streamlit as st

from zoo import Card
from zoo.artifacts.card import Metric

from ... import charts, controls, model_cache
from ...formatting import format_duration
from ...view import MissingInputError, View, ViewResult

CARD_PROVENANCE = "Recorded: every metric was measured on the exported files, at export time."
DEFAULT_COMPARED_MODELS = [
    f"seq2seq-{variant}" for variant in ("forward", "reversed", "attention", "transformer")
]


def _summarize_card(card: Card) -> dict[str, object]:
    return {
        "Task": card.task,
        "Parameters": card.parameters,
        "Data": ", ".join(dataset.name for dataset in card.data),
        "Training time": format_duration(card.training.seconds),
    }


def render_comparison() -> ViewResult:
    cards, _ = model_cache.scan_cards()
    names = controls.render_multiselect("Models", "models", list(cards), DEFAULT_COMPARED_MODELS)
    if not names:
        raise MissingInputError("Select the models to compare.")
    metrics = pd.DataFrame(
        {
            "model": name,
            "metric": f"{metric.name} {metric.unit}",
            "value": metric.value,
            "text": metric.text,
        }
        for name in names
        for metric in (
            *cards[name].metrics,
            Metric("Parameters", cards[name].parameters / 1000, "thousand", "", ""),
        )
    )
    metric_name = controls.render_selectbox("Metric", "measure", list(metrics["metric"].unique()))
    bars = charts.create_labeled_bars(
        metrics[metrics["metric"] == metric_name],
        "model",
        "value",
        value_title=metric_name,
        label="text",
    )

    def render_details() -> None:
        columns = {
            name: _summarize_card(cards[name])
            | {metric.name: metric.text for metric in cards[name].metrics}
            for name in names
        }
        st.dataframe(pd.DataFrame(columns, dtype=object).fillna("").astype(str))

    return ViewResult(
        bars.properties(width=760, height=360),
        "A model without this metric has no bar. Metrics from different data sets are not "
        "comparable.",
        CARD_PROVENANCE,
        render_details=render_details,
    )


VIEW = View(
    id="Compare",
    label="Compare",
    title="Models trained on the same data can be compared directly",
    render=render_comparison,
)
