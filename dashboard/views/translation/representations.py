"""What the encoder passes to the decoder: a context vector, or attention weights."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from zoo.analysis.translation.representations import compute_alignment, project_context_vectors
from zoo.array_types import Floats
from zoo.tasks.translator import Attention

from ... import charts, controls, palette, provenance
from ...formatting import escape_markdown
from ...view import ViewResult
from .common import (
    ATTENTION_MODEL,
    REVERSED_MODEL,
    render_sentence_input,
    render_sentence_list_input,
    render_translator_selectbox,
)

EXAMPLE_SENTENCES = (
    "The dog follows the cat.",
    "The cat follows the dog.",
    "The cat is followed by the dog.",
    "The dog is following the cat.",
    "The dog is followed by the cat.",
    "The cat is following the dog.",
)
HEATMAP_COLUMN_COUNT = 32
MAX_LISTED_NEIGHBORS = 5


def _build_vector_heatmap(vector: Floats) -> alt.Chart:
    levels = np.pad(0.5 - np.tanh(vector) / 2, (0, -len(vector) % HEATMAP_COLUMN_COUNT), "edge")
    pixels = charts.apply_colormap(levels.reshape(-1, HEATMAP_COLUMN_COUNT))
    title = charts.create_title(
        f"Sentence 1: {len(vector):,} dimensions", "Dark is positive, and light is negative"
    )
    return charts.create_image(pixels, 7.5).properties(title=title)


def _build_pca_chart(projection: NDArray[np.float64], sentences: Sequence[str]) -> alt.LayerChart:
    table = pd.DataFrame(projection, columns=["x", "y"]).assign(
        sentence=[f"{number}. {sentence}" for number, sentence in enumerate(sentences, 1)]
    )
    x = alt.X("x:Q", title="First principal component")
    y = alt.Y("y:Q", title="Second principal component")
    extent = 1.25 * max(float(np.abs(projection).max()), 1e-6)
    corners = pd.DataFrame({"x": [-1.4 * extent, 1.4 * extent], "y": [-extent, extent]})
    base = alt.Chart(table).encode(x, y, tooltip="sentence")
    labels = base.mark_text(dy=-14, fontSize=14, limit=230, color="currentColor")
    return (
        charts.create_axis_extent(corners, x, y)
        + base.mark_circle(size=130, color=palette.MODEL, opacity=1)
        + labels.encode(text="sentence")
    ).properties(width=560, height=400)


def render_context_vectors() -> ViewResult:
    model = render_translator_selectbox(REVERSED_MODEL, required_file="embed.onnx")
    sentences = render_sentence_list_input(
        "Sentences, one per line", "sentences", EXAMPLE_SENTENCES, min_count=2
    )

    result, caption = provenance.run_timed(lambda: project_context_vectors(model, sentences), model)

    distances = "; ".join(
        f"“{escape_markdown(sentence)}” **{distance:.2f}**"
        for sentence, distance in result.neighbors[:MAX_LISTED_NEIGHBORS]
    )
    return ViewResult(
        alt.hconcat(
            _build_vector_heatmap(result.vectors[0]), _build_pca_chart(result.projection, sentences)
        ),
        "The context vector is all that the decoder receives, however long the sentence. The PCA "
        f"projection explains {result.explained_variance:.0%} of the variance. The nearest "
        f"neighbors of sentence 1, in all dimensions, are: {distances}. If the vector encoded only "
        "meaning, every paraphrase would be nearer than a swap of subject and object.",
        caption,
    )


def _prefix_with_index(words: Sequence[str]) -> list[str]:
    """Make ordinal axis values, which keep the word order and keep repeated words distinct."""
    return [f"{index:03} {word}" for index, word in enumerate(words)]


def _create_word_axis(**options: Any) -> alt.Axis:
    return alt.Axis(
        labelExpr="slice(datum.label, 4)",  # removes the index prefix
        labelFontSize=14,
        labelOverlap=False,
        ticks=False,
        domain=False,
        **options,
    )


def _tabulate_attention(attention: Attention) -> pd.DataFrame:
    """Return one row per pair of a target word and a source word. Positions start at 1."""
    source = [word or "(EOS)" for word in attention.source]
    return pd.DataFrame(
        [
            (row + 1, attention.target[row], column + 1, source[column], weight)
            for (row, column), weight in np.ndenumerate(attention.weights)
        ],
        columns=["target_position", "target", "source_position", "source", "weight"],
    )


def _build_attention_heatmap(attention: Attention) -> alt.Chart:
    source = _prefix_with_index([word or "(EOS)" for word in attention.source])
    target = _prefix_with_index(attention.target)
    cells = pd.MultiIndex.from_product([target, source], names=["target", "source"])
    table = pd.DataFrame({"weight": attention.weights.ravel()}, cells).reset_index()
    scale = alt.Scale(domain=(0, 1), range=list(palette.ENERGY_RAMP[::-1]), interpolate="rgb")
    return (
        alt.Chart(table, width=max(680, 18 * len(source)), height=max(340, 16 * len(target)))
        .mark_rect()
        .encode(
            alt.X("source:O", title="Source", axis=_create_word_axis(orient="top", labelAngle=-35)),
            alt.Y("target:O", title="Target", axis=_create_word_axis()),
            alt.Color("weight:Q", title="Attention", scale=scale).legend(format="%"),
            tooltip=alt.Tooltip("weight:Q", format=".0%"),
        )
    )


def render_attention() -> ViewResult:
    model = render_translator_selectbox(ATTENTION_MODEL, required_file="attention.onnx")
    sentence = render_sentence_input(model, "The old woman bought a small red car yesterday.")
    translation = controls.render_text_input("Translation (optional)", "french").strip()

    alignment, caption = provenance.run_timed(
        lambda: compute_alignment(model, sentence, translation), model
    )

    count = alignment.reordering_count
    return ViewResult(
        _build_attention_heatmap(alignment.attention),
        "Each row shows the attention weights over the source for one target word. The alignment "
        f"is learned without supervision. The largest weight moves backward **{count} "
        f"time{'' if count == 1 else 's'}** here, as it must where French puts an adjective after "
        "its noun. For a Transformer, this is the mean over the heads of its last decoder layer.",
        caption,
        table=_tabulate_attention(alignment.attention),
    )
