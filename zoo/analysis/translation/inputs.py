"""Parsing of free text into the inputs of the translation analyses."""

from collections.abc import Iterator

from zoo.errors import InputError
from zoo.tasks.translator import MAX_TOKENS
from zoo.text.layout import iterate_passages
from zoo.text.segmentation import find_clause_gap, split_sentences
from zoo.text.tokens import Tokenizer


def extract_sentences(text: str, tokenizer: Tokenizer) -> list[str]:
    """Return the sentences of `text` that have tokens. Raise InputError if there are none.

    A sentence over the token limit is returned as its clauses.
    """
    sentences = [
        clause
        for passage in iterate_passages(text)
        for sentence in split_sentences(passage)
        for clause in _split_to_token_limit(sentence, tokenizer)
    ]
    if not sentences:
        raise InputError("The text has nothing in it to translate.")
    return sentences


def _split_to_token_limit(sentence: str, tokenizer: Tokenizer) -> Iterator[str]:
    token_count = len(tokenizer.encode(sentence))
    if token_count >= MAX_TOKENS and (gap := find_clause_gap(sentence, allow_any_word=True)):
        for clause in (sentence[: gap[0]], sentence[gap[1] :]):
            yield from _split_to_token_limit(clause, tokenizer)
    elif token_count:
        yield sentence


def parse_sentence_list(text: str, min_count: int, max_count: int) -> list[str]:
    """Return the distinct non-empty lines of `text`, stripped, in order.

    Raises:
        InputError: if there are fewer than `min_count` or more than `max_count`.
    """
    sentences = list(dict.fromkeys(filter(None, map(str.strip, text.split("\n")))))
    if not min_count <= len(sentences) <= max_count:
        raise InputError(
            f"Type from {min_count} to {max_count} different sentences, one on each line, "
            f"not {len(sentences)}."
        )
    return sentences
