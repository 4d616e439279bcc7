"""The bundled translators, through their public methods."""

import unicodedata
from functools import cache

import numpy as np
import pytest

import zoo
from zoo.runtime.translation_search import bucket_by_length, pad_source
from zoo.text.hypotheses import rerank_by_entity_copy
from zoo.text.segmentation import split_lines
from zoo.text.tokens import PAD_ID, pad_sequences
from zoo.text.vocabulary import Vocabulary

TRANSLATORS = zoo.list_models("seq2seq-*")
TRANSFORMER, LARGE = "seq2seq-transformer", "seq2seq-large"
SOURCE, TARGET = "I have a dog.", "J'ai un chien."
load_model = cache(zoo.load)
parametrize_translators = pytest.mark.parametrize("name", TRANSLATORS)


def test_four_translators_share_one_tokenizer_and_all_state_their_license():
    small_names = set(TRANSLATORS) - {LARGE}
    assert len(small_names) == 4
    assert len({load_model(name).store.read("tokenizer.model") for name in small_names}) == 1
    assert all("non-commercial" in str(load_model(name).card.data) for name in TRANSLATORS)


@parametrize_translators
def test_translation_preserves_line_breaks(name):
    model = load_model(name)
    first, second = model.translate([SOURCE, "Where is the station?"])
    assert first == TARGET
    text = f"{SOURCE} Where is the station?\r\n\r\n{SOURCE}"
    expected = [f"{first} {second}\n\n{first}", "", " \u200b"]
    assert model.translate([text, "", " \u200b"]) == expected
    assert model.translate(SOURCE) == first and model.translate([]) == []


@pytest.mark.parametrize("text", ['I don\'t like this "café".', "I DON'T LIKE THIS CAFÉ."])
def test_typography_does_not_change_a_translation(text):
    curly_quoted = text.replace("'", "’").replace(' "', " “").replace('"', "”")
    variant = "\ufeff " + unicodedata.normalize("NFD", curly_quoted).replace(" ", " \u00a0") + " "
    translation, variant_translation = load_model(TRANSFORMER).translate([text, variant])
    assert variant_translation == f"\ufeff {translation} "


def test_tokenizer_normalizes_text_and_encodes_any_character():
    tokenizer = load_model(TRANSFORMER).tokenizer
    for variant, normalized in [
        (" I  don’t like cafe\u0301s.\r\n", "I don't like cafés."),
        ("WHERE DOES THAT TRAIN LEAVE?", "where does that train leave?"),
    ]:
        assert tokenizer.encode(variant) == tokenizer.encode(normalized)
    rare_characters = "NATO, UNESCO, Łódź, 東京 🙂"
    assert tokenizer.decode(tokenizer.encode(rare_characters)) == rare_characters


def test_translation_is_robust_to_case_punctuation_and_unknown_names():
    sources = ["i have a dog", "I HAVE A DOG.", "Marisol has 4096 books."]
    assert load_model(TRANSFORMER).translate(sources) == [TARGET, TARGET, "Marisol a 4096 livres."]


@parametrize_translators
def test_batching_and_padding_do_not_change_a_translation(name):
    model = load_model(name)
    sources = [
        "She sings.",
        "He swims.",
        "My brother bought a red bicycle at the market yesterday.",
    ]
    expected = [model.translate(source) for source in sources]
    padded_sources = pad_sequences(model.tokenizer.encode(sources, add_eos=True))
    tokens = model.run("translate", source=padded_sources, beam=4)["tokens"]
    assert model.translate(sources) == model.tokenizer.decode(tokens[:, 0].tolist()) == expected


@parametrize_translators
def test_beam_search_and_scorer_agree(name):
    best = load_model(name).hypotheses(SOURCE)[0]
    best_score, unrelated_score = load_model(name).score(SOURCE, [best.text, "Il pleut beaucoup."])
    assert best_score == pytest.approx(best.log_prob, abs=0.1) and unrelated_score < best_score
    assert " ".join(word for word, _ in best.words) == best.text


