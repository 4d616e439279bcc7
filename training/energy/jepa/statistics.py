"""The statistics of a set of embeddings that reveal complete or dimensional collapse."""

from typing import NamedTuple

import torch
from torch import Tensor

from zoo.analysis.embeddings import normalize_embeddings
from zoo.array_types import Floats


class EmbeddingStatistics(NamedTuple):
    total_std: Tensor  # (): square root of the total variance, at most 1
    effective_dimension: Tensor  # (): exp of the entropy of the normalized variances
    log_spectrum: Tensor  # (min(N, D),): log10 of the standard deviation on each principal axis
    projection: Tensor  # (N, 2): the first two principal components


def compute_embedding_statistics(embeddings: Floats, labels: Tensor) -> EmbeddingStatistics:
    """Run PCA on `embeddings` (N, D) after L2 normalization, so that their scale has no effect.

    `labels` (N,) only fix the arbitrary sign of each principal axis, which keeps the projection
    from flipping between evaluations.
    """
    normalized = torch.from_numpy(normalize_embeddings(embeddings))
    centered = normalized - normalized.mean(0)
    _, singular_values, principal_axes = torch.linalg.svd(centered, full_matrices=False)
    variances = singular_values**2 / len(normalized)
    projection = centered @ principal_axes[:2].T
    return EmbeddingStatistics(
        total_std=variances.sum().sqrt(),
        effective_dimension=torch.special.entr(variances / variances.sum()).sum().exp(),
        log_spectrum=variances.clamp(min=1e-24).log10() / 2,
        projection=projection * (labels.double() @ projection).sign(),
    )
