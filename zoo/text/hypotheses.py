"""Reranking and detokenizing the hypotheses of a beam search."""

import re
from dataclasses import dataclass

import numpy as np

from ..array_types import Floats, TokenIds
from .tokens import EOS_ID, Tokenizer, get_word_spans
from .vocabulary import Vocabulary


@dataclass(frozen=True)
class Hypothesis:
    """One candidate translation."""

    text: str
    log_prob: float  # of the whole text, in nats
    words: tuple[tuple[str, float], ...]  # each word and its probability given the previous words


def decode_hypotheses(
    tokenizer: Tokenizer, tokens: TokenIds, log_probs: Floats
) -> list[Hypothesis]:
    """Detokenize `tokens` (beam, T), whose per-token `log_probs` have the same shape."""
    hypotheses = []
    for row, row_log_probs in zip(tokens, log_probs, strict=True):
        token_ids = row[row > EOS_ID].tolist()
        words = tuple(
            (word, float(np.exp(row_log_probs[span].sum())))
            for word, span in get_word_spans(tokenizer, token_ids)
        )
        hypotheses.append(
            Hypothesis(tokenizer.decode(token_ids), float(row_log_probs.sum()), words)
        )
    return hypotheses


def rerank_by_entity_copy(
    vocabulary: Vocabulary, source: list[int], tokens: TokenIds, log_probs: Floats
) -> tuple[TokenIds, Floats]:
    """Stably sort hypotheses by how many numbers and unknown names of `source` they fail to copy.

    Returns `tokens` and `log_probs`, both (beam, T), with their rows in the new order. The order is
    unchanged if the tokenizer has no truecasing rules, which tell a name from a word.
    """
    if not vocabulary.has_truecasing_rules:
        return tokens, log_probs
    tokenizer = vocabulary.tokenizer
    entities = _find_entities(tokenizer, tokenizer.decode(source))
    if not entities:
        return tokens, log_probs
    missing_counts = [
        len(entities.difference(re.findall(r"\d+|[^\W\d_]+", tokenizer.decode(row))))
        for row in tokens.tolist()
    ]
    order = np.argsort(missing_counts, kind="stable")
    return tokens[order], log_probs[order]


def _find_entities(tokenizer: Tokenizer, sentence: str) -> set[str]:
    """Return the numbers in `sentence`, and its capitalized words that are not known words."""

    def is_unknown_name(word: str) -> bool:
        is_capitalized = word[0].isupper() and not word.isupper()
        # The tokenizer's normalizer has a rule to lowercase the all-caps form of each known word.
        return is_capitalized and not tokenizer.normalize(f"a {word.upper()}")[-2:].islower()

    words = re.findall(r"\d+|[^\W\d_]{3,}", sentence)
    return {word for word in words if word.isdigit() or is_unknown_name(word)}
