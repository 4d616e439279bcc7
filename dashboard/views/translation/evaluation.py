"""Recorded results: sentence length, source reversal, ensembles, and test scores."""

from collections.abc import Iterable

import altair as alt
import pandas as pd

from zoo.analysis.translation.evaluation import (
    collect_learning_curves,
    collect_test_scores,
    compute_alignment_spans,
    read_reversal_gains,
    summarize_bleu_by_length,
    summarize_combination_gains,
)

from ... import charts, controls, model_cache, palette, provenance, study_cache
from ...view import Comparison, ViewResult
from .common import (
    ALL_MODEL_LABELS,
    FORWARD_MODEL,
    LABEL_COLORS,
    LARGE_MODEL,
    MODEL_COLORS,
    MODEL_LABELS,
    PAPER_CITATION,
    REVERSED_MODEL,
    TRANSFORMER_MODEL,
)

IN_DOMAIN_TEST_SETS = ("Multi30k", "Tatoeba")
NEWS_TEST_SET = "WMT'14 news"
PUBLISHED_NEWS_BLEU = {
    "Five large LSTMs (published)": 34.8,
    "Phrase-based system (published)": 33.3,
}
EXAMPLE_SOURCE = ("We", "like", "this", "book")
EXAMPLE_TARGET = ("Nous", "aimons", "ce", "livre")
TIME_STEP_WIDTH = 46  # pixels


def _render_test_set_selectbox() -> str:
    return controls.render_selectbox("Test set", "test", IN_DOMAIN_TEST_SETS)


def render_bleu_by_length() -> ViewResult:
    study = study_cache.load_study("bottleneck")
    result = summarize_bleu_by_length(study, _render_test_set_selectbox())

    chart = (
        alt.Chart(result.table.replace(MODEL_LABELS), width=840, height=380)
        .mark_line(point=alt.OverlayMarkDef(size=70), strokeWidth=3)
        .encode(
            alt.X("words", title="Source length in words (bucket mean)")
            .axis(tickCount=6)
            .scale(zero=False),
            alt.Y("bleu", title="BLEU"),
            charts.encode_color("model", LABEL_COLORS),
            tooltip=["model", "sentences", alt.Tooltip("bleu", format=".1f")],
        )
    )
    changes = ", ".join(
        f"{label} **{result.bleu_changes[name]:+z.1f}**" for name, label in MODEL_LABELS.items()
    )
    return ViewResult(
        chart,
        "Without attention, a longer sentence must fit into the same context vector. From the "
        f"shortest sentences to the longest 5 %, BLEU changes by: {changes}. The paper's LSTM, "
        "which was about a hundred times larger, did not degrade on long sentences.",
        provenance.describe_study(study),
    )


def _build_time_lag_diagram(reverse: bool) -> alt.LayerChart:
    """Draw an arc from each source word to its translation, in the order of the LSTM's steps."""
    source = EXAMPLE_SOURCE[::-1] if reverse else EXAMPLE_SOURCE
    words = pd.DataFrame({"word": [*source, "■", *EXAMPLE_TARGET]})
    spans = compute_alignment_spans(len(source), reverse)
    arcs = pd.DataFrame(
        {
            "pair": start,
            "x": TIME_STEP_WIDTH * (start + 0.5 + (end - start) * t / 20),
            "y": 80 - 9 * (end - start) * (1 - (t / 10 - 1) ** 2),
        }
        for start, end in spans
        for t in range(21)
    )
    label = MODEL_LABELS[REVERSED_MODEL if reverse else FORWARD_MODEL]
    time_lags = ", ".join(str(end - start) for start, end in spans)
    arc_layer = (
        alt.Chart(arcs, width=TIME_STEP_WIDTH * len(words), height=100)
        .mark_line(color=LABEL_COLORS[label])
        .encode(alt.X("x:Q", scale=None), alt.Y("y:Q", scale=None), detail="pair:N")
    )
    word_layer = (
        alt.Chart(words.assign(x=TIME_STEP_WIDTH * (words.index + 0.5)))
        .mark_text(fontSize=13, y=92, color="currentColor")
        .encode(alt.X("x:Q", scale=None), text="word")
    )
    title = charts.create_title(f"{label}: time lags of {time_lags} steps")
    return (arc_layer + word_layer).properties(title=title)


def _build_learning_curves(table: pd.DataFrame) -> alt.HConcatChart:
    table = table.assign(model=table["model"].map(MODEL_LABELS))
    colors = {label: LABEL_COLORS[label] for label in table["model"].unique()}
    base = (
        alt.Chart(table, width=390, height=215)
        .mark_line(strokeWidth=3)
        .encode(
            alt.X("epoch", title="Epoch").axis(tickCount=6), charts.encode_color("model", colors)
        )
    )
    return alt.hconcat(
        base.encode(
            alt.Y("validation_perplexity", title="Validation perplexity").scale(
                type="log", nice=False
            )
        ),
        base.encode(alt.Y("validation_bleu", title="Validation BLEU, greedy")),
    )