@parametrize_translators
def test_tree_matches_the_beam_search_and_obeys_a_prefix(name):
    model, source = load_model(name), "Where do you live?"
    tree = model.tree(source, 3)
    expected_texts = [hypothesis.text for hypothesis in model.hypotheses(source, 3)]
    assert [hypothesis.text for hypothesis in tree.hypotheses] == expected_texts
    best_path = [node for node in tree.branches if node.is_best]
    assert "".join(node.piece for node in best_path).strip() == tree.hypotheses[0].text
    assert [node.parent for node in best_path[1:]] == [node.rank for node in best_path[:-1]]
    assert {node.last_step for node in best_path} == {tree.branches[-1].step}
    assert best_path[-1].log_prob == pytest.approx(tree.hypotheses[0].log_prob, abs=1e-3)
    forced_tree = model.tree(source, 3, prefix="Dans quelle")
    assert all(hypothesis.text.startswith("Dans quelle") for hypothesis in forced_tree.hypotheses)
    assert [node.rank for node in forced_tree.branches if node.step == 0] == [0]


@pytest.mark.parametrize("name", ["seq2seq-attention", TRANSFORMER, LARGE])
def test_attention_aligns_a_reordered_noun_and_adjective(name):
    attention = load_model(name).attention(
        "She bought a red car yesterday.", "Elle a acheté une voiture rouge hier."
    )
    assert attention.weights.sum(1) == pytest.approx(1, abs=1e-4)
    attended_words = np.array(attention.source)[attention.weights[:, :-1].argmax(1)]
    alignment = dict(zip(attention.target, attended_words, strict=True))
    assert (alignment["voiture"], alignment["rouge"]) == ("car", "red")


def test_context_vector_depends_on_word_order_and_not_on_the_batch():
    model = load_model("seq2seq-reversed")
    vectors = model.embed(["The dog sees the cat.", "The cat sees the dog.", "A long one, " * 9])
    assert vectors[0] == pytest.approx(model.embed(["The dog sees the cat."])[0], abs=1e-4)
    assert np.abs(vectors[0] - vectors[1]).max() > 0.1
    assert model.embed([]).shape == (0, vectors.shape[1])
    with pytest.raises(zoo.InputError, match="no entry point 'embed'"):
        load_model(TRANSFORMER).embed([SOURCE])


def test_invalid_line_is_reported_before_translation_starts():
    model, progress_calls = load_model(TRANSFORMER), []
    with pytest.raises(zoo.InputError, match="valid Unicode"):
        model.translate_lines([SOURCE, "", "\ud800"], progress=progress_calls.append)
    assert not progress_calls
    assert model.translate_lines(split_lines(f"{SOURCE}\n\n" * 300)) == [TARGET, ""] * 300


def test_maximum_length_at_maximum_beam_width():
    model = load_model(TRANSFORMER)
    source = model.tokenizer.decode(model.tokenizer.encode("a dog and " * 50)[:127])
    assert len(model.hypotheses(source, 32)) == 32


@pytest.mark.parametrize(
    ("source", "hypotheses", "expected_index"),
    [
        ("Ask Ottoline.", ["Demande à Ottolin.", "Demande à Ottoline."], 1),
        ("Take 61.", ["Prends 611.", "Prends 61."], 1),
        ("The London bus.", ["Le bus de Londres.", "The London bus."], 0),
    ],
)
def test_reranking_prefers_copies_of_numbers_and_unknown_names(source, hypotheses, expected_index):
    tokenizer = load_model(TRANSFORMER).tokenizer
    tokens = pad_sequences(tokenizer.encode(hypotheses, add_eos=True))
    reranked, _ = rerank_by_entity_copy(
        Vocabulary(tokenizer), tokenizer.encode(source), tokens, tokens
    )
    assert tokenizer.decode(reranked[0].tolist()) == hypotheses[expected_index]


@pytest.mark.parametrize("beam", [1, 4, 32])
def test_buckets_partition_the_sequences_by_length(beam):
    sequences = [(index,) * (1 + index % 3) for index in range(100)]
    batches = bucket_by_length(sequences, beam)
    assert sorted(sequence for batch in batches for sequence in batch) == sorted(sequences)
    assert all(len(set(map(len, batch))) == 1 for batch in batches)


def test_padding_merges_similar_lengths_and_adds_under_a_quarter():
    padded = {length: pad_source((7,) * length) for length in range(1, 129)}
    assert len(set(map(len, padded.values()))) == 24
    for length, source in padded.items():
        assert source[:length] == (7,) * length and set(source[length:]) <= {PAD_ID}
        assert len(source) < 1.25 * length
