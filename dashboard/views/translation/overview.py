"""The translation tile of the home page."""

import textwrap

import altair as alt

from zoo.analysis.translation.evaluation import read_reversal_gains
from zoo.tasks import Translator

from ... import model_cache, study_cache
from ...view import TILE_SIZE, Comparison, Tile
from .common import PAPER_CITATION, PUBLISHED_REVERSAL_GAIN, TRANSFORMER_MODEL
from .translate import build_word_probability_chart

SENTENCE = "The cat is sleeping in the garden."


def create_tile() -> Tile:
    hypothesis = model_cache.load_model(TRANSFORMER_MODEL, Translator).hypotheses(SENTENCE)[0]
    title = alt.Title(textwrap.wrap(SENTENCE, 24), anchor="start", fontSize=14, offset=12)
    gain = read_reversal_gains(study_cache.load_study("bottleneck"))["Multi30k"].gain
    return Tile(
        build_word_probability_chart([hypothesis], TILE_SIZE - 60, title),
        "One network reads English, and writes French word by word.",
        Comparison(
            "BLEU gain from source reversal",
            f"{gain:+.1f}",
            PUBLISHED_REVERSAL_GAIN,
            PAPER_CITATION,
        ),
    )
