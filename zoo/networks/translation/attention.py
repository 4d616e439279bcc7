"""Scaled dot-product attention that returns its weights, and additive masks."""

import math

import torch
from torch import Tensor


def create_additive_mask(is_masked: Tensor) -> Tensor:
    """Convert a boolean mask to float32 scores: -1e9 where `is_masked`, else 0.

    The value is finite, so that multiplying the mask by 0 gives 0 instead of NaN.
    """
    return -1e9 * is_masked.to(torch.float32)


def compute_attention(
    queries: Tensor, keys: Tensor, values: Tensor, attention_mask: Tensor, head_dim: int
) -> tuple[Tensor, Tensor]:
    """Compute softmax(QK^T / sqrt(head_dim) + attention_mask) V for each head.

    Args:
        queries: (N, heads, T, head_dim).
        keys: (N, heads, S, head_dim).
        values: (N, heads, S, head_dim).
        attention_mask: additive mask, broadcastable to (N, heads, T, S).
        head_dim: the last dimension of `keys`, passed so that it is a constant in the graph.

    Returns:
        The context vectors (N, heads, T, head_dim) and the attention weights (N, heads, T, S).
    """
    scores = queries @ keys.permute(0, 1, 3, 2) / math.sqrt(head_dim)
    weights = (scores + attention_mask).softmax(3)
    return weights @ values, weights
