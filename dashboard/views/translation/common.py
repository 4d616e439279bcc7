"""Constants and controls that several translation views use."""

from collections.abc import Sequence

from zoo import Card, InputError
from zoo.analysis.translation.inputs import extract_sentences, parse_sentence_list
from zoo.tasks.translator import DEFAULT_BEAM, Translator

from ... import controls, palette

FORWARD_MODEL = "seq2seq-forward"
REVERSED_MODEL = "seq2seq-reversed"
ATTENTION_MODEL = "seq2seq-attention"
TRANSFORMER_MODEL = "seq2seq-transformer"
LARGE_MODEL = "seq2seq-large"
MODEL_LABELS = {  # the controlled comparison, in order of publication
    FORWARD_MODEL: "LSTM, forward",
    REVERSED_MODEL: "LSTM, reversed",
    ATTENTION_MODEL: "LSTM with attention",
    TRANSFORMER_MODEL: "Transformer",
}
ALL_MODEL_LABELS = MODEL_LABELS | {LARGE_MODEL: "Large Transformer, from T5"}
MODEL_COLORS = dict(zip(ALL_MODEL_LABELS, palette.TRANSLATION_MODELS, strict=True))
LABEL_COLORS = {label: MODEL_COLORS[name] for name, label in MODEL_LABELS.items()}
PAPER_CITATION = "Sutskever et al. 2014, WMT'14 news"
PUBLISHED_REVERSAL_GAIN = "+4.7"  # BLEU
MAX_BEAM_WIDTH = 12
MAX_LISTED_SENTENCES = 12


def render_translator_selectbox(default: str = LARGE_MODEL, required_file: str = "") -> Translator:
    return controls.render_model_selectbox(
        "translation", Translator, default, required_file=required_file
    )


def render_beam_width_slider() -> int:
    return controls.render_slider("Beam width", "beam", 1, MAX_BEAM_WIDTH, DEFAULT_BEAM)


def render_source_input(card: Card, default: str, height: int = 110) -> str:
    """Render the source text area, `height` pixels high. Raise InputError if it is blank."""
    label = "English" if any(dataset.name == "Tatoeba" for dataset in card.data) else "Text"
    text = controls.render_text_area(label, "text", default, height)
    if not text.strip():
        raise InputError("Type a sentence to translate.")
    return text


def render_sentence_input(model: Translator, default: str) -> str:
    """Render the source text area, and return its sentence. If it has several, offer a choice."""
    sentences = extract_sentences(render_source_input(model.card, default), model.tokenizer)
    if len(sentences) == 1:
        return sentences[0]
    options = {str(number): f"{number}. {text}" for number, text in enumerate(sentences, 1)}
    return sentences[int(controls.render_selectbox("Sentence", "sentence", options)) - 1]


def render_sentence_list_input(
    label: str, key: str, default: Sequence[str], min_count: int
) -> list[str]:
    """Render a text area, and return its distinct lines: at least `min_count`."""
    text = controls.render_text_area(label, key, "\n".join(default), height=230)
    return parse_sentence_list(text, min_count, MAX_LISTED_SENTENCES)
