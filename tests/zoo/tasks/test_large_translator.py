"""What seq2seq-large adds to the small translators: scores, short inputs and padded batches."""

import re
from pathlib import Path

import numpy as np
import pytest

import zoo
from zoo.runtime.parity import check_golden_outputs
from zoo.text.glossary import GREETINGS, MONTHS, WEEKDAYS

# Sentences that an audience might call out, with the model's translations, model-labelled.
AUDIENCE_PATH = Path(__file__).with_name("audience.tsv")


@pytest.fixture(scope="module")
def model():
    return zoo.load("seq2seq-large")


def test_card_reaches_the_published_news_score(model):
    values = {metric.name: metric.value for metric in model.card.metrics}
    assert values["BLEU, WMT'14 news"] >= 34.8 and values["BLEU, Tatoeba"] >= 58


def test_graphs_match_the_golden_outputs(model):
    check_golden_outputs(model)


def test_network_translates_greetings_days_and_months_without_the_glossary(model):
    for english, forms in (GREETINGS | WEEKDAYS | MONTHS).items():
        text = model.hypotheses(f"{english.capitalize()}.", beam=1)[0].text
        assert re.fullmatch(rf"(?i)(?:{forms})\W*", text)
    assert model.translate(["BYE", "good night"]) == ["Au revoir", "Bonne nuit"]


def test_only_the_small_models_take_greetings_from_the_glossary(model, monkeypatch):
    small_model = zoo.load("seq2seq-transformer")
    for translator in (model, small_model):
        monkeypatch.setattr(translator, "_search_texts", lambda texts, beam: [["Coucou."]])
    assert model.translate("Hello.") == "Coucou."
    assert small_model.translate("Hello.") == "Bonjour."


def test_audience_sentences_keep_their_right_translations(model):
    rows = (line.split("\t") for line in AUDIENCE_PATH.read_text("utf-8").splitlines()[1:])
    expected = {english: french for english, french, label in rows if label == "right"}
    matches = np.array(model.translate(expected)) == list(expected.values())
    assert matches.mean() > 0.9  # another CPU can round a near tie the other way


def test_characters_that_have_no_piece_are_spelled_in_bytes(model):
    sources = ["My sister has a good heart.", "Merry Christmas!", "See you tomorrow."]
    text = " ".join(hypothesis.text for s in sources for hypothesis in model.hypotheses(s))
    assert all(word in text for word in ("sœur", "cœur", "Noël", "À")) and "\ufffd" not in text


def test_tree_shows_a_character_at_the_byte_that_completes_it(model):
    pieces = [node.piece for node in model.tree("My sister.", beam=1).branches]
    assert pieces[pieces.index("\ufffd") + 1] == "œ"


def test_sources_of_different_lengths_share_a_batch_and_match_single_calls(model, monkeypatch):
    sources = [
        tuple(model.tokenizer.encode(f"I have a {'big ' * n}dog.", add_eos=True))
        for n in (11, 12, 13)
    ]
    batches, run = [], model.backend.run
    monkeypatch.setattr(model.backend, "run", lambda *call: batches.extend(call[1]) or run(*call))
    batched = model._search(sources, beam=2)
    assert len(batches) == 1 and len(set(map(len, sources))) == 3
    for source in sources:
        for actual, expected in zip(
            batched[source], model._search([source], 2)[source], strict=True
        ):
            assert np.array_equal(actual[:, : expected.shape[1]], expected)
