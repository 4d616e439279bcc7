"""Running a translator's beam search on many tokenized sentences."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ..array_types import Floats, TokenIds
from ..artifacts.card import Entry
from ..text.tokens import PAD_ID
from .backends import Backend

# A larger batch exceeds the CPU cache, and every row waits for the longest hypothesis.
HYPOTHESES_PER_BATCH = 40
PADDED_LENGTH_BITS = 3  # significant bits, so padding adds less than a quarter


def pad_source(source: tuple[int, ...]) -> tuple[int, ...]:
    """Pad `source` to the next of 1 to 8, 10, 12, 14, 16, 20, 24, 28, 32, 40, ... tokens.

    Sources of similar length can then share a batch. Padding to the longest in the batch would
    make a row's rounding errors, and so its int8 levels, depend on the other rows.
    """
    multiple = 2 ** max(0, len(source).bit_length() - PADDED_LENGTH_BITS)
    return source + (PAD_ID,) * (-len(source) % multiple)


def search_sources(
    backend: Backend, entry: Entry, sources: Sequence[tuple[int, ...]], beam: int
) -> list[tuple[TokenIds, Floats]]:
    """Return the tokens and log-probabilities, both (beam, T), for each of `sources`.

    A repeated source is searched only once.
    """
    buckets = bucket_by_length(dict.fromkeys(sources), beam)
    batches = [
        {"source": np.array(bucket, np.int64), "beam": np.array(beam, np.int64)}
        for bucket in buckets
    ]
    outputs = backend.run(entry, batches) if batches else []
    results = {
        source: (tokens, log_probs)
        for bucket, (batch_tokens, batch_log_probs) in zip(buckets, outputs, strict=True)
        for source, tokens, log_probs in zip(bucket, batch_tokens, batch_log_probs, strict=True)
    }
    return [results[source] for source in sources]


def bucket_by_length(
    sequences: Iterable[tuple[int, ...]], beam: int
) -> list[list[tuple[int, ...]]]:
    """Group `sequences` into batches of one length, sized for a beam width of `beam`.

    The longest come first, so that parallel workers finish at about the same time.
    """
    sequences_by_length = defaultdict(list)
    for sequence in sequences:
        sequences_by_length[len(sequence)].append(sequence)
    batches = []
    for _, bucket in sorted(sequences_by_length.items(), reverse=True):
        batch_count = math.ceil(len(bucket) * beam / HYPOTHESES_PER_BATCH)
        batches += [bucket[start::batch_count] for start in range(batch_count)]
    return batches