def render_source_reversal() -> ViewResult:
    models = [model_cache.load_recorded_model(name) for name in (FORWARD_MODEL, REVERSED_MODEL)]
    study = study_cache.load_study("bottleneck")
    curves = collect_learning_curves(models)
    gains = read_reversal_gains(study).values()

    chart = alt.vconcat(
        _build_time_lag_diagram(reverse=False) | _build_time_lag_diagram(reverse=True),
        _build_learning_curves(curves.table),
    ).resolve_scale(color="independent")
    perplexities = " to ".join(f"{value:.2f}" for value in curves.final_perplexities.values())
    bleu_changes = " and ".join(
        f"**{g.gain:+z.1f}** on {g.test_set} ({g.interval[0]:+z.1f} to {g.interval[1]:+z.1f})"
        for g in gains
    )
    training_caption = provenance.describe_training(*(model.card for model in models))
    return ViewResult(
        chart,
        "The two networks differ only in source order. The mean time lag from a word to its "
        "translation is the same, but the minimal lag shrinks, which eases optimization. "
        f"Perplexity goes from {perplexities}, and test BLEU changes by {bleu_changes}, with 95 % "
        "confidence intervals. Where one spans zero, the gain is not statistically significant. "
        "Our sentences are much shorter than the paper's, so there is less lag to remove.",
        f"{training_caption} {provenance.describe_study(study)}",
        comparisons=[
            Comparison("Perplexity", f"{perplexities} per token", "5.8 to 4.7", PAPER_CITATION),
            *(
                Comparison(
                    f"BLEU, ours on {gain.test_set}",
                    f"{gain.forward_bleu:.1f} to {gain.reversed_bleu:.1f}",
                    "25.9 to 30.6",
                    PAPER_CITATION,
                )
                for gain in gains
            ),
        ],
    )


def _build_score_bars(rows: Iterable[tuple[str, float, str]], value_title: str) -> alt.LayerChart:
    """Draw one bar for each (name, score, color) of `rows`."""
    table = pd.DataFrame(rows, columns=["name", "value", "color"])
    return charts.create_labeled_bars(
        table, "name", "value", value_title=value_title, color=charts.encode_row_color()
    )


def render_ensembles() -> ViewResult:
    study = study_cache.load_study("second-opinions")
    result = summarize_combination_gains(study, _render_test_set_selectbox())

    rows = []
    for ensemble in result.ensembles:
        rows += [
            (f"Best single model of {ensemble.name}", ensemble.baseline_bleu, palette.REFERENCE),
            (f"Ensemble of {ensemble.name}", ensemble.bleu, palette.MODEL),
        ]
    for reranking in result.rerankings:
        label = MODEL_LABELS[reranking.name]
        rows += [
            (f"{label}: top hypothesis", reranking.baseline_bleu, palette.REFERENCE),
            (f"{label}: reranked", reranking.bleu, palette.MODEL),
        ]
    pair_gain, four_gain = (f"{ensemble.gain:+z.1f}" for ensemble in result.ensembles)
    lstm_gain, transformer_gain = (f"{reranking.gain:+z.1f}" for reranking in result.rerankings)
    return ViewResult(
        _build_score_bars(rows, "BLEU").properties(width=600, height=400),
        "Against its best member, an ensemble of the two LSTMs without attention changes BLEU by "
        f"**{pair_gain}**, and one of all four models by **{four_gain}**. Reranking an n-best list "
        "with the reversed LSTM, at equal weight, changes the forward LSTM's BLEU by "
        f"**{lstm_gain}**, and the Transformer's by **{transformer_gain}**.",
        provenance.describe_study(study),
        comparisons=[
            Comparison("Gain from an ensemble of two LSTMs", pair_gain, "+2.7", PAPER_CITATION),
            Comparison(
                "Gain from reranking with one reversed LSTM",
                f"{lstm_gain}, on an LSTM's 10 best",
                "+2.55, on a phrase-based system's 1,000 best",
                PAPER_CITATION,
            ),
        ],
    )


def render_test_scores() -> ViewResult:
    metric = controls.render_selectbox("Metric", "measure", ["BLEU", "chrF"])
    cards = {name: model_cache.load_recorded_model(name).card for name in ALL_MODEL_LABELS}

    panels = []
    for test_set in (NEWS_TEST_SET, *IN_DOMAIN_TEST_SETS):
        rows = [
            (ALL_MODEL_LABELS[name], score, MODEL_COLORS[name])
            for name, score in collect_test_scores(cards, metric, test_set).items()
        ]
        if (metric, test_set) == ("BLEU", NEWS_TEST_SET):
            rows += [(name, bleu, palette.REFERENCE) for name, bleu in PUBLISHED_NEWS_BLEU.items()]
        bars = _build_score_bars(rows, "").properties(width=620, height=alt.Step(21))
        panels.append(bars + charts.create_dynamic_title(f"{metric} on {test_set}"))
    news_bleu = collect_test_scores(cards, "BLEU", NEWS_TEST_SET)
    large_bleu = f"{news_bleu[LARGE_MODEL]:.1f}"
    return ViewResult(
        alt.vconcat(*panels, spacing=10).resolve_scale(x="shared"),
        f"On news, the large Transformer scores **{large_bleu}** BLEU, and the paper 34.8. The "
        "paper's figure is for five LSTMs of 384 million parameters each, trained from random "
        f"weights on 12 million pairs. Ours has {cards[LARGE_MODEL].parameters / 1e6:.0f} million, "
        "but starts from T5, which had already been trained on web text and on WMT's pairs. The "
        "four small models saw under 200,000 short sentences and no news, and the best scores "
        f"{news_bleu[TRANSFORMER_MODEL]:.1f}. They were trained on Multi30k's image captions, and "
        "the large model was not.",
        "Recorded on the exported files, with cased sacreBLEU on raw text. The paper scored text "
        "that it had tokenized itself, which usually gives a higher figure.",
        comparisons=[
            Comparison("BLEU on newstest2014", large_bleu, f"{bleu}", name)
            for name, bleu in PUBLISHED_NEWS_BLEU.items()
        ],
    )
