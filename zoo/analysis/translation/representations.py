"""What the encoder passes to the decoder: a context vector, or attention weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from zoo.analysis.embeddings import find_nearest_neighbors, project_pca
from zoo.array_types import Floats
from zoo.errors import InputError
from zoo.tasks.translator import Attention, Translator


@dataclass(frozen=True)
class ContextVectors:
    vectors: Floats  # (N, size)
    projection: NDArray[np.float64]  # (N, 2): principal components of the unit-length vectors
    explained_variance: float  # fraction, of those two components
    neighbors: list[tuple[str, float]]  # of the first sentence, nearest first, with distances


@dataclass(frozen=True)
class Alignment:
    attention: Attention
    reordering_count: int  # see `count_reorderings`


def project_context_vectors(model: Translator, sentences: Sequence[str]) -> ContextVectors:
    """Embed two or more `sentences`, and compare their L2-normalized context vectors."""
    vectors = model.embed(sentences)
    projection, explained_variance = project_pca(vectors)
    indices, distances = find_nearest_neighbors(vectors, 0)
    neighbors = [(sentences[i], float(d)) for i, d in zip(indices, distances, strict=True)]
    return ContextVectors(vectors, projection, explained_variance, neighbors)


def count_reorderings(weights: Floats) -> int:
    """Count the target words whose most attended source word precedes the previous word's.

    `weights` is (target words, source words + 1). Its last column is EOS, and is ignored.
    """
    aligned_indices = weights[:, :-1].argmax(1)
    return int((np.diff(aligned_indices) < 0).sum())


def compute_alignment(model: Translator, source: str, translation: str = "") -> Alignment:
    """Compute word-level attention for `translation`, by default the model's best hypothesis."""
    attention = model.attention(source, translation or model.hypotheses(source)[0].text)
    if not attention.target:
        raise InputError("The translation has no words in it.")
    return Alignment(attention, count_reorderings(attention.weights))
