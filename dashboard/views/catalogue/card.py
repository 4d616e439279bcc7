"""One model's card: a demo, its metrics, its training curve and code that runs it."""

from dataclasses import replace
from functools import partial

import altair as alt
import pandas as pd
import streamlit as st

from zoo import Card, InputError, Model
from zoo.artifacts import snippets
from zoo.artifacts.card import Entry
from zoo.artifacts.quickstart import QUICKSTARTS

from ... import charts, controls, model_cache, palette, provenance
from ...formatting import escape_markdown
from ...layout import render_chart
from ...view import View, ViewResult
from .demos import render_demo

MAX_DISPLAYED_METRICS = 4
SNIPPETS = {  # the generator and the language of each tab
    "TorchScript": (snippets.generate_torchscript_snippet, "python"),
    "ONNX Runtime": (snippets.generate_onnxruntime_snippet, "python"),
    "JavaScript": (snippets.generate_javascript_snippet, "javascript"),
}
SPLIT_NAMES = {"train_loss": "Training", "validation_loss": "Validation", "test_loss": "Test"}
SPLIT_COLORS = {
    "Training": palette.MODEL,
    "Validation": palette.REFERENCE,
    "Test": palette.REFERENCE,
}


def _create_loss_chart(history: list[dict[str, float]]) -> alt.Chart:
    table = pd.DataFrame(history).rename(columns=SPLIT_NAMES)
    colors = {split: color for split, color in SPLIT_COLORS.items() if split in table}
    losses = table.melt("epoch", list(colors), "split", "loss")
    return (
        alt.Chart(losses[losses["epoch"] > 0], width=840, height=220)
        .mark_line(point=True)
        .encode(
            alt.X("epoch", title="Epoch").axis(tickCount=6),
            alt.Y("loss", title="Loss").scale(zero=False),
            charts.encode_color("split", colors),
            tooltip=["split", "epoch", alt.Tooltip("loss", format=".4")],
        )
    )


def _render_entry(card: Card, entry: Entry) -> None:
    st.markdown(f"**{escape_markdown(entry.name)}**: {escape_markdown(entry.description)}")
    tensors = [
        {
            "": direction,
            "Name": spec.name,
            "Type": spec.dtype,
            "Shape": spec.shape_text,
            "Description": spec.description,
        }
        for direction, specs in (("input", entry.inputs), ("output", entry.outputs))
        for spec in specs
    ]
    st.dataframe(tensors, hide_index=True)
    for tab, (generate, language) in zip(st.tabs(list(SNIPPETS)), SNIPPETS.values(), strict=True):
        tab.code(generate(card, entry), language)


def _render_quickstart(card: Card) -> None:
    st.markdown("Unzip the download, and run one of these beside its directory.")
    tabs = st.tabs(list(QUICKSTARTS))
    for tab, (generate, language) in zip(tabs, QUICKSTARTS.values(), strict=True):
        tab.code(generate(card), language)


def _render_entries(card: Card) -> None:
    for entry in card.entries:
        _render_entry(card, entry)


def _render_metrics_and_training(model: Model) -> None:
    card = model.card
    metrics = [
        {
            "Metric": metric.name,
            "Value": metric.text,
            "Split": metric.split,
            "Protocol": metric.protocol,
        }
        for metric in card.metrics
    ]
    st.dataframe(metrics, hide_index=True)
    for dataset in card.data:
        credit = f"Data: {dataset.name}. {dataset.credit}. Terms: {dataset.terms}"
        st.markdown(escape_markdown(credit))
    if history := model.history():
        render_chart(_create_loss_chart(history))
    st.caption(provenance.describe_training(card))
    settings = " ".join(f"{name}={value}" for name, value in card.training.settings.items())
    st.code(f"{card.training.command}\n# {settings}", language="shell", wrap_lines=True)


def render_model_card() -> ViewResult:
    cards, _ = model_cache.scan_cards()
    if not cards:
        raise InputError("The zoo has no usable model.")
    card = cards[controls.render_selectbox("Model", "model", list(cards), "resnet-20")]
    model = model_cache.load_recorded_model(card.name)
    st.download_button("Download as a zip", model.zipped, f"{card.name}.zip", on_click="ignore")
    result = render_demo(card) or ViewResult(lambda: None, "", provenance.describe_training(card))

    def render_details() -> None:
        with st.container(horizontal=True):
            for metric in card.metrics[:MAX_DISPLAYED_METRICS]:
                st.metric(
                    escape_markdown(metric.name),
                    escape_markdown(metric.text),
                    help=escape_markdown(f"{metric.split}. {metric.protocol}"),
                )

    description = (
        f"{escape_markdown(card.summary)} It has {card.parameters:,} parameters, stored as "
        f"{escape_markdown(card.weight_storage)}. {escape_markdown(card.limits)}"
    )
    explanation = f"{description}\n\n{result.explanation}"
    expanders = {
        "Quick start": partial(_render_quickstart, card),
        "Entry points": partial(_render_entries, card),
        "Metrics, data and training": partial(_render_metrics_and_training, model),
    }
    return replace(
        result, explanation=explanation, render_details=render_details, expanders=expanders
    )


VIEW = View(
    id="One model",
    label="Model card",
    title="Try a model, then read its card: inputs, outputs and training run",
    render=render_model_card,
)
