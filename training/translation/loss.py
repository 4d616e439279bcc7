"""Token-level cross-entropy, with an optional sampled softmax."""

import math
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from zoo.networks.translation.base import EncoderDecoder
from zoo.text.tokens import PAD_ID

NEGATIVE_SAMPLE_FRACTION = 0.1  # of the token ids that are absent from the batch
# The number of candidates is a multiple of this, so that matmul kernels compile for few shapes.
CANDIDATE_BLOCK_SIZE = 256


def trim_padding(tokens: Tensor) -> Tensor:
    """Drop the columns of right-padded `tokens` (N, T) that hold only padding."""
    return tokens[:, : int((tokens != PAD_ID).sum(1).max())]


def compute_token_cross_entropy(
    network: EncoderDecoder,
    source: Tensor,
    target: Tensor,
    softmax_generator: torch.Generator | None = None,
    label_smoothing: float = 0.0,
) -> Tensor:
    """Compute the cross-entropy of each non-padding target token, in nats.

    Args:
        network: the translator.
        source: right-padded ids, (N, S).
        target: right-padded ids, (N, T).
        softmax_generator: if given, samples the negatives of a sampled softmax (Jean et al. 2015).
            The full softmax is a third of an LSTM's computation.
        label_smoothing: as in `F.cross_entropy`.

    Returns:
        A tensor of shape (token_count,), in row-major order.
    """
    source, target = trim_padding(source), trim_padding(target)
    is_token = target != PAD_ID
    hidden_states = network(network.encode(source), target)[0][is_token]
    labels = target[is_token]
    cross_entropy = partial(F.cross_entropy, reduction="none", label_smoothing=label_smoothing)
    if softmax_generator is None:
        return cross_entropy(network.compute_logits(hidden_states), labels)

    embeddings = network.embedding.weight
    in_batch = labels.bincount(minlength=len(embeddings)) > 0
    uniform_noise = torch.rand(len(embeddings), generator=softmax_generator).to(labels.device)
    sampled_count = int((in_batch | (uniform_noise < NEGATIVE_SAMPLE_FRACTION)).sum())
    candidate_count = CANDIDATE_BLOCK_SIZE * math.ceil(sampled_count / CANDIDATE_BLOCK_SIZE)
    # The batch's own ids come first, in ascending order, followed by the negative samples.
    candidates = uniform_noise.masked_fill(in_batch, -1).argsort(stable=True)[:candidate_count]
    importance_weight = (~in_batch).sum() / (~in_batch[candidates]).sum()
    logit_bias = torch.where(in_batch[candidates], 0, importance_weight.log())
    logits = F.linear(network.final_norm(hidden_states), embeddings[candidates], logit_bias)
    return cross_entropy(logits, in_batch.cumsum(0)[labels] - 1)
