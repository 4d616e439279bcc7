"""Special token IDs, padding, and the grouping of SentencePiece tokens into words."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ..array_types import TokenIds
from ..runtime.batching import concatenate_padded

if TYPE_CHECKING:
    from sentencepiece import SentencePieceProcessor

type Tokenizer = SentencePieceProcessor

PAD_ID, BOS_ID, EOS_ID = 0, 1, 2


def pad_sequences(sequences: Sequence[Sequence[int]]) -> TokenIds:
    """Return `sequences` as one array (N, longest length), right-padded with `PAD_ID`."""
    return concatenate_padded([np.array([sequence], np.int64) for sequence in sequences])


def is_word_start(tokenizer: Tokenizer, token_id: int) -> bool:
    """Return whether the token `token_id` begins with SentencePiece's space marker."""
    return tokenizer.id_to_piece(token_id).startswith("▁")


def get_word_spans(tokenizer: Tokenizer, token_ids: list[int]) -> list[tuple[str, slice]]:
    """Return each word of `token_ids`, with the slice of `token_ids` that spells it."""
    starts = [
        index
        for index, token_id in enumerate(token_ids)
        if index == 0 or is_word_start(tokenizer, token_id)
    ]
    return [
        (tokenizer.decode(token_ids[start:stop]), slice(start, stop))
        for start, stop in pairwise([*starts, len(token_ids)])
    ]
