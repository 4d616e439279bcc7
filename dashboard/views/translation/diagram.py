"""The diagram of the unrolled encoder and decoder."""

from functools import partial

import pandas as pd

from zoo.analysis.translation.unrolling import unroll_translation
from zoo.tasks import Translator

from ... import model_cache, provenance
from ...components.diagram import render_diagram
from ...diagrams.translation import create_translation_scene
from ...view import ViewResult
from .common import ATTENTION_MODEL, FORWARD_MODEL, REVERSED_MODEL, render_sentence_input

FORWARD, REVERSED = "Forward", "Reversed"
MODEL_NAMES = {FORWARD: FORWARD_MODEL, REVERSED: REVERSED_MODEL, "With attention": ATTENTION_MODEL}
DEFAULT_SENTENCE = "My sister bought a red car yesterday."


def render_unrolled_diagram() -> ViewResult:
    models = {
        label: model_cache.load_recorded_model(name, Translator)
        for label, name in MODEL_NAMES.items()
    }
    sentence = render_sentence_input(models[FORWARD], DEFAULT_SENTENCE)
    results, source = provenance.run_timed(
        lambda: {label: unroll_translation(model, sentence) for label, model in models.items()},
        *models.values(),
    )
    return ViewResult(
        partial(render_diagram, create_translation_scene(results)),
        "Each tile is an LSTM's hidden state, with one pixel for each unit. The buttons give the "
        "same sentence to three separately trained models, which decode greedily. Reversing the "
        "source shortens the path from the first word to its translation from "
        f"**{results[FORWARD].first_token_lag} steps to {results[REVERSED].first_token_lag}**, "
        "and attention gives every word a direct path.",
        source,
        table=pd.DataFrame(
            [
                (label, position, token, probability)
                for label, result in results.items()
                for position, candidates in enumerate(result.candidates)
                for token, probability in candidates
            ],
            columns=["model", "position", "token", "probability"],
        ),
    )
