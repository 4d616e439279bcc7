"""The training mixture of seq2seq-large."""

import re
from collections.abc import Iterator
from itertools import batched
from typing import get_args

import numpy as np
import torch
from sentencepiece import SentencePieceProcessor

from zoo.tasks.translator import MAX_TOKENS
from zoo.text.tokens import PAD_ID

from ...data.corpora import (
    MULTI30K,
    NEWS,
    TATOEBA,
    SentencePair,
    SplitName,
    normalize_for_deduplication,
)
from ...data.large_corpora import (
    DEVELOPMENT_NEWS,
    EUROPARL,
    LARGE_CORPORA,
    OPUS100,
    is_plausible_translation,
)
from ...data.store import DatasetStore
from ...engine import TensorColumns
from ..augmentation import TextAugmenter
from .phrases import load_phrases

# The teacher's weight in each pair's target distribution. It is better than the references on
# formal, automatically aligned text, and worse on conversation.
FORMAL_WEIGHT, SUBTITLE_WEIGHT, NEWS_WEIGHT, EVERYDAY_WEIGHT = 0.85, 0.5, 0.5, 0.1
MAX_SUBTITLE_LENGTH = 50  # characters. OPUS-100 does not say which of its pairs are subtitles.
NEWS_REPEATS, PHRASE_REPEATS = 2, 4  # in each epoch

type WeightedPair = tuple[str, str, float]
"""English, French and the teacher's weight."""


def load_training_mixture(
    store: DatasetStore, has_large_corpora: bool = True
) -> list[WeightedPair]:
    """Return one epoch. No pair shares either side with any validation or test set."""
    large_corpora = LARGE_CORPORA if has_large_corpora else ()
    held_out_sentences = {
        normalize_for_deduplication(sentence)
        for corpus in (TATOEBA, MULTI30K, NEWS, *large_corpora)
        for split in get_args(SplitName)
        if split != "train"
        for pair in corpus.load_pairs(store, split)
        for sentence in pair
    }
    return [
        (english, french, weight)
        for english, french, weight in _iterate_weighted_pairs(store, has_large_corpora)
        if normalize_for_deduplication(english) not in held_out_sentences
        and normalize_for_deduplication(french) not in held_out_sentences
    ]


def _iterate_weighted_pairs(store: DatasetStore, has_large_corpora: bool) -> Iterator[WeightedPair]:
    everyday = TATOEBA.load_pairs(store, "train")
    augmenter = TextAugmenter(everyday, seed=0, is_english_french=True)
    for pair in everyday + augmenter.augment_pairs(everyday[::2]):
        yield *pair, EVERYDAY_WEIGHT
    for pair in PHRASE_REPEATS * load_phrases()[: store.max_rows]:
        yield *pair, 0.0
    if not has_large_corpora:
        return
    for pair in NEWS_REPEATS * DEVELOPMENT_NEWS.load_pairs(store, "train"):
        yield *pair, NEWS_WEIGHT
    for corpus in (EUROPARL, OPUS100):
        for pair in corpus.load_pairs(store, "train"):
            english, french = _strip_dialogue_dash(pair)
            if is_plausible_translation(english, french):
                is_subtitle = corpus is OPUS100 and len(english) <= MAX_SUBTITLE_LENGTH
                yield english, french, SUBTITLE_WEIGHT if is_subtitle else FORMAL_WEIGHT


def _strip_dialogue_dash(pair: SentencePair) -> SentencePair:
    """Subtitles often mark a change of speaker in one language only."""
    english, french = (re.sub(r"^- ?", "", side) for side in pair)
    return english, french


def encode_weighted_pairs(
    tokenizer: SentencePieceProcessor, pairs: list[WeightedPair]
) -> TensorColumns:
    """Return int16 source and target ids (N, MAX_TOKENS) and weights (N,), without longer pairs."""
    ids = np.full((2, len(pairs), MAX_TOKENS), PAD_ID, np.int16)
    weights: list[float] = []
    for chunk in batched(pairs, 10_000, strict=False):
        english, french, chunk_weights = zip(*chunk, strict=True)
        sources, targets = (
            tokenizer.encode(list(side), add_eos=True) for side in (english, french)
        )
        for source, target, weight in zip(sources, targets, chunk_weights, strict=True):
            if max(len(source), len(target)) <= MAX_TOKENS:
                ids[0, len(weights), : len(source)] = source
                ids[1, len(weights), : len(target)] = target
                weights.append(weight)
    return *torch.from_numpy(ids[:, : len(weights)]), torch.tensor(weights)


def oversample_everyday_pairs(columns: TensorColumns) -> torch.Tensor:
    """Return every row once, then the rows of Tatoeba again."""
    weights = columns[2].cpu()
    rows = torch.arange(len(weights))
    return torch.cat([rows, rows[weights == EVERYDAY_WEIGHT]])
