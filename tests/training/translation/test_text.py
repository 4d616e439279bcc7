"""Text augmentation, the tokenizer, and BLEU statistics."""

import re

import pytest
from sentencepiece import SentencePieceProcessor

from training.translation.augmentation import TextAugmenter
from training.translation.studies import TestSet, compute_bleu_from_statistics
from training.translation.tokenizer import load_or_train_tokenizer


def test_augmentation_substitutes_the_same_entities_on_both_sides():
    pairs = [("I gave Tom 12 keys.", "J'ai donné 12 clés à Tom.")] * 40
    augmented = TextAugmenter(pairs, seed=0, is_english_french=False).augment_pairs(pairs)
    entities = [
        re.fullmatch(r"J'ai donné (.+) clés à (.+)\.", target).groups() for _, target in augmented
    ]
    for (source, _), (number, name) in zip(augmented, entities, strict=True):
        assert source.lower().startswith(f"i gave {name.lower()} {number} keys")
    assert len(set(entities)) > 100
    assert ("12", "Tom") in entities
    assert {source.isupper() for source, _ in augmented} == {True, False}
    assert augmented == TextAugmenter(pairs, seed=0, is_english_french=False).augment_pairs(pairs)


def test_tokenizer_truecases_known_words_and_keeps_acronyms():
    pairs = [("Tonight we go to Paris, don't we?", "Ce soir, nous allons à Paris ?")] * 9
    tokenizer = SentencePieceProcessor(model_proto=load_or_train_tokenizer(pairs, 900))
    assert len(tokenizer) == 900
    assert tokenizer.decode(list(range(900)))

    def normalize_text(text):
        return tokenizer.decode(tokenizer.encode(text))

    assert normalize_text("TONIGHT PARIS DON’T") == "tonight Paris don't"
    assert normalize_text("Go to NATO, 東京") == "Go to NATO, 東京"


def test_bleu_from_sentence_statistics_equals_corpus_bleu():
    references = [["le chat dort sur le lit", "un chat dort"], ["il pleut beaucoup ce matin ici"]]
    predictions = ["le chat dort sur un lit", "il pleut beaucoup ce"]
    test_set = TestSet("", ["", ""], references)
    bleu = compute_bleu_from_statistics(test_set.compute_bleu_statistics(predictions))
    assert 0 < test_set.compute_bleu(predictions) == pytest.approx(bleu)
