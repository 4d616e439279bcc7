"""Nearest neighbors and PCA of L2-normalized embeddings."""

import numpy as np
from numpy.typing import NDArray

from ..array_types import Floats


def normalize_embeddings(embeddings: Floats) -> NDArray[np.float64]:
    """Scale each row of `embeddings` (N, D) to unit L2 norm."""
    vectors = embeddings.astype(np.float64)  # a collapsed model's rows differ only slightly
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)


def find_nearest_neighbors(
    embeddings: Floats, query_index: int
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Rank the other rows of `embeddings` (N, D) by their distance from row `query_index`.

    Returns their indices (N - 1,), nearest first, and their distances after normalization.
    """
    normalized = normalize_embeddings(embeddings)
    distances = np.linalg.norm(normalized - normalized[query_index], axis=1)
    order = distances.argsort()
    order = order[order != query_index]
    return order, distances[order]


def project_pca(embeddings: Floats) -> tuple[NDArray[np.float64], float]:
    """Project the normalized `embeddings` (N, D) onto their first two principal components.

    Returns the coordinates (N, 2) and the explained variance ratio.
    """
    normalized = normalize_embeddings(embeddings)
    vectors, singular_values, _ = np.linalg.svd(
        normalized - normalized.mean(0), full_matrices=False
    )
    vectors *= np.where(vectors[0] > 0, -1, 1)  # the first row fixes each arbitrary sign
    total_variance = max(singular_values @ singular_values, 1e-12)
    explained_ratio = 1 - (singular_values[2:] ** 2).sum() / total_variance
    return vectors[:, :2] * singular_values[:2], float(explained_ratio)
