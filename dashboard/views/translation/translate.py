"""Translation of typed text by every model, and of a text file by one."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import altair as alt
import pandas as pd
import streamlit as st

from zoo import InputError
from zoo.analysis.translation.decoding import compare_models, find_comparable_models
from zoo.io.text import decode_text
from zoo.tasks import Translator
from zoo.text.hypotheses import Hypothesis
from zoo.text.segmentation import split_lines

from ... import charts, controls, model_cache, palette, provenance
from ...formatting import escape_markdown
from ...view import Chart, ViewResult
from .common import (
    ALL_MODEL_LABELS,
    render_beam_width_slider,
    render_source_input,
    render_translator_selectbox,
)

CHARACTER_WIDTH, LINE_HEIGHT = 9.4, 40  # pixels
MAX_CHARTED_SENTENCES = 6
MAX_FILE_CHARACTERS = 1_000_000
MAX_PREVIEW_LINES = 200
FILE_RESULT_KEY = "file-translation"
EXAMPLE_TEXT = "My little sister wants to learn how to play the piano this summer."
EXAMPLE_FILE = """Hello, Amara!

Thank you for your letter. I am happy that you like your new job.
We are going to visit my parents next week.
Do you want to come with us?

I hope to see you soon.
"""


def build_word_probability_chart(
    hypotheses: Sequence[Hypothesis], width: int, title: alt.Title | str = ""
) -> Chart:
    """Lay out `hypotheses` as text wrapped at `width` pixels, with a probability bar per word."""
    rows, x, y = [], 0.0, 0
    for word, probability in (pair for hypothesis in hypotheses for pair in hypothesis.words):
        word_width = min(width, CHARACTER_WIDTH * len(word) + 12)
        x, y = (0, y + LINE_HEIGHT) if x + word_width > width else (x, y)
        track_width = word_width - 8
        color = palette.WARNING if probability < 0.5 else palette.MODEL
        rows.append(
            (word, probability, color, x, x + track_width, x + probability * track_width, y + 26)
        )
        x += word_width
    columns = ["word", "probability", "color", "x", "track_end", "bar_end", "y"]
    table = pd.DataFrame(rows, columns=columns)
    base = alt.Chart(table, width=width, height=y + LINE_HEIGHT, title=title).encode(
        alt.X("x:Q", scale=None),
        alt.Y("y:Q", scale=None),
        tooltip=["word:N", alt.Tooltip("probability:Q", format=".1%")],
    )
    words = base.mark_text(
        align="left", dy=-14, fontSize=CHARACTER_WIDTH / 0.6, font="monospace", color="currentColor"
    )
    tracks = base.mark_rule(strokeWidth=6, color=palette.REFERENCE, opacity=0.25)
    return alt.layer(
        words.encode(text="word:N"),
        tracks.encode(x2="track_end:Q"),
        base.mark_rule(strokeWidth=6).encode(charts.encode_row_color(), x2="bar_end:Q"),
    )


def _tabulate_words(hypotheses_by_model: Mapping[str, Sequence[Hypothesis]]) -> pd.DataFrame:
    return pd.DataFrame(
        [
            (name, sentence_number, position, word, probability)
            for name, hypotheses in hypotheses_by_model.items()
            for sentence_number, hypothesis in enumerate(hypotheses, 1)
            for position, (word, probability) in enumerate(hypothesis.words, 1)
        ],
        columns=["model", "sentence", "position", "word", "probability"],
    )


def render_model_comparison() -> ViewResult:
    selected_model = render_translator_selectbox()
    text = render_source_input(selected_model.card, EXAMPLE_TEXT, height=160)
    beam_width = render_beam_width_slider()

    cards = model_cache.list_cards("translation")
    names = find_comparable_models(selected_model.card, cards, ALL_MODEL_LABELS)
    models = [model_cache.load_model(name, Translator) for name in names]
    result, caption = provenance.run_timed(
        lambda: compare_models(selected_model, models, text, beam_width, MAX_CHARTED_SENTENCES),
        *models,
    )

    panels = []
    for card in (model.card for model in models):
        label = ALL_MODEL_LABELS.get(card.name, card.name)
        heading = f"{label}  ·  {card.metrics[0].value:.1f} BLEU"
        title = alt.Title(heading, anchor="start", fontSize=14)
        panels.append(build_word_probability_chart(result.best_hypotheses[card.name], 860, title))
    corpus_name = escape_markdown(selected_model.card.metrics[0].name.removeprefix("BLEU, "))
    truncation_note = (
        f" The bars cover the first {MAX_CHARTED_SENTENCES} sentences."
        if result.is_truncated
        else ""
    )
    return ViewResult(
        alt.vconcat(*panels, spacing=16),
        "The bar under a word is its conditional probability, given the words before it. An orange "
        "bar is below 50 %: other words were plausible too. A model can also be confident and "
        "wrong. The rows are each network's own output, and the translation above them also has "
        "its numbers, dates and addresses verified. "
        f"Each BLEU score is on the test split of {corpus_name}.{truncation_note}",
        caption,
        headline=result.translation,
        table=_tabulate_words(result.best_hypotheses),
    )


def _iterate_with_progress_bar(offsets: range) -> Iterator[int]:
    progress_bar = st.progress(0.0, "Translating")
    for index, offset in enumerate(offsets):
        status = f"Translating sentence {offset + 1:,} of {offsets.stop:,}"
        progress_bar.progress(index / len(offsets), status)
        yield offset
    progress_bar.empty()


def _translate_file(model: Translator, lines: list[str], beam_width: int) -> tuple[str, str]:
    """Return the translation of `lines`, as one text, and its provenance.

    The last result is cached in the session, because the shared cache must not hold uploads.
    """
    cache_key = lines, beam_width, model.card.fingerprint, model.backend.name
    cached_key, result = st.session_state.get(FILE_RESULT_KEY, (None, None))
    if cached_key != cache_key:
        result = provenance.run_timed(
            lambda: model.translate("\n".join(lines), beam_width, _iterate_with_progress_bar), model
        )
        st.session_state[FILE_RESULT_KEY] = cache_key, result
    return result


def render_file_translation() -> ViewResult:
    model = render_translator_selectbox()
    beam_width = render_beam_width_slider()
    upload = controls.render_file_uploader("Text file", "text file")
    text = decode_text(upload.getvalue()) if upload else EXAMPLE_FILE
    if len(text) > MAX_FILE_CHARACTERS:
        raise InputError(
            f"The file has {len(text):,} characters, and the limit on this page is "
            f"{MAX_FILE_CHARACTERS:,}. Use the landmark-zoo command for larger files."
        )
    if not text.strip():
        raise InputError("The file has no text in it.")

    lines = split_lines(text)
    translation, caption = _translate_file(model, lines, beam_width)

    path = Path(upload.name if upload else "letter.txt")
    file_name = f"{path.stem}.translated{path.suffix or '.txt'}"
    st.download_button("Download the translation", f"{translation}\n", file_name, on_click="ignore")
    table = pd.DataFrame({"Source": lines, "Translation": translation.split("\n")})
    table.index = pd.RangeIndex(1, len(table) + 1, name="Line")
    is_truncated = len(table) > MAX_PREVIEW_LINES
    truncation_note = f" The table shows the first {MAX_PREVIEW_LINES}." if is_truncated else ""

    def render_table() -> None:
        st.dataframe(table.head(MAX_PREVIEW_LINES))

    return ViewResult(
        render_table,
        f"{'Your file' if upload else 'This example'} has {len(table):,} lines, and so has its "
        f"translation.{truncation_note} Hard-wrapped lines are translated together. Numbers, "
        "addresses, code and the marks of Markdown and subtitles are preserved.",
        caption,
    )
