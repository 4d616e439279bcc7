"""Input parsing, model comparison, the beam tree and rescoring."""

import msgspec
import pytest

import zoo
from zoo.analysis.translation.decoding import (
    compare_beam_with_greedy,
    compare_models,
    find_comparable_models,
    rank_candidates,
)
from zoo.analysis.translation.inputs import extract_sentences, parse_sentence_list

SOURCE, TRANSLATION = "I have a dog.", "J'ai un chien."


@pytest.fixture(scope="module")
def model():
    return zoo.load("seq2seq-transformer")


def test_sentences_end_at_punctuation_or_a_blank_line(model):
    assert extract_sentences("\n I ran. You sat.", model.tokenizer) == ["I ran.", "You sat."]
    assert extract_sentences("I ran\n\nYou sat.", model.tokenizer) == ["I ran", "You sat."]


def test_sentence_over_the_token_limit_is_returned_as_clauses(model):
    clause = " ".join(["I have a dog"] * 20)
    assert extract_sentences(f"{clause}; {clause}", model.tokenizer) == [clause, clause]


@pytest.mark.parametrize("text", ["", "\u200b"])
def test_text_must_have_tokens(text, model):
    with pytest.raises(zoo.InputError, match="nothing in it"):
        extract_sentences(text, model.tokenizer)


def test_sentence_list_is_deduplicated_before_it_is_counted():
    assert parse_sentence_list(" b \n\na\nb", 2, 2) == ["b", "a"]
    for text in ("a\na", "a\nb\nc"):
        with pytest.raises(zoo.InputError, match="from 2 to 2"):
            parse_sentence_list(text, 2, 2)


def test_models_with_another_tokenizer_are_excluded(model):
    other_card = msgspec.structs.replace(model.card, files=())
    cards = {"a": model.card, "other": other_card, "b": model.card}
    assert find_comparable_models(model.card, cards, ["missing", "b"]) == ["b", "a"]
    bundled_names = ["other", model.card.name]
    assert find_comparable_models(model.card, cards, bundled_names) == ["other", "a", "b"]


def test_comparison_translates_all_text_but_compares_only_the_first_sentences(model):
    result = compare_models(model, [model], f"{SOURCE}\n{SOURCE}", 2, max_sentence_count=1)
    assert result.translation == f"{TRANSLATION}\n{TRANSLATION}"
    assert [best.text for best in result.best_hypotheses[model.card.name]] == [TRANSLATION]
    assert result.is_truncated
    assert not compare_models(model, [model], SOURCE, 2, max_sentence_count=1).is_truncated


def test_comparison_rejects_text_without_tokens(model):
    with pytest.raises(zoo.InputError, match="nothing in it"):
        compare_models(model, [model], "\u200b", 2, max_sentence_count=1)


def test_beam_edges_link_consecutive_steps_and_stop_at_eos(model):
    search = compare_beam_with_greedy(model, SOURCE, 4)
    assert search.best.text == TRANSLATION
    assert search.greedy.text == model.translate(SOURCE, beam=1)
    assert max(node.step for _, node in search.edges) == search.step_count - 1
    for parent, node in search.edges:
        assert (parent is None) == (node.step == 0)
        if parent is not None:
            assert parent.piece
            assert (parent.step, parent.rank) == (node.step - 1, node.parent)


def test_forced_prefix_applies_to_beam_and_greedy_decoding(model):
    search = compare_beam_with_greedy(model, SOURCE, 2, prefix="Nous")
    assert search.best.text.startswith("Nous")
    assert search.greedy.text.startswith("Nous")


def test_candidates_are_ranked_by_log_probability(model):
    candidates = ["Chien un ai.", TRANSLATION]
    ranking = rank_candidates(model, SOURCE, candidates)
    assert ranking.table["candidate"].tolist() == candidates[::-1]
    assert ranking.table["rank"].tolist() == [1, 2]
    worse, better = model.score(SOURCE, candidates)
    assert ranking.margin == pytest.approx(better - worse)
    assert rank_candidates(model, SOURCE, [TRANSLATION]).margin is None
